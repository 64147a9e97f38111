/*
 * oracle.c
 *	  Minimal dependencies and keys by brute force, straight from their definitions.
 *
 * It compares every two rows, and tries field sets in order of size.  With max_error, it also
 * counts for each row the others that agree with it.
 */
#include "oracle.h"

#include <stdlib.h>

typedef struct Oracle
{
	Runtime *runtime;
	const Table *table;
	const EngineOptions *options;
	int words;
	FieldSet targets;
	SetList agree; /* of all pairs, without repeats */
	SetList *expected;
} Oracle;

static int compared_words;

static int
compare_sets(const void *a, const void *b)
{
	for (int i = 0; i < compared_words; i++)
		if (((const FieldWord *) a)[i] != ((const FieldWord *) b)[i])
			return ((const FieldWord *) a)[i] < ((const FieldWord *) b)[i] ? -1 : 1;
	return 0;
}

static void
compare_all_pairs(Oracle *oracle, const Table *table, bool distinct_nulls)
{
	SetList *agree = &oracle->agree;
	size_t kept = 0;

	set_list_reserve(oracle->runtime, agree, 0);
	for (int a = 0; a < table->nrows; a++)
	{
		for (int b = 0; b < a; b++)
		{
			FieldSet set;

			set_clear(oracle->words, set);
			for (int field = 0; field < table->nfields; field++)
				if (table_row(table, a)[field] == table_row(table, b)[field] &&
					!(distinct_nulls && table_row(table, a)[field] == NULL_CODE))
					set_add(set, field);
			set_list_append(oracle->runtime, agree, set);
		}
	}

	compared_words = oracle->words;
	qsort(agree->sets, agree->count, oracle->words * sizeof(FieldWord), compare_sets);
	for (size_t i = 0; i < agree->count; i++)
		if (kept == 0 || compare_sets(set_list_at(agree, kept - 1), set_list_at(agree, i)) != 0)
			set_copy(oracle->words, set_list_at(agree, kept++), set_list_at(agree, i));
	agree->count = kept;
}

static bool
rows_agree(const Oracle *oracle, int a, int b, int field)
{
	Code value = field < oracle->table->nfields ? table_row(oracle->table, a)[field] : NULL_CODE;

	if (a == b || field == oracle->table->nfields)
		return a == b;
	return value == table_row(oracle->table, b)[field] &&
		   !(oracle->options->distinct_nulls && value == NULL_CODE);
}

/* Adds the targets for which keeping each group's commonest value removes few enough rows. */
static void
add_nearly_determined(const Oracle *oracle, const FieldWord *lhs, FieldWord *determined)
{
	int nrows = oracle->table->nrows;
	int *first = calloc(nrows + 1, sizeof(int)); /* of each row's group */

	for (int row = 0; row < nrows; row++)
		for (bool agree = false; !agree; first[row] += !agree)
		{
			agree = true;
			foreach_field(field, oracle->words, lhs)
				agree &= rows_agree(oracle, row, first[row], field);
		}
	foreach_field(rhs, oracle->words, oracle->targets)
	{
		int *most = calloc(nrows + 1, sizeof(int));
		int removals = nrows;

		for (int row = 0; row < nrows && !set_has(determined, rhs); row++)
		{
			int alike = 0;

			for (int other = first[row]; other <= row; other++)
				alike += first[other] == first[row] && rows_agree(oracle, row, other, rhs);
			removals -= alike > most[first[row]];
			most[first[row]] = GREATER(most[first[row]], alike);
		}
		if (nrows > 0 && (double) removals / nrows <= oracle->options->max_error)
			set_add(determined, rhs);
		free(most);
	}
	free(first);
}

/* Finds the targets on which all pairs that agree on "lhs" agree too, and counts those pairs. */
static size_t
determined_by(const Oracle *oracle, const FieldWord *lhs, FieldWord *determined)
{
	size_t count = 0;

	set_copy(oracle->words, determined, oracle->targets);
	for (size_t i = 0; i < oracle->agree.count; i++)
	{
		if (!set_is_subset(oracle->words, lhs, set_list_at(&oracle->agree, i)))
			continue;
		set_intersect(oracle->words, determined, determined, set_list_at(&oracle->agree, i));
		count++;
	}
	if (oracle->options->max_error > 0)
		add_nearly_determined(oracle, lhs, determined);
	return count;
}

/*
 * Records what "lhs" minimally determines.  Returns false if one of its fields tells no further
 * pair apart, since then no superset is minimal either.
 */
static bool
try_left_side(Oracle *oracle, FieldWord *lhs)
{
	FieldSet minimal;
	size_t npairs = determined_by(oracle, lhs, minimal);

	set_subtract(oracle->words, minimal, minimal, lhs);
	foreach_field(field, oracle->words, lhs)
	{
		FieldSet without;
		bool needless;

		set_remove(lhs, field);
		needless = determined_by(oracle, lhs, without) == npairs;
		set_add(lhs, field);
		if (needless)
			return false;
		set_subtract(oracle->words, minimal, minimal, without);
	}
	foreach_field(rhs, oracle->words, minimal)
		set_list_append(oracle->runtime, &oracle->expected[rhs], lhs);
	return npairs > 0;
}

void
oracle_solve(Runtime *runtime, const Table *table, const EngineOptions *options, SetList *expected)
{
	int words = SET_WORDS(table->nfields);
	Oracle oracle = {runtime, table, options, words, {0}, set_list_empty(words), expected};
	SetList queue = set_list_empty(words);
	FieldSet lhs = {0};

	for (int rhs = 0; rhs <= table->nfields; rhs++)
	{
		expected[rhs].count = 0;
		if (rhs < table->nfields ? options->dependencies : options->keys)
			set_add(oracle.targets, rhs);
	}
	compare_all_pairs(&oracle, table, options->distinct_nulls);

	set_list_append(runtime, &queue, lhs);
	for (size_t next = 0; next < queue.count; next++)
	{
		int last = -1;

		set_copy(words, lhs, set_list_at(&queue, next));
		if (!try_left_side(&oracle, lhs) || set_size(words, lhs) >= options->max_lhs)
			continue;
		foreach_field(field, words, lhs)
			last = field;
		for (int field = last + 1; field < table->nfields; field++)
		{
			set_add(lhs, field);
			set_list_append(runtime, &queue, lhs);
			set_remove(lhs, field);
		}
	}
	set_list_free(runtime, &queue);
	set_list_free(runtime, &oracle.agree);
}
