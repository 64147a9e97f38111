/*
 * approximations.c
 *	  The approximate search on seeded random tables, against brute force.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "engine/shared_approximate.h"
#include "simulated_team.h"
#include "tests.h"

#define MAX_VARYING 8
#define MAX_SPREAD 40
#define NOT_FOUND (-1)

typedef struct Family
{
	const char *name;
	int ntables;
	int nfields;
	int max_varying; /* the other fields are constant */
	int max_rows;
	int max_permille; /* of the rows that may be removed */
} Family;

/* The long tables have more rows than a first trial reads. */
static const Family families[] = {
	{"approximate: tiny tables", 1500, 4, 4, 8, 1000},
	{"approximate: narrow tables", 200, 8, 8, 60, 300},
	{"approximate: long tables", 24, 5, 5, 4000, 15},
	{"approximate: three words", 30, 140, 6, 40, 200},
};

/* Left sides are masks over the varying fields, and right sides their places among them. */
typedef struct Trial
{
	ApproximateSearch search;
	Columns columns;
	int nvarying;
	int varying[MAX_VARYING + 1]; /* the last is the row's identity */
	int found[MAX_VARYING + 1][1 << MAX_VARYING];
	bool strange; /* was something found twice, or with a constant on the left? */
} Trial;

static int ncopies;

/* Random, or derived from two earlier fields but for rare errors. */
static void
fill_field(Trial *trial, int place)
{
	Code *const *codes = trial->columns.codes;
	const Code *a = codes[trial->varying[below(place + 1)]];
	const Code *b = codes[trial->varying[below(place + 1)]];
	int spread = 1 + below(below(2) ? 4 : MAX_SPREAD);
	int noise = place == 0 || below(2) ? 1000 : below(30);
	bool has_nulls = below(3) == 0;

	for (RowId row = 0; row < trial->columns.nrows; row++)
		codes[trial->varying[place]][row] =
			!has_nulls +
			(below(1000) < noise ? (Code) below(spread) : (a[row] * 7 + b[row]) % spread);
}

static void
fill_table(Trial *trial, const Family *family)
{
	Columns *columns = &trial->columns;
	int stride = family->nfields / family->max_varying;

	*columns = (Columns){family->nfields, below(family->max_rows + 1),
						 calloc(family->nfields, sizeof(Code *)), .ncodes = MAX_SPREAD + 1};
	for (int field = 0; field < columns->nfields; field++)
	{
		columns->codes[field] = calloc(columns->nrows + 1, sizeof(Code));
		for (RowId row = 0; row < columns->nrows; row++)
			columns->codes[field][row] = 1;
	}
	trial->nvarying = 1 + below(family->max_varying);
	for (int place = 0; place < trial->nvarying; place++)
	{
		trial->varying[place] = place * stride + below(stride);
		fill_field(trial, place);
	}
	trial->varying[trial->nvarying] = columns->nfields;
}

static bool
note_found(void *arg, const FieldWord *lhs, int rhs, size_t removals)
{
	Trial *trial = arg;
	int size = set_size(SET_WORDS(trial->columns.nfields), lhs);
	int place = 0;
	int mask = 0;

	for (int i = 0; i < trial->nvarying; i++)
		mask |= set_has(lhs, trial->varying[i]) << i;
	while (place <= trial->nvarying && trial->varying[place] != rhs)
		place++;
	if (place > trial->nvarying)
		trial->strange |= size > 0 || removals > 0;
	else
	{
		trial->strange |=
			size != __builtin_popcount(mask) || trial->found[place][mask] != NOT_FOUND;
		trial->found[place][mask] = (int) removals;
	}
	return true;
}

static void
start_over(void *arg)
{
	Trial *trial = arg;

	memset(trial->found, NOT_FOUND, sizeof(trial->found));
}

/* A long table has smaller refuters than columns.  Refusing them puts off some right sides. */
static bool
has_room(void *arg, size_t bytes)
{
	const Columns *columns = &((Trial *) arg)->columns;

	if (columns->nrows < 1000 || bytes < sizeof(Code) * columns->nrows * columns->nfields)
		return below(4) > 0;
	ncopies++;
	return true;
}

static int
compare_words(const void *a, const void *b)
{
	return (*(const uint64_t *) a > *(const uint64_t *) b) -
		   (*(const uint64_t *) a < *(const uint64_t *) b);
}

