/*
 * properties.c
 *	  Seeded random streams of changes, against brute force.
 */
#include <inttypes.h>
#include <stdio.h>

#include "engine/shared_search.h"
#include "simulated_team.h"
#include "tests.h"

typedef struct Family
{
	const char *name;
	int nstreams;
	int min_fields;
	int max_fields;
	int max_varying; /* the other fields are constant, which keeps brute force affordable */
	int max_rows;
	int max_lhs; /* 0 for sometimes none */
	int nbatches;
	int max_error_percent; /* 0 for exact dependencies */
	bool has_twins;		   /* and mostly a limit on the answer, which twins let a search foresee */
} Family;

static const Family families[] = {
	{"tiny tables", 600, 1, 4, 4, 6, 0, 40, 0, false},
	{"narrow tables", 400, 4, 9, 9, 40, 0, 40, 0, false},
	{"long tables", 12, 5, 8, 8, 400, 0, 30, 0, false},
	{"around 64 fields", 40, 62, 66, 8, 25, 0, 20, 0, false},
	{"two and three words", 30, 100, 190, 8, 25, 0, 20, 0, false},
	{"past 64 fields, all varying", 12, 65, 80, 80, 12, 2, 12, 0, false},
	{"1,600 fields", 3, MAX_FIELDS, MAX_FIELDS, 6, 12, 0, 8, 0, false},
	{"twins, under a limit", 400, 4, 9, 9, 16, 0, 30, 0, true},
	{"max_error: tiny tables", 200, 1, 4, 4, 8, 0, 40, 100, false},
	{"max_error: narrow tables", 15, 4, 6, 6, 40, 0, 40, 30, false},
	{"max_error: two words", 3, 62, 70, 4, 20, 0, 20, 30, false},
};

static const Family shared_families[] = {
	{"shared: narrow tables", 300, 3, 9, 9, 40, 0, 4, 0, false},
	{"shared: deep searches", 40, 10, 12, 12, 100, 0, 3, 0, false},
	{"shared: two and three words", 20, 62, 190, 8, 25, 0, 3, 0, false},
	{"shared: twins, under a limit", 200, 4, 9, 9, 16, 0, 3, 0, true},
};

typedef enum FieldKind
{
	FIELD_CONSTANT,
	FIELD_RANDOM,
	FIELD_DERIVED, /* from two earlier fields, but for rare errors */
	FIELD_TWIN,	   /* an earlier field under other names, but for rare errors */
	FIELD_CLOCK	   /* rises with time, so old values never return */
} FieldKind;

typedef struct FieldRecipe
{
	FieldKind kind;
	int spread;
	int null_percent;
	int sources[2];
} FieldRecipe;

typedef struct Generator
{
	uint64_t state;
	int nfields;
	int clock;
	FieldRecipe recipes[MAX_FIELDS];
} Generator;

/* Uniform from low to high inclusive, by SplitMix64. */
static int
between(Generator *generator, int low, int high)
{
	uint64_t bits = generator->state += UINT64_C(0x9E3779B97F4A7C15);

	bits = (bits ^ (bits >> 30)) * UINT64_C(0xBF58476D1CE4E5B9);
	bits = (bits ^ (bits >> 27)) * UINT64_C(0x94D049BB133111EB);
	return low + (int) ((bits >> 33) % (uint64_t) (high - low + 1));
}

static bool
chance(Generator *generator, int percent)
{
	return between(generator, 0, 99) < percent;
}

static void
generator_init(Generator *generator, uint64_t seed, const Family *family)
{
	int varying[MAX_FIELDS];
	int nvarying = 0;
	int spread;

	*generator = (Generator){.state = seed};
	generator->nfields = between(generator, family->min_fields, family->max_fields);
	spread = between(generator, 2, 4 + family->max_rows / 20);
	for (int field = 0; field < generator->nfields; field++)
	{
		FieldRecipe *recipe = &generator->recipes[field];

		if (between(generator, 1, generator->nfields - field) > family->max_varying - nvarying)
			continue;
		recipe->kind = chance(generator, 10) ? FIELD_CLOCK : FIELD_RANDOM;
		recipe->spread = between(generator, 1, spread);
		recipe->null_percent = chance(generator, 30) ? between(generator, 1, 40) : 0;
		if (nvarying > 0 && chance(generator, 35))
		{
			recipe->kind = FIELD_DERIVED;
			recipe->sources[0] = varying[between(generator, 0, nvarying - 1)];
			recipe->sources[1] = varying[between(generator, 0, nvarying - 1)];
		}
		if (recipe->kind == FIELD_DERIVED && family->has_twins)
			recipe->kind = FIELD_TWIN;
		varying[nvarying++] = field;
	}
}

