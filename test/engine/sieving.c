/*
 * sieving.c
 *	  The sampled search on seeded random tables, with each form of its kernels and with teams.
 *
 * Small tables are checked against brute force, and long ones against a search of all their rows.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "engine/sampled_search.h"
#include "engine/shared_sieve.h"
#include "simulated_team.h"
#include "tests.h"

#define MAX_TEST_FIELDS 12

typedef struct Outcomes
{
	int right;
	int wrong;
	int given_up;
} Outcomes;

static int nhelped;
static int npolls;

/* A field is random, or follows two earlier ones, or is constant; and it may have exceptions. */
static void
fill_field(Table *table, int field)
{
	int spread = below(6) == 0 ? 1 : 2 + below(below(2) ? 6 : table->nrows);
	int exceptions = below(2) ? 0 : 1 + below(4);
	bool follows = field > 0 && below(2);
	int a = below(field);
	int b = below(field);

	/* Wide codes differ in only some of their bytes. */
	uint32_t step = below(3) ? 1 : spread < 8 && below(4) == 0 ? 65536 : spread < 256 ? 256 : 1;
	uint32_t least = below(2);

	for (int row = 0; row < table->nrows; row++)
	{
		Code *codes = table_row(table, row);

		codes[field] =
			least + step * (follows ? (int) (codes[a] * 7 + codes[b]) % spread : below(spread));
		if (below(table->nrows) < exceptions)
			codes[field] = below(spread + 2);
	}
}

/* Some fields get more bytes than they need, so that rows are of all lengths. */
static PackedRows
pack(const Table *table, bool distinct_nulls)
{
	PackedRows rows = {.layout.distinct_nulls = distinct_nulls};
	Code *columns[MAX_TEST_FIELDS];
	Code least = below(8) == 0 ? 65536 : 0;

	for (int field = 0; field < table->nfields; field++)
	{
		Code greatest = least;

		columns[field] = malloc(table->nrows * sizeof(Code));
		for (int row = 0; row < table->nrows; row++)
		{
			columns[field][row] = table_row(table, row)[field];
			greatest = GREATER(greatest, columns[field][row]);
		}
		layout_add_field(&rows.layout, greatest);
	}
	rows.bytes = malloc(layout_size(&rows.layout, table->nrows));
	packed_rows_append(&rows, columns, table->nrows);
	for (int field = 0; field < table->nfields; field++)
		free(columns[field]);
	return rows;
}

static void
solve(Runtime *runtime, const Table *table, const EngineOptions *options, SetList *expected)
{
	Subject *whole;

	for (int rhs = 0; rhs <= table->nfields; rhs++)
		expected[rhs] = set_list_empty(1);
	if (table->nrows < 100)
	{
		oracle_solve(runtime, table, options, expected);
		return;
	}
	whole = subject_create(options);
	for (int row = 0; row < table->nrows; row++)
		engine_change(whole->engine, table_row(table, row), 1);
	engine_settle(whole->engine);
	for (int rhs = 0; rhs <= table->nfields; rhs++)
	{
		const SetList *list = engine_left_sides(whole->engine, rhs);

		for (size_t i = 0; i < list->count; i++)
			set_list_append(runtime, &expected[rhs], set_list_at(list, i));
	}
	subject_destroy(whole);
}

static bool
has_answer(Subject *subject, const Table *table)
{
	Runtime runtime = plain_runtime();
	SetList expected[MAX_TEST_FIELDS + 1];
	bool right = engine_search(subject->engine, SIZE_MAX) == ENGINE_SETTLED;

	solve(&runtime, table, &subject->options, expected);
	for (int rhs = 0; rhs <= table->nfields; rhs++)
	{
		const SetList *found = engine_left_sides(subject->engine, rhs);

		right &= found->count == expected[rhs].count;
		for (size_t i = 0; right && i < found->count; i++)
			right = found->sets[i] == expected[rhs].sets[i];
		set_list_free(&runtime, &expected[rhs]);
	}
	return right;
}

static bool
help_and_count(const EngineHost *host, const Team *team, void *board)
{
	bool has_helped = sieve_help(host, team, board);

	nhelped += has_helped;
	return has_helped;
}

