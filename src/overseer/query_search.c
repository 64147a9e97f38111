/*
 * query_search.c
 *	  Scores the queries that a window allows, without trying every combination of its fields.
 *
 * The score is ASSO's: it weighs a query's representativeness against its continuity with the
 * previous one.
 *
 * The search is a beam search.  Queries grow from the mandatory fields, one field at a time.  While
 * there are few, all are kept.  Otherwise only the best go on, extended by the fields that score
 * best alone.  Counting a query's groups costs far more than scoring it, so that is done only for
 * the best.
 */
#include "compat.h"

#include <math.h>

#include "port/pg_bitutils.h"

#include "overseer/query_search.h"

#define MAX_EXTENSIONS 128 /* fields that a query may grow by */
#define MAX_UNPRUNED 64	   /* partial queries that may all go on */
#define BEAM_WIDTH 16	   /* and otherwise, how many do */
#define MAX_COUNTED 384	   /* queries of one size whose groups are counted */
#define MAX_LISTED 256

/* Scores are rounded to multiples of the inverse of this before they are compared. */
#define SCORE_RESOLUTION 1e12

/* What one field contributes to the score and size of any query that has it. */
typedef struct FieldScores
{
	bool known;
	double groups;
	double strengths[MAX_GROUP_SIZE]; /* from each field of the previous query */
} FieldScores;

struct QuerySearch
{
	const WindowStatistics *stats;
	GroupBy mandatory;
	List *optional; /* the other dimensions that are not hidden */
	int size;		/* of a whole query */
	int nprevious;
	FieldId previous[MAX_GROUP_SIZE]; /* NO_FIELD for one that is gone */
	GroupBy current;
	FieldScores *scores; /* by field */
};

static bool
groups_by(const GroupBy *by, FieldId field)
{
	for (int i = 0; i < by->size; i++)
		if (by->fields[i] == field)
			return true;
	return false;
}

static GroupBy
with_field(GroupBy by, FieldId field)
{
	int at = by.size++;

	Assert(by.size <= MAX_GROUP_SIZE);
	for (; at > 0 && by.fields[at - 1] > field; at--)
		by.fields[at] = by.fields[at - 1];
	by.fields[at] = field;
	return by;
}

QuerySearch *
query_search_create(const WindowStatistics *stats, const List *previous, const List *current)
{
	const KnownFields *known = stats->fields;
	QuerySearch *search = palloc0(sizeof(QuerySearch));
	ListCell *cell;

	search->stats = stats;
	search->scores = palloc0((known_fields_count(known) + 1) * sizeof(FieldScores));
	for (FieldId id = 0; id < known_fields_count(known); id++)
	{
		const KnownField *field = known_field(known, id);

		if (field->mandatory)
			search->mandatory = with_field(search->mandatory, id);
		else if (field_is_dimension(field) && !field->hidden)
			search->optional = lappend_int(search->optional, id);
	}
	search->size =
		Min(known->options->group_size, search->mandatory.size + list_length(search->optional));

	foreach(cell, list_truncate(list_copy(previous), MAX_GROUP_SIZE))
		search->previous[search->nprevious++] = known_fields_find(known, lfirst(cell));
	foreach(cell, list_truncate(list_copy(current), MAX_GROUP_SIZE))
		search->current = with_field(search->current, known_fields_find(known, lfirst(cell)));
	return search;
}

/* Has a query the right number of fields, all of them dimensions, and every mandatory one? */
static bool
search_allows(const QuerySearch *search, const GroupBy *by)
{
	int mandatory = 0;

	for (int i = 0; i < by->size; i++)
	{
		if (groups_by(&search->mandatory, by->fields[i]))
			mandatory++;
		else if (!list_member_int(search->optional, by->fields[i]))
			return false;
	}
	return by->size == search->size && mandatory == search->mandatory.size;
}

static const FieldScores *
scores_of(QuerySearch *search, FieldId field)
{
	SampleView *sample = search->stats->sample;
	FieldScores *scores = &search->scores[field];

	if (scores->known)
		return scores;
	scores->known = true;
	scores->groups = sample_groups(sample, &field, 1);
	for (int i = 0; i < search->nprevious; i++)
	{
		FieldId previous = search->previous[i];

		if (previous != NO_FIELD)
			scores->strengths[i] = previous == field ? 1 : sample_strength(sample, previous, field);
	}
	return scores;
}

/*
 * Returns the mean strength under the best one-to-one matching of the previous query's fields to
 * these.  It finds that by dynamic programming over the subsets of the previous fields.
 */
static double
continuity_of(QuerySearch *search, const GroupBy *by)
{
	int subsets = 1 << search->nprevious;
	double best[1 << MAX_GROUP_SIZE];

	if (search->nprevious == 0)
		return NAN;
	memset(best, 0, subsets * sizeof(double));
	for (int i = 0; i < by->size; i++)
	{
		const double *strengths = scores_of(search, by->fields[i])->strengths;

		for (int used = subsets - 1; used > 0; used--)
			for (uint32 rest = used; rest != 0; rest &= rest - 1)
			{
				int last = pg_rightmost_one_pos32(rest);

				best[used] = fmax(best[used], best[used & ~(1 << last)] + strengths[last]);
			}
	}
	return best[subsets - 1] / Max(1, Min(by->size, search->nprevious));
}

