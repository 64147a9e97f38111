/*
 * ranking.c
 *	  Scores the queries that a window allows, without trying every combination of its fields.
 *
 * Queries grow from the mandatory fields, one field at a time.  While there are few, all are kept.
 * Otherwise only the best go on, extended by the fields that score best alone.  Counting a query's
 * groups costs far more than scoring it, so that is done for the best only.
 */
#include "compat.h"

#include <math.h>

#include "port/pg_bitutils.h"

#include "overseer/ranking.h"

#define MAX_EXTENSIONS 128 /* fields that a query may grow by */
#define MAX_UNPRUNED 64	   /* partial queries that may all go on */
#define BEAM_WIDTH 16	   /* and otherwise, how many do */
#define MAX_COUNTED 384	   /* queries of one size whose groups are counted */
#define MAX_LISTED 256

/* Scores that differ by less than its inverse are equal. */
#define SCORE_RESOLUTION 1e12

/* What a field brings to any query. */
typedef struct Merits
{
	bool known;
	double groups;
	double strengths[MAX_GROUP_SIZE]; /* from each field of the previous query */
} Merits;

struct Ranking
{
	const WindowFacts *facts;
	GroupBy mandatory;
	List *optional; /* the other dimensions that are not hidden */
	int size;		/* of a whole query */
	int nprevious;
	FieldId previous[MAX_GROUP_SIZE]; /* NO_FIELD for one that is gone */
	GroupBy incumbent;
	Merits *merits; /* by field */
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

	for (; at > 0 && by.fields[at - 1] > field; at--)
		by.fields[at] = by.fields[at - 1];
	by.fields[at] = field;
	return by;
}

Ranking *
ranking_create(const WindowFacts *facts, const List *previous, const List *incumbent)
{
	const Roster *roster = facts->roster;
	Ranking *ranking = palloc0(sizeof(Ranking));
	ListCell *cell;

	ranking->facts = facts;
	ranking->merits = palloc0((roster_size(roster) + 1) * sizeof(Merits));
	for (FieldId id = 0; id < roster_size(roster); id++)
	{
		const RosterField *field = roster_field(roster, id);

		if (field->mandatory)
			ranking->mandatory = with_field(ranking->mandatory, id);
		else if (field_is_dimension(field) && !field->hidden)
			ranking->optional = lappend_int(ranking->optional, id);
	}
	ranking->size =
		Min(roster->options->group_size, ranking->mandatory.size + list_length(ranking->optional));

	foreach(cell, list_truncate(list_copy(previous), MAX_GROUP_SIZE))
		ranking->previous[ranking->nprevious++] = roster_find(roster, lfirst(cell));
	foreach(cell, list_truncate(list_copy(incumbent), MAX_GROUP_SIZE))
		ranking->incumbent = with_field(ranking->incumbent, roster_find(roster, lfirst(cell)));
	return ranking;
}

/* Has a query the right number of fields, all of them dimensions, and every mandatory one? */
static bool
ranking_allows(const Ranking *ranking, const GroupBy *by)
{
	int mandatory = 0;

	for (int i = 0; i < by->size; i++)
	{
		if (groups_by(&ranking->mandatory, by->fields[i]))
			mandatory++;
		else if (!list_member_int(ranking->optional, by->fields[i]))
			return false;
	}
	return by->size == ranking->size && mandatory == ranking->mandatory.size;
}

static const Merits *
merits_of(Ranking *ranking, FieldId field)
{
	SampleView *sample = ranking->facts->sample;
	Merits *merits = &ranking->merits[field];

	if (merits->known)
		return merits;
	merits->known = true;
	merits->groups = sample_groups(sample, &field, 1);
	for (int i = 0; i < ranking->nprevious; i++)
	{
		FieldId previous = ranking->previous[i];

		if (previous != NO_FIELD)
			merits->strengths[i] = previous == field ? 1 : sample_strength(sample, previous, field);
	}
	return merits;
}

/* The mean strength under the best one-to-one matching, found over the subsets of one side. */
static double
continuity_of(Ranking *ranking, const GroupBy *by)
{
	int subsets = 1 << ranking->nprevious;
	double best[1 << MAX_GROUP_SIZE];

	if (ranking->nprevious == 0)
		return NAN;
	memset(best, 0, subsets * sizeof(double));
	for (int i = 0; i < by->size; i++)
	{
		const double *strengths = merits_of(ranking, by->fields[i])->strengths;

		for (int used = subsets - 1; used > 0; used--)
			for (uint32 rest = used; rest != 0; rest &= rest - 1)
			{
				int last = pg_rightmost_one_pos32(rest);

				best[used] = fmax(best[used], best[used & ~(1 << last)] + strengths[last]);
			}
	}
	return best[subsets - 1] / Max(1, Min(by->size, ranking->nprevious));
}

