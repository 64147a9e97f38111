/*
 * shard_discovery.c
 *	  Finds the dependencies or keys of a distributed table, by having its nodes verify candidates.
 *
 * The witness loop starts from a sample.  For each left side the nodes name some groups that
 * conflict, and rows of those are fetched.  Their agree sets refute that candidate and others.
 *
 * Only rows of one query are compared, so two versions of a row never are.  If the table changes,
 * whatever holds in each query follows from the answer, and whatever fails throughout does not.
 * The answer is that of the agree sets which were seen, and so cannot contradict itself.
 *
 * Each left side takes a pass over the table.  Where there are many, or the rows change so that
 * the search makes no headway, it is given up for one reading of the rows.
 */
#include "compat.h"

#include "utils/memutils.h"

#include "search/witness_loop.h"
#include "shards/shard_discovery.h"
#include "shards/shard_hashes.h"
#include "shards/shard_query.h"
#include "shards/shard_sample.h"
#include "shards/shard_suspects.h"
#include "support/flat_copy.h"
#include "support/progress.h"

/* A query for witnesses may bring so many rows, or so many for each suspect if that is more. */
#define WITNESS_ROWS 2000
#define ROWS_PER_SUSPECT 3

/* The most duplicates that are fetched, and those that are enough if a slice has them. */
#define MAX_DUPLICATES 5000
#define SLICE_DUPLICATES 600

#define MAX_SPARE_SETS 1024

/* A left side whose groups seem smaller than this is first asked about as a key. */
#define NEARLY_UNIQUE 1.5

/* The most questions that are asked.  Nodes answer sooner the more shards work at once. */
#define QUESTIONS_PER_SHARD 4
#define MIN_QUESTIONS 100

typedef struct ShardSearch
{
	Shards *shards;
	List *fields; /* ShardFields, in the engine's order */
	Engine *engine;
	SetList spare; /* agree sets of this round, which may refute candidates of the next */
	int max_duplicates;
	int questions_left;
	int nquestions;
	int nrounds;
} ShardSearch;

/* One candidate, and what the shards are now asked about it. */
typedef struct Inquiry
{
	ShardSearch *search;
	Candidates *candidates;
	size_t candidate;
	GroupQuestion question;
} Inquiry;

/* Compares each row of a query with the one before it. */
typedef struct Witnesses
{
	const Inquiry *inquiry;
	Coder **coders;
	Code *previous;
	int nrows;
} Witnesses;

static void
keep_if_new(SetList *list, const Candidates *candidates, const FieldWord *agree)
{
	FieldSet unrefuted = {0};

	for (int field = 0; field <= candidates->nfields; field++)
		set_add(unrefuted, field);
	if (list->count < MAX_SPARE_SETS &&
		set_list_closure(candidates->runtime, list, agree, unrefuted))
		set_list_append(candidates->runtime, list, agree);
}

static void
compare_with_previous(void *arg, Row *row, int64 copies)
{
	Witnesses *witnesses = arg;
	const Inquiry *inquiry = witnesses->inquiry;
	Candidates *candidates = inquiry->candidates;
	FieldSet agree = {0};

	for (int field = 0; field < candidates->nfields; field++)
	{
		Code code = row->nulls[field]
						? NULL_CODE
						: coder_code_datum(witnesses->coders[field], row->values[field]);

		if (code == witnesses->previous[field] &&
			(code != NULL_CODE || !candidates->distinct_nulls))
			set_add(agree, field);
		witnesses->previous[field] = code;
	}
	if (witnesses->nrows++ > 0 &&
		set_is_subset(candidates->lhs.words, set_list_at(&candidates->lhs, inquiry->candidate),
					  agree))
	{
		candidates_learn(candidates, agree);
		keep_if_new(&inquiry->search->spare, candidates, agree);
	}
}

/*
 * Fetches rows with those of each group together, and only one for each value of "distinct_on" if
 * that is not NULL.  If a field varies within a group, then two neighbours differ in it.  Returns
 * whether those were all the rows.
 */