static void
insert_random_row(Generator *generator, Subject *subject)
{
	Code values[MAX_FIELDS];

	generator->clock++;
	for (int field = 0; field < generator->nfields; field++)
	{
		const FieldRecipe *recipe = &generator->recipes[field];
		Code value = 0;

		if (recipe->kind == FIELD_CLOCK)
			value = generator->clock / recipe->spread % (MAX_VALUE - 1);
		else if (recipe->kind == FIELD_DERIVED && !chance(generator, 2))
			value = (values[recipe->sources[0]] + values[recipe->sources[1]]) % recipe->spread;
		else if (recipe->kind != FIELD_CONSTANT)
			value = between(generator, 0, recipe->spread);
		values[field] = chance(generator, recipe->null_percent) ? NULL_CODE : value + 1;
		if (recipe->kind == FIELD_TWIN && !chance(generator, 2))
		{
			value = values[recipe->sources[0]];
			values[field] = value == NULL_CODE ? NULL_CODE : MAX_VALUE - value;
		}
	}

	/* Now and then a delete overtakes its insert, with or without a tidying in between. */
	if (chance(generator, 5))
	{
		subject_tell(subject, values, -1);
		subject_tidy(subject);
		subject_tell(subject, values, 1);
	}
	subject_insert(subject, values);
	if (chance(generator, 4))
		subject_insert(subject, values);
}

static EngineOptions
random_options(Generator *generator, const Family *family)
{
	EngineOptions options = {.nfields = generator->nfields, .max_lhs = family->max_lhs};
	int wanted = between(generator, 0, 5);

	if (family->max_lhs == 0)
		options.max_lhs = chance(generator, 30) ? between(generator, 0, 3) : options.nfields;
	options.max_results = chance(generator, 10) ? (size_t) between(generator, 1, 30) : SIZE_MAX;
	if (family->has_twins && chance(generator, 80))
		options.max_results = between(generator, 1, options.nfields * options.nfields);
	options.dependencies = wanted != 0;
	options.keys = wanted != 1;
	options.distinct_nulls = chance(generator, 40);
	options.portable = chance(generator, 50);
	options.strategy = between(generator, STRATEGY_CHEAPEST, STRATEGY_SEARCH);
	if (family->max_error_percent > 0)
		options.max_error = between(generator, 1, family->max_error_percent) / 100.0;
	return options;
}

/* Replaces a field by an empty one, by way of a table without it and with the rest reversed. */
static void
reshape(Generator *generator, Subject *subject)
{
	int nfields = generator->nfields;
	int dropped = between(generator, 0, nfields - 1);
	int there[MAX_FIELDS];
	int back[MAX_FIELDS];
	int count = 0;

	for (int field = nfields - 1; field >= 0; field--)
	{
		back[field] = field == dropped ? -1 : count;
		if (field != dropped)
			there[count++] = field;
	}
	subject_set_fields(subject, count, there);
	subject_set_fields(subject, nfields, back);
}

/* Changes the table, mostly by a little, keeping it near "size" rows. */
static void
apply_random_batch(Generator *generator, Subject *subject, int size, bool window)
{
	int count = chance(generator, 25) ? between(generator, 1, size) : between(generator, 1, 2);
	int delete_percent = chance(generator, 10) ? 90 : 20;

	for (int i = 0; i < count; i++)
	{
		int nrows = subject->table.nrows;

		if (nrows >= size || (nrows > 0 && chance(generator, delete_percent)))
			subject_delete(subject, window ? 0 : between(generator, 0, nrows - 1));
		if (nrows < size ? delete_percent < 50 : chance(generator, 80))
			insert_random_row(generator, subject);
		if (chance(generator, 20))
			subject_tidy(subject);
		if (i == 0 && chance(generator, 2))
			reshape(generator, subject);
	}
}