/* Sorts the rows by left and right side, and keeps the longest run of each group. */
static int
count_removals(const Trial *trial, int mask, int rhs)
{
	const Columns *columns = &trial->columns;
	bool distinct = trial->search.distinct_nulls;
	uint64_t *rows = calloc(columns->nrows + 1, sizeof(uint64_t));
	int removals = 0;
	int count = 0;

	for (RowId row = 0; row < columns->nrows; row++)
	{
		Code right = rhs < trial->nvarying ? columns->codes[trial->varying[rhs]][row] : NULL_CODE;
		uint64_t left = 0;
		bool alone = false;

		for (int i = 0; i < trial->nvarying; i++)
		{
			Code code = mask >> i & 1 ? columns->codes[trial->varying[i]][row] : 1;

			left = left << 6 | code;
			alone |= distinct && code == NULL_CODE;
		}
		if (right == NULL_CODE && (distinct || rhs == trial->nvarying))
			right = MAX_SPREAD + 1 + row;
		if (!alone)
			rows[count++] = left << 16 | right;
	}
	qsort(rows, count, sizeof(uint64_t), compare_words);
	for (int start = 0, end = 0; start < count; start = end)
	{
		int most = 0;

		for (int run = 0; end < count && rows[end] >> 16 == rows[start] >> 16; end++)
		{
			run = end > start && rows[end] == rows[end - 1] ? run + 1 : 1;
			most = GREATER(most, run);
		}
		removals += end - start - most;
	}
	free(rows);
	return removals;
}

static bool
right_side_is_right(const Trial *trial, int rhs)
{
	bool holds[1 << MAX_VARYING] = {0};

	for (int mask = 0; mask < 1 << trial->nvarying; mask++)
	{
		bool wanted = !(mask >> rhs & 1) && __builtin_popcount(mask) <= trial->search.max_lhs;
		int removals;

		for (int i = 0; i < trial->nvarying; i++)
			holds[mask] |= (mask >> i & 1) && holds[mask & ~(1 << i)];
		removals = wanted && !holds[mask] ? count_removals(trial, mask, rhs) : NOT_FOUND;
		if (removals > (int) trial->search.max_removals)
			removals = NOT_FOUND;
		holds[mask] |= removals != NOT_FOUND;
		if (trial->found[rhs][mask] != removals)
			return false;
	}
	return true;
}

static void
search_with_team(Runtime *runtime, const ApproximateSearch *search)
{
	TeamRecipe recipe = {.help = approximate_help, .seed = random_state};
	SimulatedTeam *team;

	recipe.nhelpers = below(4);
	recipe.patience = below(2) ? 0 : below(2000);
	recipe.room = below(4) > 0 ? 0 : below(20);
	team = simulated_team_create(&recipe);
	search_approximately_with(runtime, search, simulated_team_leader(team));
	simulated_team_destroy(team);
}

static bool
table_is_right(const Family *family)
{
	Trial trial = {0};
	Runtime runtime = plain_runtime();
	bool right = true;

	fill_table(&trial, family);
	start_over(&trial);
	trial.search = (ApproximateSearch){&trial.columns, .found = note_found,
									   .start_over = start_over, .arg = &trial};
	trial.search.has_room = below(2) ? has_room : NULL;
	trial.search.distinct_nulls = below(2);
	trial.search.max_lhs = below(2) ? MAX_FIELDS : below(4);
	trial.search.max_removals =
		removals_within(below(family->max_permille + 1) / 1000.0, trial.columns.nrows);
	for (int rhs = 0; rhs <= family->nfields; rhs++)
		set_add(trial.search.right_sides, rhs);
	if (below(4) > 0)
		search_approximately(&runtime, &trial.search);
	else
		search_with_team(&runtime, &trial.search);

	for (int rhs = 0; rhs <= trial.nvarying; rhs++)
		right &= right_side_is_right(&trial, rhs);
	for (int field = 0; field < family->nfields; field++)
		free(trial.columns.codes[field]);
	free(trial.columns.codes);
	return right && !trial.strange;
}

void
run_approximations(uint64_t seed, int scale)
{
	TeamCounts before = team_counts;

	/* 0.29 * 100 is just under 29. */
	report(removals_within(0.29, 100) == 29 && removals_within(0.289, 100) == 28 &&
			   removals_within(1, 7) == 7 && removals_within(0.5, 0) == 0,
		   "approximate: an error that equals the limit is within it");

	for (size_t i = 0; i < sizeof(families) / sizeof(Family); i++)
	{
		int table = 0;

		random_state = seed * 1000 + i;
		while (table < families[i].ntables * scale && table_is_right(&families[i]))
			table++;
		if (table < families[i].ntables * scale)
			printf("# table %d of seed %" PRIu64 " differs\n", table, seed);
		report(table == families[i].ntables * scale, families[i].name);
	}
	report(ncopies > 0, "approximate: some searches read a reordered copy of the columns");
	report(team_counts.helpers_parcels > before.helpers_parcels &&
			   team_counts.refusals > before.refusals,
		   "approximate: helpers found some of that, and some teams ran out of memory");
}