static bool
fetch_witnesses(const Inquiry *inquiry, const char *condition, const char *distinct_on, int limit)
{
	const GroupQuestion *question = &inquiry->question;
	const Source *source = question->shards->source;
	int nfields = inquiry->candidates->nfields;
	Budget *budget = budget_within(source->budget);
	Witnesses witnesses = {inquiry, palloc(nfields * sizeof(Coder *)),
						   palloc0(nfields * sizeof(Code))};
	const char *order =
		distinct_on != NULL ? distinct_on : join_names(shard_fields_sql(question->lhs));

	for (int field = 0; field < nfields; field++)
		witnesses.coders[field] = coder_for_type(budget, source->scope->columns[field].type,
												 source->scope->columns[field].collation);
	shards_scan(question->shards, condition, distinct_on,
				psprintf("%s%s LIMIT %d", *order != '\0' ? "ORDER BY " : "", order, limit),
				(RowSink){compare_with_previous, &witnesses});
	budget_release(budget);
	return witnesses.nrows < limit;
}

/*
 * Rows with the same right side conflict only over a key, or over a distinct NULL.  Returns whether
 * all conflicts of the suspects have been seen.
 */
static bool
examine_suspects(const Inquiry *inquiry, const Suspects *suspects)
{
	const GroupQuestion *question = &inquiry->question;
	char *values = join_names(shard_fields_sql(question_fields(question)));
	int limit = Max(WITNESS_ROWS, ROWS_PER_SUSPECT * suspects->count);
	bool is_complete;

	if (question->rhs == NIL)
		return fetch_witnesses(inquiry, suspects->condition, NULL, limit);
	is_complete = fetch_witnesses(inquiry, suspects->condition, values, limit);
	if (question->distinct_nulls)
		is_complete &= fetch_witnesses(
			inquiry, psprintf("%s AND num_nulls(%s) > 0", suspects->condition, values), NULL,
			limit);
	return is_complete;
}

static List *
fields_in(const ShardSearch *search, int words, const FieldWord *set)
{
	List *fields = NIL;

	foreach_field(field, words, set)
		fields = lappend(fields, list_nth(search->fields, field));
	return fields;
}

/* Returns whether all of the candidate is refuted, or all its conflicts have been seen. */
static bool
settle(const Inquiry *inquiry, const Suspects *suspects)
{
	return suspects->count == 0 || (examine_suspects(inquiry, suspects) && suspects->is_complete) ||
		   !candidate_is_open(inquiry->candidates, inquiry->candidate);
}

/*
 * A key implies every right side, and is the cheapest question.  Many duplicates are fetched, since
 * the few that agree on most fields refute the candidates that would come next.  Several fields are
 * often unique in the sample by chance, and then a slice of the groups has enough duplicates.
 */
static bool
settle_as_key(const Inquiry *inquiry)
{
	const GroupQuestion *question = &inquiry->question;
	int limit = inquiry->search->max_duplicates;
	Meeting meeting = choose_meeting(question);

	if (meeting.method != MEET_IN_SHARD && list_length(question->lhs) > 1 &&
		can_meet_by_hashes(question))
	{
		const Suspects *some = suspects_by_hashes(question, true, Min(limit, SLICE_DUPLICATES));

		if (!some->is_complete)
			return settle(inquiry, some);
	}
	return settle(inquiry, find_duplicates(question, meeting, limit));
}

static bool
take_question(ShardSearch *search)
{
	search->nquestions++;
	return search->questions_left-- > 0;
}

/* Returns false to give up, as it does if the suspects refute nothing and more are left. */
static bool
verify_candidate(ShardSearch *search, Candidates *candidates, size_t candidate)
{
	int words = candidates->lhs.words;
	const FieldWord *lhs = set_list_at(&candidates->lhs, candidate);
	FieldWord *open = set_list_at(&candidates->rhs, candidate);
	Inquiry inquiry = {search,
					   candidates,
					   candidate,
					   {search->shards, fields_in(search, words, lhs),
						.distinct_nulls = candidates->distinct_nulls}};
	GroupQuestion *question = &inquiry.question;

	set_list_closure(candidates->runtime, &candidates->refuters, lhs, open);
	if (!candidate_is_open(candidates, candidate))
		return true;
	if (set_has(open, candidates->nfields) || estimate_group_size(question) < NEARLY_UNIQUE)
	{
		if (!take_question(search))
			return false;
		if (settle_as_key(&inquiry))
			return true;
	}
	while (!set_has(open, candidates->nfields) && take_question(search))
	{
		question->rhs = fields_in(search, words, open);
		if (settle(&inquiry, find_suspects(question, choose_meeting(question), MAX_EXACT_SUSPECTS)))
			return true;
		if (set_size(words, open) == list_length(question->rhs))
			break;
	}
	return false;
}

