/*
 * sampled_search.c
 *	  Teaches an engine all that a long table refutes, while giving it only a sample of the rows.
 *
 * A search meets its left sides in an order that suits the agree sets, and so splits the same rows
 * by the same fields many times.  Here the rows are split only once the left sides are all known:
 *
 * 1. The engine searches a random sample.  Its answer gives the candidates.
 * 2. The sieve finds the agree set of every pair of rows that breaks a candidate (sieve.c).
 * 3. The engine is told of those sets.
 *
 * A dependency that holds on the sample has the left side of a candidate within its own, so a pair
 * that breaks it breaks that candidate too.  The engine therefore now refutes all that is false,
 * and its next search gives the exact answer without another look at the table.
 *
 * A sample of s rows out of n sees one pair in (n / s)^2, so that is about how many can break a
 * candidate.  If there are too many all the same, this gives up, and the caller searches all rows.
 *
 * A few mistyped rows that the sample lacks can break thousands of candidates, and each of them
 * costs a pass over the sample and one over the table.  So a search that has found many stops, and
 * one for each right side is sieved.  That is repeated while it refutes most of the others.
 */
#include "sampled_search.h"

#include <math.h>

#include "shared_sieve.h"

#define MAX_SETS 131072
#define JUDGED_CANDIDATES 128

typedef struct Sampling
{
	Engine *engine;
	Runtime runtime;
	const PackedRows *rows;
	const SamplingTerms *terms;
	const Team *team;
	double agreement[MAX_PACKED_BYTES];
} Sampling;

/* Searching costs in proportion to s, and the pairs that break candidates to (n / s)^2. */
static double
sample_size(RowId nrows)
{
	return 4 * cbrt((double) nrows * nrows);
}

/* The sample must be a small part of the rows. */
bool
sampling_pays(RowId nrows)
{
	return sample_size(nrows) < nrows / 4.0;
}

SamplingTerms
sampling_terms(RowId nrows)
{
	return (SamplingTerms){
		.sample_rows = (RowId) sample_size(nrows),

		/* More suggest that rows have three copies or more, which the engine would hold as one. */
		.max_repeats = (size_t) (sample_size(nrows) * sample_size(nrows) / GREATER(nrows, 1)),

		/* Past these, the two searches or the sieve would cost as much as a search of all rows. */
		.max_candidates = nrows / 16,
		.limits = {LESSER(2 * (size_t) nrows, MAX_SETS), (uint64_t) nrows * 512},

		/* From here on, sieving one candidate for each field adds little to sieving them all. */
		.many_per_field = 128,
		.form = kernel_form_fastest(),
	};
}

/* Draws each row with the same chance, the same ones on every run, and returns their number. */
static size_t
draw_sample(RowId nrows, RowId wanted, RowId *sample)
{
	double log_miss = log1p(-(double) wanted / ((double) nrows + 1));
	uint64_t state = 0;
	size_t count = 0;

	for (double row = -1; count < 2 * (size_t) wanted; sample[count++] = (RowId) row)
	{
		state = state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
		row += 1 + floor(log((double) (state >> 11 | 1) * 0x1p-53) / log_miss);
		if (row >= nrows)
			break;
	}
	return count;
}

/* Gives the engine a sample, and estimates by field the chance that two rows agree. */
static void
insert_sample(Engine *engine, Runtime *runtime, const PackedRows *rows, RowId wanted,
			  double *agreement)
{
	const RowLayout *layout = &rows->layout;
	RowId *sample = runtime_resize(runtime, NULL, 2 * (size_t) wanted, sizeof(RowId));
	size_t count = draw_sample(rows->nrows, wanted, sample);
	Code *codes = runtime_resize(runtime, NULL, count * layout->nfields, sizeof(Code));
	uint32_t *tally = runtime_zeroed(runtime, layout_count_codes(layout), sizeof(uint32_t));

	for (int field = 0; field < layout->nfields; field++)
	{
		Code *column = codes + field * count;
		double pairs = 1;

		packed_rows_gather(rows, field, sample, count, column);
		for (size_t i = 0; i < count; i++)
			if (column[i] != NULL_CODE || !layout->distinct_nulls)
				pairs += 2.0 * tally[column[i]]++;
		for (size_t i = 0; i < count; i++)
			tally[column[i]] = 0;
		agreement[field] = pairs / ((double) count * (double) count + 1);
		spend(runtime, 10 * count);
	}
	engine_reserve(engine, count);
	for (size_t i = 0; i < count; i++)
	{
		Code row[MAX_PACKED_BYTES];

		for (int field = 0; field < layout->nfields; field++)
			row[field] = codes[field * count + i];
		engine_change(engine, row, 1);
	}
	runtime_free(runtime, tally);
	runtime_free(runtime, codes);
	runtime_free(runtime, sample);
}