static bool
stream_is_right(const Family *family, uint64_t seed)
{
	Generator generator;
	EngineOptions options;
	Subject *subject;
	bool right = true;
	bool window;
	int size;

	generator_init(&generator, seed, family);
	options = random_options(&generator, family);
	subject = subject_create(&options);
	size = between(&generator, 1 + family->max_rows / 2, family->max_rows);
	window = chance(&generator, 50);
	for (int i = chance(&generator, 50) ? size : 0; i > 0; i--)
		insert_random_row(&generator, subject);

	for (int batch = 0; batch < family->nbatches && right; batch++)
	{
		right = subject_is_right(subject) &&
				(batch % 8 != 4 || options.max_error > 0 || subject_is_right_grouped(subject));
		if (!right)
			printf("# stream %" PRIu64 ", batch %d\n", seed, batch);
		apply_random_batch(&generator, subject, size, window);
	}
	subject_destroy(subject);
	return right;
}

static bool
equals_fresh_engine(Subject *subject)
{
	Subject *fresh = subject_create(&subject->options);
	bool same;

	for (int row = 0; row < subject->table.nrows; row++)
		subject_tell(fresh, table_row(&subject->table, row), 1);
	same = subjects_agree(subject, fresh);
	subject_destroy(fresh);
	return same;
}

/*
 * A window large enough for the engine to choose edges by itself, and to try its youngest rows
 * first for a witness.  It is settled after every row.
 */
static void
check_long_window(uint64_t seed, bool distinct_nulls)
{
	const Family family = {.min_fields = 10, .max_fields = 10, .max_varying = 10, .max_rows = 500};
	const int size = 2400;
	EngineOptions options = {
		10, 10, SIZE_MAX, .dependencies = true, .keys = true, .distinct_nulls = distinct_nulls};
	Subject *subject = subject_create(&options);
	Generator generator;
	size_t peaks[2] = {0, 0};
	bool right = true;

	generator_init(&generator, seed, &family);
	for (int step = 0; step < 10 * size && right; step++)
	{
		insert_random_row(&generator, subject);
		while (subject->table.nrows > size)
			subject_delete(subject, 0);
		subject_tidy(subject);
		right = step % 250 == 0 ? equals_fresh_engine(subject)
								: engine_settle(subject->engine) == ENGINE_SETTLED;
		peaks[step / (5 * size)] = GREATER(peaks[step / (5 * size)], subject->bytes);
	}
	report(right, "a long window equals a fresh search");
	report(peaks[1] < peaks[0] * 3 / 2, "its memory does not grow as it turns over");
	report(engine_stats(subject->engine).searches < 100, "it seldom searches from scratch");
	subject_destroy(subject);
}

/*
 * Batches of hundreds of rows, so that a join's parts are large, get copied and need further
 * passes.  Now and then a field begins to follow another recipe, and the oldest rows go.
 */
static bool
load_is_right(uint64_t seed, Strategy strategy, uint64_t *searches)
{
	const Family narrow = {.min_fields = 4, .max_fields = 11, .max_varying = 11, .max_rows = 3000};
	const Family wide = {.min_fields = 17, .max_fields = 70, .max_varying = 7, .max_rows = 3000};
	const Family *family = seed % 4 == 0 ? &wide : &narrow;
	Generator generator;
	EngineOptions options;
	Subject *subject;
	bool right = true;

	generator_init(&generator, seed, family);
	options = random_options(&generator, family);
	options.max_results = SIZE_MAX;
	options.strategy = strategy;
	subject = subject_create(&options);

	/* Rows that are searched in no time make the next join seem too costly, so it gives up. */
	for (Code row[MAX_FIELDS] = {0}; seed % 3 == 0 && row[0] < 300; row[0]++)
		subject_insert(subject, row);
	engine_settle(subject->engine);
	for (int batch = 0; batch < 6 && right; batch++)
	{
		if (chance(&generator, 40))
			generator.recipes[between(&generator, 0, generator.nfields - 1)] =
				(FieldRecipe){FIELD_RANDOM, between(&generator, 2, 50), 5, {0, 0}};
		for (int i = between(&generator, 1, 250 * (batch + 1)); i > 0; i--)
			insert_random_row(&generator, subject);
		for (int i = chance(&generator, 30) ? LESSER(100, subject->table.nrows) : 0; i > 0; i--)
			subject_delete(subject, 0);
		right = equals_fresh_engine(subject);
		if (!right)
			printf("# load %" PRIu64 ", batch %d\n", seed, batch);
	}
	*searches += engine_stats(subject->engine).searches;
	subject_destroy(subject);
	return right;
}

