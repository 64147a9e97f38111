/*
 * file_discovery.c
 *	  Finds the dependencies and keys of a source's rows, however many there are.
 *
 * The rows are scanned once, into a coded file, and then take the first route that serves:
 *
 * 1. Many narrow rows are packed in memory, and the engine gets a sample of them and the agree sets
 *    that this lacks; see engine/sampled_search.c.
 * 2. If the engine is sure to have room for all rows and for its search, it gets them all.
 * 3. It gets a sample, and what it finds is verified against the file; see witness_loop.c and
 *    file_verifier.c.
 */
#include "compat.h"

#include "coded/coded_file.h"
#include "coded/packed_codes.h"
#include "coded/row_batch.h"
#include "engine/sampled_search.h"
#include "rows/engine_host.h"
#include "search/approximation.h"
#include "search/file_discovery.h"
#include "search/parallel_search.h"
#include "search/parallel_verifier.h"
#include "search/witness_loop.h"

/* The engine gets rows so many codes at a time, which lets its cache misses overlap. */
#define CODES_PER_CHANGE 512
#define CODES_PER_READ 4096

/* The sample takes at most this part of the memory.  Neighbours are the likeliest to agree. */
#define SAMPLE_SHARE 8
#define MAX_SAMPLE_ROWS 32768
#define SAMPLE_RUN 64

/*
 * The engine's memory for each code up to a field's greatest, and the splitter's for any field's.
 */
#define LEVEL_CODE_SIZE 6
#define SPLITTER_CODE_SIZE 8

/* A candidate of the sieve, in the engine's lists and as about two nodes of the plan. */
#define CANDIDATE_SIZE (32 + 2 * sizeof(SieveNode))

/*
 * The most memory that the engine takes for a row: its path and slot, the search's narrow copy of
 * it, and its place in a partition for each field on the left.
 */
static Size
engine_row_size(const RowFile *rows, int max_lhs)
{
	Size size = 44 + sizeof(Code) * rows->nfields + 6 * (Size) Min(rows->nfields, max_lhs);

	for (int field = 0; field < rows->nfields; field++)
		size += Max(1, packed_width(row_file_max_code(rows, field)));
	return size;
}

static size_t
bound_distinct_rows(const RowFile *rows)
{
	uint64 bound = 1;

	for (int field = 0; field < rows->nfields && bound < (uint64) rows->nrows; field++)
		bound *= (uint64) row_file_max_code(rows, field) + 1;
	return Min(bound, (uint64) rows->nrows);
}

/* The most that the engine takes for so many of the rows, without the answer and the agree sets. */
static uint64
engine_size(const RowFile *rows, size_t count, int max_lhs)
{
	uint64 size = (uint64) count * engine_row_size(rows, max_lhs);
	uint64 greatest = 0;

	for (int field = 0; field < rows->nfields; field++)
	{
		size += (uint64) row_file_max_code(rows, field) * LEVEL_CODE_SIZE;
		greatest = Max(greatest, row_file_max_code(rows, field));
	}
	return size + greatest * SPLITTER_CODE_SIZE;
}

/* A quarter is left for the answer and the agree sets. */
static bool
fits_engine(const Budget *budget, const RowFile *rows, int max_lhs)
{
	return engine_size(rows, bound_distinct_rows(rows), max_lhs) <= budget_left(budget) / 4 * 3;
}

static RowBatch *
create_read_batch(RowFile *rows)
{
	return row_batch_create(rows->budget, rows->nfields, NULL, false,
							CODES_PER_READ / (rows->nfields + 1) + 16);
}

static void
insert_rows(Engine *engine, Code *const *columns, RowId nrows)
{
	int nfields = engine_options(engine)->nfields;
	RowId step = Max(1, Min(32, CODES_PER_CHANGE / Max(nfields, 1)));
	Code rows[MAX_FIELDS + ROW_SLACK];
	int64_t copies[32];

	for (RowId start = 0; start < nrows; start += step)
	{
		RowId count = Min(step, nrows - start);
		Code *code = rows;

		for (RowId i = 0; i < count; i++)
		{
			copies[i] = 1;
			for (int field = 0; field < nfields; field++)
				*code++ = columns[field][start + i];
		}
		memset(code, 0, ROW_SLACK * sizeof(Code));
		engine_change_many(engine, rows, copies, count);
	}
}

static bool
insert_all_if_they_fit(Budget *budget, Engine *engine, RowFile *rows, int max_lhs)
{
	RowCursor cursor = row_file_start(rows);
	RowBatch *batch;

	if (!fits_engine(budget, rows, max_lhs))
		row_file_leave_memory(rows);
	if (!fits_engine(budget, rows, max_lhs))
		return false;
	engine_reserve(engine, bound_distinct_rows(rows));
	batch = create_read_batch(rows);
	for (; row_batch_fill(batch, &cursor); batch->nrows = 0)
		insert_rows(engine, batch->codes, batch->nrows);
	row_batch_free(batch);
	return true;
}

static void
insert_sample(Engine *engine, RowFile *rows, int max_lhs)
{
	Size row_size = engine_row_size(rows, max_lhs) + LEVEL_CODE_SIZE * (Size) rows->nfields;
	Size nrows = Min(MAX_SAMPLE_ROWS, budget_left(rows->budget) / SAMPLE_SHARE / row_size);
	RowBatch *batch = row_batch_create(rows->budget, rows->nfields, NULL, false, nrows);

	row_batch_sample(batch, rows, SAMPLE_RUN);
	insert_rows(engine, row_batch_compact(batch, NULL)->codes, batch->nrows);
	row_batch_free(batch);
}

