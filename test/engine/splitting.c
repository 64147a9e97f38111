/*
 * splitting.c
 *	  Splitting clusters and pairing their rows on seeded random columns, against brute force.
 */
#include <stdlib.h>
#include <string.h>

#include "engine/pair_table.h"
#include "tests.h"

#define NCODES 40

/* Enough for one cluster that is split in several pieces, with polls between them. */
#define MANY_ROWS 150000

/* How many rows have each pair of codes; 0 for a pair that equals nothing. */
typedef size_t PairCounts[NCODES][NCODES];

/* Are the clusters exactly the groups of two or more rows, each in the order of its rows? */
static bool
are_the_groups(const Clusters *clusters, Code *const *codes, PairCounts counts)
{
	PairCounts left;

	memcpy(left, counts, sizeof(left));
	for (size_t cluster = 0, start = 0; cluster < clusters->count;
		 start = clusters->ends[cluster++])
	{
		const RowId *rows = clusters->rows + start;
		size_t size = clusters->ends[cluster] - start;
		Code a = codes[0][rows[0]];
		Code b = codes[1][rows[0]];

		if (size < 2 || size != left[a][b])
			return false;
		left[a][b] = 0;
		for (size_t i = 1; i < size; i++)
			if (rows[i] <= rows[i - 1] || codes[0][rows[i]] != a || codes[1][rows[i]] != b)
				return false;
	}
	for (int i = 0; i < NCODES * NCODES; i++)
		if (left[i / NCODES][i % NCODES] > 1)
			return false;
	return true;
}

static bool
splits_right(RowId nrows)
{
	Code *codes[] = {calloc(nrows + 1, sizeof(Code)), calloc(nrows + 1, sizeof(Code))};
	Code *gathered = calloc(nrows + 1, sizeof(Code));
	uint32_t spreads[] = {1 + below(nrows == MANY_ROWS ? 2 : NCODES), 1 + below(NCODES)};
	Columns columns = {2, nrows, codes, .ncodes = NCODES};
	bool distinct_nulls = below(2);
	Runtime runtime = plain_runtime();
	Clusters levels[3] = {0}; /* by no field, by the first, and by both */
	PairCounts counts = {0};
	Splitter splitter;
	size_t repeats = 0;
	size_t limit = below(nrows + 1);
	bool right;

	for (RowId row = 0; row < nrows; row++)
	{
		Code a = codes[0][row] = below(spreads[0]);
		Code b = codes[1][row] = below(spreads[1]);

		if (!distinct_nulls || (a != NULL_CODE && b != NULL_CODE))
			repeats += counts[a][b]++ > 0;
	}

	splitter_init(&splitter, &runtime, &columns, distinct_nulls);
	clusters_of_all(&splitter, &levels[0]);
	clusters_split(&splitter, &levels[0], ALL_ROWS, 0, &levels[1]);
	right = clusters_count_repeats(&splitter, &levels[1], 1, limit) == LESSER(repeats, limit + 1);

	clusters_split(&splitter, &levels[1], ALL_ROWS, 1, &levels[2]);
	right &= are_the_groups(&levels[2], codes, counts);

	clusters_free(&splitter, &levels[2]);
	for (size_t i = 0; i < levels[1].nrows; i++)
		gathered[i] = codes[1][levels[1].rows[i]];
	clusters_split_gathered(&splitter, &levels[1], gathered, spreads[1], &levels[2]);
	right &= are_the_groups(&levels[2], codes, counts);

	for (int i = 0; i < 3; i++)
		clusters_free(&splitter, &levels[i]);
	splitter_free(&splitter);
	free(codes[0]);
	free(codes[1]);
	free(gathered);
	return right;
}

#define PAIRED_FIELDS 3
#define MAX_PAIRED_ROWS 300

typedef Code PairedColumns[PAIRED_FIELDS][MAX_PAIRED_ROWS];