static void
check_loads(uint64_t seed, int scale)
{
	int nloads = 30 * scale;
	uint64_t searches[2] = {0, 0};
	bool right = true;

	for (int i = 0; i < nloads && right; i++)
		right = load_is_right(seed + i, STRATEGY_JOIN, &searches[0]) &&
				load_is_right(seed + i, STRATEGY_CHEAPEST, &searches[1]);
	report(right, "large batches equal a fresh search, whether joined or by the cheapest route");
	report(searches[0] == (uint64_t) nloads, "a join needs no search");
}

/* Does every dependency that has stopped holding get two rows that break it? */
static bool
losses_have_witnesses(Subject *subject, const SetList *before, int rhs, int *nbroken)
{
	const SetList *now = engine_left_sides(subject->engine, rhs);
	bool right = true;

	for (size_t i = 0; i < before->count; i++)
	{
		const FieldWord *lhs = set_list_at(before, i);
		int64_t witness = engine_find_witness(subject->engine, lhs, rhs);
		bool holds = false;

		for (size_t j = 0; j < now->count; j++)
			holds |= set_is_subset(now->words, set_list_at(now, j), lhs);
		right &= holds == (witness == NO_WITNESS);
		if (witness == NO_WITNESS)
			continue;
		for (int field = 0; field < subject->table.nfields; field++)
			if (set_has(lhs, field) || field == rhs)
				right &=
					(engine_witness_row(subject->engine, witness, false)[field] ==
					 engine_witness_row(subject->engine, witness, true)[field]) == (field != rhs);
		++*nbroken;
	}
	return right;
}

/*
 * A window so long that some bounds are far enough from the limit to be only widened, and others
 * come from a part of the rows.  The data drifts, so that bounds keep crossing the limit.
 */
static void
check_long_approximate_window(uint64_t seed)
{
	const Family family = {.min_fields = 6, .max_fields = 6, .max_varying = 6, .max_rows = 300};
	const int size = 2500;
	const int rhs = 5;
	EngineOptions options = {6, 6, SIZE_MAX, .dependencies = true, .keys = true, .max_error = 0.02};
	Subject *subject = subject_create(&options);
	Runtime runtime = plain_runtime();
	Generator generator;
	SetList before = set_list_empty(1);
	int nbatches = 0;
	int nbroken = 0;
	bool right = true;

	generator_init(&generator, seed, &family);
	for (int step = 0; step < 4 * size && right; nbatches++)
	{
		for (int count = between(&generator, 1, nbatches % 3 == 0 ? 90 : 4); count > 0;
			 count--, step++)
		{
			generator.recipes[rhs] =
				(FieldRecipe){step / size % 2 ? FIELD_RANDOM : FIELD_DERIVED, 40, 0, {0, 1}};
			insert_random_row(&generator, subject);
			while (subject->table.nrows > size)
				subject_delete(subject, 0);
		}
		subject_tidy(subject);
		right = nbatches % 4 == 0 ? equals_fresh_engine(subject)
								  : engine_settle(subject->engine) == ENGINE_SETTLED;
		right &= losses_have_witnesses(subject, &before, rhs, &nbroken);
		before.count = 0;
		for (size_t i = 0; i < engine_left_sides(subject->engine, rhs)->count; i++)
			set_list_append(&runtime, &before,
							set_list_at(engine_left_sides(subject->engine, rhs), i));
	}
	report(right && nbroken > 0,
		   "max_error: a long window equals a fresh search, and losses have witnesses");
	report(engine_stats(subject->engine).searches < (uint64_t) nbatches / 4,
		   "max_error: it seldom searches a right side from nothing");
	set_list_free(&runtime, &before);
	subject_destroy(subject);
}