static size_t
count_answer(Engine *engine)
{
	size_t count = 0;

	for (int rhs = 0; rhs <= engine_options(engine)->nfields; rhs++)
		count += engine_left_sides(engine, rhs)->count;
	return count;
}

/*
 * Takes up to "most" left sides of each field: the longest, since short ones tend to be true.  A
 * field's weight is how often it halves the number of pairs that agree.
 */
static SieveNode *
plan_answer(Sampling *sampling, size_t most)
{
	const RowLayout *layout = &sampling->rows->layout;
	SieveNode *root;
	LhsTree tree;

	lhs_tree_init(&tree, &sampling->runtime, layout->nfields, count_answer(sampling->engine));
	for (int field = 0; field < layout->nfields; field++)
		tree.weights[field] = (float) -log2(sampling->agreement[field]);
	for (int rhs = 0; rhs <= layout->nfields; rhs++)
	{
		const SetList *list = engine_left_sides(sampling->engine, rhs);

		lhs_tree_add(&tree, list, list->count - LESSER(list->count, most), rhs);
	}
	root = sieve_plan(&tree, layout);
	lhs_tree_free(&tree);
	return root;
}

/* Tells the engine of all pairs that break such candidates.  Returns false if the sieve gave up. */
static bool
sieve_answer(Sampling *sampling, size_t most)
{
	const RowLayout *layout = &sampling->rows->layout;
	SieveNode *root = plan_answer(sampling, most);
	Findings *findings = sieve_all(&sampling->runtime, sampling->terms->form, sampling->rows, root,
								   sampling->terms->limits, sampling->team);
	bool gave_up = findings->gave_up;

	for (size_t i = 0; i < findings->nslots && !gave_up; i++)
		if (findings->slots[i] != 0)
			engine_refute(sampling->engine,
						  &(FieldWord){layout_fields_of(layout, findings->slots[i])});
	runtime_free(&sampling->runtime, findings);
	runtime_free(&sampling->runtime, root);
	return !gave_up;
}

/* To judge by some of it, does the engine now refute most of the answer that it last found? */
static bool
answer_is_outdated(Engine *engine, int nfields)
{
	size_t stride = count_answer(engine) / JUDGED_CANDIDATES + 1;
	size_t next = 0;
	int lead = 0;

	for (int rhs = 0; rhs <= nfields; rhs++)
	{
		const SetList *list = engine_left_sides(engine, rhs);

		for (; next < list->count; next += stride)
		{
			FieldWord unrefuted = (FieldWord) 1 << rhs;

			engine_keep_unrefuted(engine, set_list_at(list, next), &unrefuted);
			lead += unrefuted == 0 ? 1 : -1;
		}
		next -= list->count;
	}
	return lead > 0;
}

/*
 * The engine is exact and has no rows.  The team, which may be NULL, must run sieve_help.  If this
 * returns true, the engine's next search gives the answer for all rows.  Otherwise the engine is of
 * no use.
 */
bool
sampled_search(Engine *engine, const EngineHost *host, const PackedRows *rows,
			   const SamplingTerms *terms, const Team *team)
{
	Sampling sampling = {engine, {.host = *host}, rows, terms, .team = team};
	int nfields = rows->layout.nfields;
	size_t many = terms->many_per_field * nfields;
	EngineStats stats;

	insert_sample(engine, &sampling.runtime, rows, terms->sample_rows, sampling.agreement);
	stats = engine_stats(engine);
	if ((size_t) stats.rows - stats.distinct_rows > terms->max_repeats)
		return false;

	for (int round = 0; round <= nfields && many < terms->max_candidates; round++)
	{
		if (engine_search(engine, many) == ENGINE_SETTLED)
			return sieve_answer(&sampling, SIZE_MAX);
		if (!sieve_answer(&sampling, 1))
			return false;
		if (!answer_is_outdated(engine, nfields))
			break;
	}
	return engine_search(engine, terms->max_candidates) == ENGINE_SETTLED &&
		   sieve_answer(&sampling, SIZE_MAX);
}