/* Do two rows agree on the first two fields, and differ on "rhs", which may be their identity? */
static bool
is_conflict(PairedColumns codes, bool distinct_nulls, int rhs, PathId a, PathId b)
{
	bool agree[PAIRED_FIELDS + 1] = {false};

	for (int field = 0; field < PAIRED_FIELDS; field++)
		agree[field] =
			codes[field][a] == codes[field][b] && !(distinct_nulls && codes[field][a] == NULL_CODE);
	return a != b && agree[0] && agree[1] && !agree[rhs];
}

/* Turns a table, which has served other partitions before, to the clusters of a new first field. */
static bool
pairs_right(Refiner *refiner, PairTable *table, PairedColumns codes)
{
	bool distinct_nulls = refiner->splitter.distinct_nulls = below(2);
	int rhs = 2 + below(2);
	Clusters levels[2] = {0};
	PairList lists[2] = {0};
	Witness pairs[16];
	size_t expected = 0;
	size_t listed = 0;
	size_t npairs;
	bool right = true;

	refiner->npaths = below(below(2) ? 8 : MAX_PAIRED_ROWS);
	for (int field = 0; field < PAIRED_FIELDS; field++)
		for (uint32_t row = 0, spread = 1 + below(below(2) ? 3 : NCODES); row < refiner->npaths;
			 row++)
			codes[field][row] = below(spread);
	for (PathId a = 0; a < refiner->npaths; a++)
		for (PathId b = 0; b < a; b++)
			expected += is_conflict(codes, distinct_nulls, rhs, a, b);

	partition_all(refiner, &levels[0]);
	partition_refine(refiner, &levels[0], 0, -1, &levels[1]);
	pair_table_begin(table, refiner, &levels[1], &lists[0]);
	pair_list_refine(table, &lists[0], 1, rhs, &lists[1]);
	for (size_t i = 0; i < lists[1].count; i++)
		listed += word_size(lists[1].words[i].pairs);

	pair_list_refine(table, &lists[0], 1, -1, &lists[1]);
	npairs = pair_list_find_conflicts(table, &lists[1], rhs, pairs, 16);
	for (size_t i = 0; i < npairs; i++)
		right &= is_conflict(codes, distinct_nulls, rhs, pairs[i].a, pairs[i].b);

	for (int i = 0; i < 2; i++)
	{
		clusters_free(&refiner->splitter, &levels[i]);
		runtime_free(refiner->runtime, lists[i].words);
	}
	return right && listed == expected && (npairs > 0) == (expected > 0);
}

static void
check_pair_tables(int count)
{
	Runtime runtime = plain_runtime();
	Refiner refiner = {&runtime, .nfields = PAIRED_FIELDS};
	PairTable table = {0};
	PairedColumns codes;
	bool right = true;

	refiner.columns = runtime_resize(&runtime, NULL, PAIRED_FIELDS, sizeof(CodeView));
	for (int field = 0; field < PAIRED_FIELDS; field++)
		refiner.columns[field] = (CodeView){codes[field], 1, sizeof(Code), NCODES};
	splitter_init_gathered(&refiner.splitter, &runtime, NCODES, false);
	while (count-- > 0)
		right &= pairs_right(&refiner, &table, codes);
	pair_table_free(&table);
	refiner_free(&refiner);
	report(right, "splitting: a table of pairs has the conflicts that comparing all rows finds");
}

void
run_splitting(uint64_t seed, int scale)
{
	bool right = true;

	random_state = seed;
	for (int table = 0; table < 2000 * scale; table++)
		right &= splits_right(below(below(2) ? 8 : 400));
	report(right, "splitting: small tables give the groups and repeats that counting does");

	right = true;
	for (int table = 0; table < 8 * scale; table++)
		right &= splits_right(MANY_ROWS);
	report(right, "splitting: so do clusters that are too large to split between two polls");

	check_pair_tables(1000 * scale);
}