static QueryCandidate *
assess(QuerySearch *search, GroupBy by)
{
	const WindowStatistics *stats = search->stats;
	double alpha = stats->fields->options->alpha;
	QueryCandidate *candidate = palloc(sizeof(QueryCandidate));

	budget_poll(stats->fields->budget);
	*candidate = (QueryCandidate){
		.by = by,
		.representativeness = coverage_rows(stats->coverage, by.fields, by.size) / stats->rows,
		.continuity = continuity_of(search, &by),
		.groups = 1,
		.counted = by.size <= 1,
		.is_current = same_group_by(&by, &search->current),
	};
	candidate->score = isnan(candidate->continuity) ? candidate->representativeness
													: alpha * candidate->representativeness +
														  (1 - alpha) * candidate->continuity;
	for (int i = 0; i < by.size; i++)
	{
		const KnownField *field = known_field(stats->fields, by.fields[i]);
		double groups = scores_of(search, by.fields[i])->groups;

		candidate->groups = fmin(candidate->groups * fmax(groups, 1), stats->rows);
		candidate->constants += !sample_shows_variety(stats->sample, by.fields[i]);
		candidate->values += field_rows(field);
		candidate->name_hash += field->name_hash;
	}
	return candidate;
}

#define PREFER_GREATER(a, b) \
	if ((a) != (b)) \
	return (a) > (b) ? -1 : 1

/*
 * Among equal scores the current query comes first, then one with fewer constant fields, then one
 * whose fields are commoner, and then one with fewer groups.
 */
static int
compare_candidates(const ListCell *a, const ListCell *b)
{
	const QueryCandidate *left = lfirst(a);
	const QueryCandidate *right = lfirst(b);

	PREFER_GREATER(rint(left->score * SCORE_RESOLUTION), rint(right->score * SCORE_RESOLUTION));
	PREFER_GREATER(left->is_current, right->is_current);
	PREFER_GREATER(right->constants, left->constants);
	PREFER_GREATER(left->values, right->values);
	PREFER_GREATER(right->groups, left->groups);
	PREFER_GREATER(left->name_hash, right->name_hash);
	return 0;
}

static void
count_groups(const QuerySearch *search, QueryCandidate *candidate)
{
	budget_poll(search->stats->fields->budget);
	if (!candidate->counted)
		candidate->groups =
			sample_groups(search->stats->sample, candidate->by.fields, candidate->by.size);
	candidate->counted = true;
}

/* Returns the best "limit" candidates in order, with those that fit the capacity first. */
static List *
shortlist(const QuerySearch *search, List *candidates, int limit)
{
	List *fitting = NIL;
	List *others = NIL;
	ListCell *cell;

	list_sort(candidates, compare_candidates);
	foreach(cell, candidates)
	{
		QueryCandidate *candidate = lfirst(cell);

		if (list_length(fitting) == limit)
			break;
		if (foreach_current_index(cell) < MAX_COUNTED)
			count_groups(search, candidate);
		if (candidate->groups <= search->stats->capacity)
			fitting = lappend(fitting, candidate);
		else if (candidate->counted)
			others = lappend(others, candidate);
	}
	return list_truncate(list_concat(fitting, others), limit);
}

static List *
best_extensions(QuerySearch *search)
{
	List *alone = NIL;
	List *fields = NIL;
	ListCell *cell;

	if (list_length(search->optional) <= MAX_EXTENSIONS)
		return search->optional;
	foreach(cell, search->optional)
		alone = lappend(alone, assess(search, (GroupBy){1, {lfirst_int(cell)}}));
	foreach(cell, shortlist(search, alone, MAX_EXTENSIONS))
		fields = lappend_int(fields, ((const QueryCandidate *) lfirst(cell))->by.fields[0]);
	return fields;
}

static List *
extend(QuerySearch *search, const List *partial, const List *extensions)
{
	Dictionary *seen =
		dictionary_create(search->stats->fields->budget, DICTIONARY_HASHED, NULL, NULL);
	List *longer = NIL;
	ListCell *shorter;
	ListCell *field;

	foreach(shorter, partial)
	{
		const GroupBy *base = &((const QueryCandidate *) lfirst(shorter))->by;

		foreach(field, extensions)
		{
			GroupBy by = with_field(*base, lfirst_int(field));
			Image image = {(const char *) by.fields, by.size * sizeof(FieldId)};

			if (!groups_by(base, lfirst_int(field)) &&
				dictionary_code_bytes(seen, image) > (Code) list_length(longer))
				longer = lappend(longer, assess(search, by));
		}
	}
	dictionary_free(seen);
	return longer;
}

static List *
include(QuerySearch *search, List *candidates, const GroupBy *by)
{
	ListCell *cell;

	foreach(cell, candidates)
		if (same_group_by(&((const QueryCandidate *) lfirst(cell))->by, by))
			return candidates;
	if (!search_allows(search, by))
		return candidates;
	candidates = lappend(candidates, assess(search, *by));
	count_groups(search, llast(candidates));
	return candidates;
}

/*
 * Returns QueryCandidates, the best first.  The current query is among them if it is still allowed,
 * as are the GroupBys in "wanted".  The window must have rows.
 */
List *
query_search_run(QuerySearch *search, const List *wanted)
{
	List *extensions = best_extensions(search);
	List *candidates = list_make1(assess(search, search->mandatory));
	ListCell *cell;

	for (int size = search->mandatory.size; size < search->size; size++)
	{
		if (list_length(candidates) > MAX_UNPRUNED)
			candidates = shortlist(search, candidates, BEAM_WIDTH);
		candidates = extend(search, candidates, extensions);
	}
	candidates = include(search, shortlist(search, candidates, MAX_LISTED), &search->current);
	foreach(cell, wanted)
		candidates = include(search, candidates, lfirst(cell));
	list_sort(candidates, compare_candidates);
	return candidates;
}