static void
try_table(int nrows, KernelForm form, int nhelpers, Outcomes *outcomes)
{
	Table table = {1 + below(nrows < 100 ? 9 : MAX_TEST_FIELDS), nrows, NULL};
	uint32_t wanted = below(3);
	EngineOptions options = {table.nfields,
							 below(4) ? MAX_FIELDS : below(4),
							 SIZE_MAX,
							 .dependencies = wanted != 0,
							 .keys = wanted != 1,
							 .distinct_nulls = below(2)};
	SamplingTerms terms = {1 + below(nrows / 2), SIZE_MAX, SIZE_MAX,
						   {4096, UINT64_MAX},	 form,	   below(3)};
	SimulatedTeam *team =
		simulated_team_create(&(TeamRecipe){help_and_count, random_state, .nhelpers = nhelpers});
	Subject *subject = subject_create(&options);
	EngineHost host = subject_host(subject);
	PackedRows rows;

	if (below(8) == 0)
		terms.limits = (SieveLimits){1 + below(20), below(10 * nrows)};
	table.values = malloc((size_t) nrows * table.nfields * sizeof(Code));
	for (int field = 0; field < table.nfields; field++)
		fill_field(&table, field);
	rows = pack(&table, options.distinct_nulls);

	if (!sampled_search(subject->engine, &host, &rows, &terms,
						nhelpers > 0 ? simulated_team_leader(team) : NULL))
		outcomes->given_up++;
	else if (has_answer(subject, &table))
		outcomes->right++;
	else
		outcomes->wrong++;
	simulated_team_destroy(team);
	subject_destroy(subject);
	free(rows.bytes);
	free(table.values);
}

static bool
tables_are_right(KernelForm form, int nhelpers, int scale)
{
	Outcomes outcomes = {0};

	for (int table = 0; table < 500 * scale; table++)
		try_table(2 + below(table % 20 == 0 ? 9000 : 90), form, nhelpers, &outcomes);
	return outcomes.wrong == 0 && outcomes.given_up > 0 && outcomes.right > 4 * outcomes.given_up;
}

static void
count_poll(void *arg)
{
	npolls++;
}

/*
 * Every field follows one hidden value, except in a few rows, so that thousands of dependencies
 * hold on a sample and none on all rows.  Returns the work of finding that out, as a count of
 * polls.
 */
static int
polls_for_mistyped_rows(bool probes)
{
	Table table = {MAX_TEST_FIELDS, 100000, NULL};
	EngineOptions options = {table.nfields, MAX_FIELDS, SIZE_MAX, .dependencies = true};
	SamplingTerms terms = sampling_terms(table.nrows);
	Subject *subject = subject_create(&options);
	EngineHost host = subject_host(subject);
	PackedRows rows;
	bool right;

	random_state = 1;
	table.values = malloc((size_t) table.nrows * table.nfields * sizeof(Code));
	for (int row = 0; row < table.nrows; row++)
		for (int field = 0; field < table.nfields; field++)
			table_row(&table, row)[field] =
				row < 1000 ? 1 + (Code) below(12) : table_row(&table, row % 1000)[field];
	for (int field = 0; field < table.nfields; field++)
		table_row(&table, 1000 + 7001 * field)[field] = 20;
	rows = pack(&table, false);

	terms.max_repeats = SIZE_MAX;
	terms.many_per_field = probes ? 16 : terms.max_candidates;
	host.poll = count_poll;
	npolls = 0;
	right = sampled_search(subject->engine, &host, &rows, &terms, NULL) &&
			engine_search(subject->engine, 0) == ENGINE_SETTLED &&
			engine_stats(subject->engine).dependencies == 0;
	subject_destroy(subject);
	free(rows.bytes);
	free(table.values);
	return right ? npolls : -1;
}

static void
check_mistyped_rows(void)
{
	int probing = polls_for_mistyped_rows(true);
	int plain = polls_for_mistyped_rows(false);

	report(probing > 0 && 2 * plain > 3 * probing,
		   "sieving: a few candidates find the mistyped rows, and spare the sieve the others");
}

void
run_sieving(uint64_t seed, int scale)
{
	static const char *const names[] = {"portable", "AVX2", "AVX-512"};

	random_state = seed;
	for (KernelForm form = KERNELS_PORTABLE; form <= KERNELS_AVX512; form++)
	{
		bool is_missing = form > kernel_form_fastest();
		char name[100];

		snprintf(name, sizeof(name), "sieving: the %s kernels give the exact answer%s", names[form],
				 is_missing ? " # SKIP this processor lacks them" : "");
		report(is_missing || tables_are_right(form, 0, scale), name);
	}
	report(tables_are_right(kernel_form_fastest(), 3, scale) && nhelped > 0,
		   "sieving: so does a team");
	check_mistyped_rows();
}
