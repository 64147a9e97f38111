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
 */
#include "sampled_search.h"

#include <math.h>

#include "shared_sieve.h"

#define MAX_SETS 131072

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

		/* So many show that rows have three copies, which the engine would hold as one. */
		.max_repeats = (size_t) (sample_size(nrows) * sample_size(nrows) / GREATER(nrows, 1)),

		/* Past these, the two searches or the sieve would cost as much as a search of all rows. */
		.max_candidates = nrows / 16,
		.limits = {LESSER(2 * (size_t) nrows, MAX_SETS), (uint64_t) nrows * 512},
		.form = mask_form_fastest(),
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

static SieveNode *
plan_answer(Engine *engine, Runtime *runtime, const RowLayout *layout, const double *agreement)
{
	EngineStats stats = engine_stats(engine);
	SieveCandidate *candidates =
		runtime_resize(runtime, NULL, stats.dependencies + stats.keys, sizeof(SieveCandidate));
	size_t count = 0;
	SieveNode *root;

	for (int rhs = 0; rhs <= layout->nfields; rhs++)
	{
		const SetList *list = engine_left_sides(engine, rhs);

		for (size_t i = 0; i < list->count; i++)
			candidates[count++] = (SieveCandidate){*set_list_at(list, i), (FieldWord) 1 << rhs};
	}
	root = sieve_plan(runtime, layout, agreement, candidates, count);
	runtime_free(runtime, candidates);
	return root;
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
	Runtime runtime = {.host = *host};
	double agreement[MAX_PACKED_BYTES];
	EngineStats stats;
	Findings *findings;
	SieveNode *root;
	bool gave_up;

	insert_sample(engine, &runtime, rows, terms->sample_rows, agreement);
	stats = engine_stats(engine);
	if ((size_t) stats.rows - stats.distinct_rows > terms->max_repeats ||
		engine_search(engine, terms->max_candidates) != ENGINE_SETTLED)
		return false;

	root = plan_answer(engine, &runtime, &rows->layout, agreement);
	findings = sieve_all(&runtime, terms->form, rows, root, terms->limits, team);
	gave_up = findings->gave_up;
	for (size_t i = 0; i < findings->nslots && !gave_up; i++)
		if (findings->slots[i] != 0)
			engine_refute(engine,
						  &(FieldWord){layout_fields_of(&rows->layout, findings->slots[i])});
	runtime_free(&runtime, findings);
	runtime_free(&runtime, root);
	return !gave_up;
}