static Candidate *
assess(Ranking *ranking, GroupBy by)
{
	const WindowFacts *facts = ranking->facts;
	double alpha = facts->roster->options->alpha;
	Candidate *candidate = palloc(sizeof(Candidate));

	budget_poll(facts->roster->budget);
	*candidate = (Candidate){
		.by = by,
		.representativeness = coverage_rows(facts->coverage, by.fields, by.size) / facts->rows,
		.continuity = continuity_of(ranking, &by),
		.groups = 1,
		.counted = by.size <= 1,
		.incumbent = same_group_by(&by, &ranking->incumbent),
	};
	candidate->score = isnan(candidate->continuity) ? candidate->representativeness
													: alpha * candidate->representativeness +
														  (1 - alpha) * candidate->continuity;
	for (int i = 0; i < by.size; i++)
	{
		const RosterField *field = roster_field(facts->roster, by.fields[i]);
		double groups = merits_of(ranking, by.fields[i])->groups;

		candidate->groups = fmin(candidate->groups * fmax(groups, 1), facts->rows);
		candidate->constants += !sample_shows_variety(facts->sample, by.fields[i]);
		candidate->values += field_rows(field);
		candidate->name_hash += field->name_hash;
	}
	return candidate;
}

#define PREFER_GREATER(a, b) \
	if ((a) != (b)) \
	return (a) > (b) ? -1 : 1

/* Among equal scores, a query that says more comes first, and then one that is shorter to read. */
static int
compare_candidates(const ListCell *a, const ListCell *b)
{
	const Candidate *left = lfirst(a);
	const Candidate *right = lfirst(b);

	PREFER_GREATER(rint(left->score * SCORE_RESOLUTION), rint(right->score * SCORE_RESOLUTION));
	PREFER_GREATER(left->incumbent, right->incumbent);
	PREFER_GREATER(right->constants, left->constants);
	PREFER_GREATER(left->values, right->values);
	PREFER_GREATER(right->groups, left->groups);
	PREFER_GREATER(left->name_hash, right->name_hash);
	return 0;
}

static void
count_groups(const Ranking *ranking, Candidate *candidate)
{
	budget_poll(ranking->facts->roster->budget);
	if (!candidate->counted)
		candidate->groups =
			sample_groups(ranking->facts->sample, candidate->by.fields, candidate->by.size);
	candidate->counted = true;
}

/* The best "limit" of some candidates, in order; any that fit the capacity go before the rest. */
static List *
shortlist(const Ranking *ranking, List *candidates, int limit)
{
	List *fitting = NIL;
	List *others = NIL;
	ListCell *cell;

	list_sort(candidates, compare_candidates);
	foreach(cell, candidates)
	{
		Candidate *candidate = lfirst(cell);

		if (list_length(fitting) == limit)
			break;
		if (foreach_current_index(cell) < MAX_COUNTED)
			count_groups(ranking, candidate);
		if (candidate->groups <= ranking->facts->capacity)
			fitting = lappend(fitting, candidate);
		else if (candidate->counted)
			others = lappend(others, candidate);
	}
	return list_truncate(list_concat(fitting, others), limit);
}

static List *
best_extensions(Ranking *ranking)
{
	List *alone = NIL;
	List *fields = NIL;
	ListCell *cell;

	if (list_length(ranking->optional) <= MAX_EXTENSIONS)
		return ranking->optional;
	foreach(cell, ranking->optional)
		alone = lappend(alone, assess(ranking, (GroupBy){1, {lfirst_int(cell)}}));
	foreach(cell, shortlist(ranking, alone, MAX_EXTENSIONS))
		fields = lappend_int(fields, ((const Candidate *) lfirst(cell))->by.fields[0]);
	return fields;
}

static List *
extend(Ranking *ranking, const List *partial, const List *extensions)
{
	Dictionary *seen =
		dictionary_create(ranking->facts->roster->budget, DICTIONARY_HASHED, NULL, NULL);
	List *longer = NIL;
	ListCell *shorter;
	ListCell *field;

	foreach(shorter, partial)
	{
		const GroupBy *base = &((const Candidate *) lfirst(shorter))->by;

		foreach(field, extensions)
		{
			GroupBy by = with_field(*base, lfirst_int(field));
			Image image = {(const char *) by.fields, by.size * sizeof(FieldId)};

			if (!groups_by(base, lfirst_int(field)) &&
				dictionary_code_bytes(seen, image) > (Code) list_length(longer))
				longer = lappend(longer, assess(ranking, by));
		}
	}
	dictionary_free(seen);
	return longer;
}

static List *
include(Ranking *ranking, List *candidates, const GroupBy *by)
{
	ListCell *cell;

	foreach(cell, candidates)
		if (same_group_by(&((const Candidate *) lfirst(cell))->by, by))
			return candidates;
	if (!ranking_allows(ranking, by))
		return candidates;
	candidates = lappend(candidates, assess(ranking, *by));
	count_groups(ranking, llast(candidates));
	return candidates;
}

/*
 * Returns Candidates, the best first.  The incumbent is among them if it is still allowed, as are
 * the GroupBys in "wanted".  The window must have rows.
 */
List *
ranking_search(Ranking *ranking, const List *wanted)
{
	List *extensions = best_extensions(ranking);
	List *candidates = list_make1(assess(ranking, ranking->mandatory));
	ListCell *cell;

	for (int size = ranking->mandatory.size; size < ranking->size; size++)
	{
		if (list_length(candidates) > MAX_UNPRUNED)
			candidates = shortlist(ranking, candidates, BEAM_WIDTH);
		candidates = extend(ranking, candidates, extensions);
	}
	candidates = include(ranking, shortlist(ranking, candidates, MAX_LISTED), &ranking->incumbent);
	foreach(cell, wanted)
		candidates = include(ranking, candidates, lfirst(cell));
	list_sort(candidates, compare_candidates);
	return candidates;
}
