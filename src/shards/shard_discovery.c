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
#include "shards/shard_query.h"
#include "shards/shard_sample.h"
#include "shards/shard_suspects.h"
#include "support/flat_copy.h"
#include "support/progress.h"

#define MAX_WITNESS_ROWS 2000

/* The most questions that are asked.  Nodes answer sooner the more shards work at once. */
#define QUESTIONS_PER_SHARD 4
#define MIN_QUESTIONS 100

typedef struct ShardSearch
{
	Shards *shards;
	List *fields; /* ShardFields, in the engine's order */
	int questions_left;
	int nquestions;
	int nrounds;
} ShardSearch;

/* Compares each row of a query with the one before it. */
typedef struct Witnesses
{
	Candidates *candidates;
	size_t candidate;
	Coder **coders;
	Code *previous;
	int nrows;
} Witnesses;

static void
compare_with_previous(void *arg, Row *row, int64 copies)
{
	Witnesses *witnesses = arg;
	Candidates *candidates = witnesses->candidates;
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
		set_is_subset(candidates->lhs.words, set_list_at(&candidates->lhs, witnesses->candidate),
					  agree))
		candidates_refute(candidates, witnesses->candidate, agree);
}

/*
 * Fetches rows with those of each group together, and only one for each value of "distinct_on" if
 * that is not NULL.  If a field varies within a group, then two neighbours differ in it.  Returns
 * whether those were all the rows.
 */
static bool
fetch_witnesses(const GroupQuestion *question, Candidates *candidates, size_t candidate,
				const char *condition, const char *distinct_on)
{
	const Source *source = question->shards->source;
	Budget *budget = budget_within(source->budget);
	Witnesses witnesses = {candidates, candidate, palloc(candidates->nfields * sizeof(Coder *)),
						   palloc0(candidates->nfields * sizeof(Code))};
	const char *order =
		distinct_on != NULL ? distinct_on : join_names(shard_fields_sql(question->lhs));

	for (int field = 0; field < candidates->nfields; field++)
		witnesses.coders[field] = coder_for_type(budget, source->scope->columns[field].type,
												 source->scope->columns[field].collation);
	shards_scan(
		question->shards, condition, distinct_on,
		psprintf("%s%s LIMIT %d", *order != '\0' ? "ORDER BY " : "", order, MAX_WITNESS_ROWS),
		(RowSink){compare_with_previous, &witnesses});
	budget_release(budget);
	return witnesses.nrows < MAX_WITNESS_ROWS;
}

/*
 * Rows with the same right side conflict only over a key, or over a distinct NULL.  Returns whether
 * all conflicts of the suspects have been seen.
 */
static bool
examine_suspects(const GroupQuestion *question, Candidates *candidates, size_t candidate,
				 const char *suspects)
{
	char *values = join_names(shard_fields_sql(question_fields(question)));
	bool is_complete;

	if (question->rhs == NIL)
		return fetch_witnesses(question, candidates, candidate, suspects, NULL);
	is_complete = fetch_witnesses(question, candidates, candidate, suspects, values);
	if (question->distinct_nulls)
		is_complete &=
			fetch_witnesses(question, candidates, candidate,
							psprintf("%s AND num_nulls(%s) > 0", suspects, values), NULL);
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

/* A key implies every right side, so it is asked about first.  Returns false to give up. */
static bool
verify_candidate(ShardSearch *search, Candidates *candidates, size_t candidate)
{
	int words = candidates->lhs.words;
	const FieldWord *lhs = set_list_at(&candidates->lhs, candidate);
	FieldWord *open = set_list_at(&candidates->rhs, candidate);
	GroupQuestion question = {search->shards, fields_in(search, words, lhs),
							  .distinct_nulls = candidates->distinct_nulls};
	const ShardField *repartitioning;

	set_list_closure(candidates->runtime, &candidates->refuters, lhs, open);
	if (!candidate_is_open(candidates, candidate))
		return true;
	question.likeness = list_difference_ptr(search->fields, question.lhs);
	repartitioning = choose_repartitioning(&question);
	do
	{
		const Suspects *suspects;

		if (search->questions_left-- == 0)
			return false;
		search->nquestions++;
		question.rhs = set_has(open, candidates->nfields) ? NIL : fields_in(search, words, open);
		suspects = find_suspects(&question, repartitioning, MAX_EXACT_SUSPECTS);
		if (suspects->count == 0 ||
			(examine_suspects(&question, candidates, candidate, suspects->condition) &&
			 suspects->is_complete))
			return true;
	} while (candidate_is_open(candidates, candidate));
	return true;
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
	progress_phase("verifying on the shards", (int64) candidates->lhs.count);
	for (size_t i = candidates->lhs.count; i > 0 && goes_on; i--)
	{
		goes_on = verify_candidate(search, candidates, order[i - 1]);
		progress_advance(1);
		MemoryContextReset(context);
	}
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
	is_found = witness_loop(budget, discovery->engine, verify_on_shards, &search);
	ereport(DEBUG1, errmsg_internal("discovery on the shards %s after %d rounds and %d questions",
									is_found ? "ended" : "was given up", search.nrounds,
									search.nquestions));
	if (is_found)
		return discovery_answer(discovery);
	budget_release(budget);
	return NULL;
}