static bool
verify_in_file(void *arg, Candidates *candidates)
{
	parallel_verify(arg, candidates);
	return true;
}

static bool
fits_sieve(const Budget *budget, const RowFile *rows, const RowLayout *layout,
		   const SamplingTerms *terms, int max_lhs)
{
	uint64 size = engine_size(rows, 2 * (size_t) terms->sample_rows, max_lhs) +
				  layout_size(layout, rows->nrows) +
				  sieve_size(layout, rows->nrows, Min(rows->nfields, max_lhs), terms->limits) +
				  terms->max_candidates * CANDIDATE_SIZE;

	return size <= budget_left(budget) / 4 * 3;
}

static void
pack_rows(Budget *budget, RowFile *rows, PackedRows *packed)
{
	RowBatch *batch = create_read_batch(rows);
	RowCursor cursor = row_file_start(rows);

	packed->bytes = budget_resize(budget, NULL, layout_size(&packed->layout, rows->nrows));
	for (; row_batch_fill(batch, &cursor); batch->nrows = 0)
		packed_rows_append(packed, batch->codes, batch->nrows);
	row_batch_free(batch);
}

/* Returns an engine that refutes all that the rows do, or NULL if this is not the way for them. */
static Engine *
learn_from_sample(Budget *budget, RowFile *rows, const DiscoveryOptions *options)
{
	PackedRows packed = {{.distinct_nulls = options->distinct_nulls}};
	SamplingTerms terms = sampling_terms(rows->nrows);
	Budget *own;
	Budget *scratch;
	EngineHost host;
	Engine *engine;
	bool has_learnt;

	if (!sampling_pays(rows->nrows) || bound_distinct_rows(rows) < (size_t) rows->nrows / 2)
		return NULL;
	for (int field = 0; field < rows->nfields; field++)
		if (!layout_add_field(&packed.layout, row_file_max_code(rows, field)))
			return NULL;
	if (!fits_sieve(budget, rows, &packed.layout, &terms, options->max_lhs))
		return NULL;

	own = budget_within(budget);
	scratch = budget_within(own);
	host = budget_engine_host(scratch);
	engine = discovery_create_engine(own, rows->nfields, options);
	pack_rows(scratch, rows, &packed);
	has_learnt =
		sampled_search(engine, &host, &packed, &terms, parallel_search_team(scratch, SEARCH_SIEVE));
	ereport(DEBUG1, errmsg_internal("the sieve %s", has_learnt ? "finished" : "gave up"));
	budget_release(has_learnt ? scratch : own);
	return has_learnt ? engine : NULL;
}

/* If it may, and needs no verifier, the engine sets *grouped and keeps no other answer. */
static Engine *
discover_exactly(Budget *budget, RowFile *rows, const DiscoveryOptions *options,
				 const SetList **grouped)
{
	Engine *engine = learn_from_sample(budget, rows, options);
	bool has_learnt = engine != NULL;
	EngineStatus status;

	if (!has_learnt)
		engine = discovery_create_engine(budget, rows->nfields, options);
	engine_set_team(engine, parallel_search_team(budget, SEARCH_EXACT));
	if (!has_learnt && !insert_all_if_they_fit(budget, engine, rows, options->max_lhs))
	{
		insert_sample(engine, rows, options->max_lhs);
		witness_loop(budget, engine, verify_in_file, rows);
		return engine;
	}
	status = options->grouped ? engine_settle_grouped(engine, grouped)
							  : engine_search(engine, budget->max_results);
	if (status == ENGINE_TOO_MANY_RESULTS)
		budget_too_many_results(budget);
	return engine;
}

static void
list_approximations(Budget *budget, RowFile *rows, const DiscoveryOptions *options, SetList *lists)
{
	const Approximations *found = approximations_find(budget, rows, options);
	Runtime runtime = {.host = budget_engine_host(budget)};

	for (int rhs = 0; rhs <= rows->nfields; rhs++)
		lists[rhs] = set_list_empty(found->left_sides.words);
	for (const Approximation *item = found->items; item < found->items + found->count; item++)
		set_list_append(&runtime, &lists[item->rhs], set_list_at(&found->left_sides, item->lhs));
	for (int rhs = 0; rhs <= rows->nfields; rhs++)
		set_list_sort(&runtime, &lists[rhs]);
}

static SetList *
find_left_sides(Budget *budget, RowFile *rows, const DiscoveryOptions *options,
				const SetList **grouped)
{
	SetList *lists = budget_resize(budget, NULL, (rows->nfields + 1) * sizeof(SetList));
	Engine *engine;

	if (options->max_error > 0)
	{
		list_approximations(budget, rows, options, lists);
		return lists;
	}
	engine = discover_exactly(budget, rows, options, grouped);
	for (int rhs = 0; rhs <= rows->nfields; rhs++)
		lists[rhs] = *engine_left_sides(engine, rhs);
	return lists;
}

/* Returns the sorted left sides by right side, and after the last field the keys. */
SetList *
file_left_sides(Budget *budget, RowFile *rows, const DiscoveryOptions *options)
{
	Assert(!options->grouped);
	return find_left_sides(budget, rows, options, NULL);
}

/* The answer lasts as long as the source's budget. */
Answer *
source_discover(Source *source, const DiscoveryOptions *options)
{
	CodedFile *file = coded_file_read(source, options->min_support, false);
	Answer *answer = answer_create(encoder_field_names(file->encoder));

	encoder_mention_absent_paths(file->encoder);
	answer->left_sides = find_left_sides(source->budget, file->rows, options, &answer->grouped);
	coded_file_close(file);
	return answer;
}