/* A table with far too many dependencies to list must still give the host its say. */
static void
check_cancellation(uint64_t seed)
{
	EngineOptions options = {120, 120, SIZE_MAX, .dependencies = true};
	Subject *subject = subject_create(&options);
	Generator generator = {.state = seed, .nfields = options.nfields};

	for (int field = 0; field < options.nfields; field++)
		generator.recipes[field] = (FieldRecipe){.kind = FIELD_RANDOM, .spread = 3};
	for (int row = 0; row < 300; row++)
		insert_random_row(&generator, subject);
	subject->polls_left = 20;
	if (setjmp(subject->cancelled) == 0)
		engine_settle(subject->engine);
	report(subject->polls_left == 0, "a hopeless search can be cancelled");
	subject_destroy(subject);
}

/*
 * Searches that are shared out, from scratch and again after more rows have come.  The batches
 * after those are absorbed without a search, which is right only if the helpers' witnesses were
 * kept.
 */
static bool
shared_search_is_right(const Family *family, uint64_t seed)
{
	Generator generator;
	EngineOptions options;
	TeamRecipe recipe = {.help = search_help, .seed = seed};
	SimulatedTeam *team;
	Subject *subject;
	bool right = true;

	generator_init(&generator, seed, family);
	options = random_options(&generator, family);
	options.strategy = chance(&generator, 50) ? STRATEGY_SEARCH : STRATEGY_SCAN;
	recipe.nhelpers = chance(&generator, 3) ? MAX_HELPERS : between(&generator, 0, 4);
	recipe.patience = chance(&generator, 70) ? 0 : between(&generator, 1, 100 * family->max_rows);
	recipe.room = chance(&generator, 15) ? between(&generator, 1, 60) : 0;
	team = simulated_team_create(&recipe);
	subject = subject_create(&options);
	engine_set_team(subject->engine, simulated_team_leader(team));

	for (int batch = 0; batch < family->nbatches && right; batch++)
	{
		if (batch < 2)
			for (int i = 0; i < family->max_rows / 2; i++)
				insert_random_row(&generator, subject);
		else
			apply_random_batch(&generator, subject, family->max_rows, false);
		right = subject_is_right(subject);
		if (!right)
			printf("# shared search %" PRIu64 ", batch %d\n", seed, batch);
	}
	subject_destroy(subject);
	simulated_team_destroy(team);
	return right;
}

static void
check_shared_searches(uint64_t seed, int scale)
{
	for (size_t i = 0; i < sizeof(shared_families) / sizeof(shared_families[0]); i++)
	{
		const Family *family = &shared_families[i];
		long parcels = team_counts.helpers_parcels;
		bool right = true;

		for (int stream = 0; stream < family->nstreams * scale && right; stream++)
			right = shared_search_is_right(family, (seed << 32) + (i << 24) + stream);
		report(right && team_counts.helpers_parcels > parcels, family->name);
	}
	report(team_counts.refusals > 0, "shared: some teams ran out of memory on the way");
}

void
run_properties(uint64_t seed, int scale)
{
	for (size_t i = 0; i < sizeof(families) / sizeof(families[0]); i++)
	{
		bool right = true;

		for (int stream = 0; stream < families[i].nstreams * scale && right; stream++)
			right = stream_is_right(&families[i], (seed << 32) + (i << 24) + stream);
		report(right, families[i].name);
	}
	for (int i = 0; i < 2 * scale; i++)
	{
		check_long_window((seed << 32) + i, i % 2 == 1);
		check_long_approximate_window((seed << 32) + i);
	}
	check_loads(seed, scale);
	check_shared_searches(seed, scale);
	check_cancellation(seed);
}