/* The largest left sides come first, since their witnesses refute the most. */
static bool
verify_on_shards(void *arg, Candidates *candidates)
{
	ShardSearch *search = arg;
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "cod3 candidate", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	size_t *order = set_list_order_by_size(candidates->runtime, &candidates->lhs);
	bool goes_on = candidates->lhs.count <= (size_t) search->questions_left;

	search->nrounds++;
	search->spare = set_list_empty(candidates->lhs.words);
	progress_phase("verifying on the shards", (int64) candidates->lhs.count);
	for (size_t i = candidates->lhs.count; i > 0 && goes_on; i--)
	{
		goes_on = verify_candidate(search, candidates, order[i - 1]);
		progress_advance(1);
		MemoryContextReset(context);
	}

	/* Unless a candidate has failed, the engine has its answer and will not search again. */
	for (size_t i = 0; i < search->spare.count && candidates->refuters.count > 0; i++)
		engine_refute(search->engine, set_list_at(&search->spare, i));
	set_list_free(candidates->runtime, &search->spare);
	runtime_free(candidates->runtime, order);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
	return goes_on;
}

/* Any rows will do, so those that would take much of the memory are passed over. */
static void
accept_sample_row(void *arg, Row *row, int64 copies)
{
	Discovery *discovery = arg;

	if (budget_left(discovery->budget) > budget_limit(discovery->budget) / 4 * 3)
		sink_accept(discovery_sink(discovery), row, copies);
}

/* The paths of documents show only when all are read.  Returns NIL for those too. */
static List *
comparable_columns(const Shards *shards)
{
	const Scope *scope = shards->source->scope;
	List *names = NIL;

	for (int i = 0; i < scope->ncolumns; i++)
	{
		if (scope->columns[i].is_document)
			return NIL;
		names = lappend(names, flat_copy(&(FieldName){scope->columns[i].name}));
	}
	return shard_fields(shards, names);
}

/* Their rows are coded in memory, where a value takes some bytes besides its own. */
static int
count_affordable_duplicates(const ShardSearch *search, const Budget *budget)
{
	double row_size = shard_sample_width(search->shards->sample, search->fields) +
					  32.0 * list_length(search->fields);
	double count = (double) budget_left(budget) / 8 / ROWS_PER_SUSPECT / row_size;

	return (int) Max(MAX_EXACT_SUSPECTS, Min(count, MAX_DUPLICATES));
}

Answer *
discover_on_shards(Shards *shards, const DiscoveryOptions *options)
{
	ShardSearch search = {shards};
	Discovery *discovery;
	Budget *budget;
	bool is_found;

	if (shards == NULL || !shards->is_distributed || options->max_error > 0 ||
		options->min_support > 0)
		return NULL;
	search.fields = comparable_columns(shards);
	if (search.fields == NIL || !shards_have_many_rows(shards))
		return NULL;
	search.questions_left = Max(MIN_QUESTIONS, QUESTIONS_PER_SHARD * shards->nshards);

	budget = budget_within(shards->source->budget);
	discovery = discovery_create(budget, shards->source->scope, options);
	shards->sample = shard_sample_take(shards, (RowSink){accept_sample_row, discovery});
	discovery_close_batch(discovery);
	search.engine = discovery->engine;
	search.max_duplicates = count_affordable_duplicates(&search, budget);
	is_found = witness_loop(budget, discovery->engine, verify_on_shards, &search);
	ereport(DEBUG1, errmsg_internal("discovery on the shards %s after %d rounds and %d questions",
									is_found ? "ended" : "was given up", search.nrounds,
									search.nquestions));
	if (is_found)
		return discovery_answer(discovery);
	budget_release(budget);
	return NULL;
}
