/*
 * clusters.c
 *	  Splits clusters of rows by a field, and counts what keeps them from agreeing on another.
 */
#include "clusters.h"

#include <string.h>

#define ROW_WORK 3

/* In place of a position, for a value whose rows are left out. */
#define DROPPED UINT32_MAX

void
splitter_init(Splitter *splitter, Runtime *runtime, const Columns *columns, bool distinct_nulls)
{
	*splitter = (Splitter){runtime, columns, .distinct_nulls = distinct_nulls};
	splitter->tally = runtime_zeroed(runtime, columns->ncodes + 1, sizeof(uint32_t));
	splitter->distinct = runtime_resize(runtime, NULL, columns->ncodes + 1, sizeof(Code));
}

void
splitter_free(Splitter *splitter)
{
	runtime_free(splitter->runtime, splitter->tally);
	runtime_free(splitter->runtime, splitter->distinct);
}

/*
 * Counts some rows' values in splitter->tally, lists them in splitter->distinct, and returns how
 * many there are.  The caller must zero those tallies again.
 */
size_t
splitter_tally(Splitter *splitter, const RowId *rows, size_t nrows, int field)
{
	const Code *column = splitter->columns->codes[field];
	uint32_t *tally = splitter->tally;
	Code *distinct = splitter->distinct;
	size_t ndistinct = 0;

	for (size_t start = 0; start < nrows; start += WORK_PIECE)
	{
		size_t end = LESSER(nrows, start + WORK_PIECE);

		for (size_t i = start; i < end; i++)
		{
			Code code = column[rows[i]];

			distinct[ndistinct] = code;
			ndistinct += tally[code]++ == 0;
		}
		spend(splitter->runtime, (end - start) * ROW_WORK);
	}
	return ndistinct;
}

static void
make_empty(Runtime *runtime, Clusters *clusters, size_t max_rows, size_t max_clusters)
{
	clusters->rows = runtime_reserve(runtime, clusters->rows, &clusters->rows_capacity,
									 max_rows + 1, sizeof(RowId));
	clusters->ends = runtime_reserve(runtime, clusters->ends, &clusters->ends_capacity,
									 max_clusters + 1, sizeof(uint32_t));
	clusters->nrows = clusters->count = 0;
}

/* The rows that agree on no fields, which is all of them. */
void
clusters_of_all(Splitter *splitter, Clusters *result)
{
	RowId nrows = splitter->columns->nrows;

	make_empty(splitter->runtime, result, nrows, 1);
	if (nrows < 2)
		return;
	for (RowId row = 0; row < nrows; row++)
	{
		result->rows[row] = row;
		spend(splitter->runtime, 1);
	}
	result->ends[result->count++] = result->nrows = nrows;
}

/* A counting sort, in which each tally becomes the place of its value's next row. */
static void
split_cluster(Splitter *splitter, const RowId *rows, size_t nrows, int field, Clusters *result)
{
	const Code *column = splitter->columns->codes[field];
	size_t ndistinct = splitter_tally(splitter, rows, nrows, field);
	uint32_t *tally = splitter->tally;

	for (size_t i = 0; i < ndistinct; i++)
	{
		Code code = splitter->distinct[i];
		uint32_t size = tally[code];

		tally[code] = DROPPED;
		if (size < 2 || (code == NULL_CODE && splitter->distinct_nulls))
			continue;
		tally[code] = result->nrows;
		result->ends[result->count++] = result->nrows += size;
	}
	for (size_t start = 0; start < nrows && ndistinct < nrows; start += WORK_PIECE)
	{
		size_t end = LESSER(nrows, start + WORK_PIECE);

		for (size_t i = start; i < end; i++)
		{
			uint32_t *place = &tally[column[rows[i]]];

			if (*place != DROPPED)
				result->rows[(*place)++] = rows[i];
		}
		spend(splitter->runtime, (end - start) * ROW_WORK);
	}
	for (size_t i = 0; i < ndistinct; i++)
		tally[splitter->distinct[i]] = 0;
}

/* Splits the clusters, as far as their first "max_rows" rows, so that each agrees on a field. */
void
clusters_split(Splitter *splitter, const Clusters *source, size_t max_rows, int field,
			   Clusters *result)
{
	size_t nrows = LESSER(source->nrows, max_rows);

	make_empty(splitter->runtime, result, nrows, nrows / 2);
	for (size_t cluster = 0, start = 0; start < nrows; start = source->ends[cluster++])
		split_cluster(splitter, source->rows + start, LESSER(source->ends[cluster], nrows) - start,
					  field, result);
}

/* Zeroes what splitter_tally counted, and returns the most rows that agreed, or 1. */
size_t
splitter_take_most(Splitter *splitter, size_t ndistinct)
{
	size_t most = 1;

	if (splitter->distinct_nulls)
		splitter->tally[NULL_CODE] = 0;
	for (size_t i = 0; i < ndistinct; i++)
	{
		most = GREATER(most, splitter->tally[splitter->distinct[i]]);
		splitter->tally[splitter->distinct[i]] = 0;
	}
	return most;
}

/*
 * Drops the clusters that agree on the right side, and returns the fewest rows to remove for the
 * others to agree too.  A right side past the last field is the row's identity.
 */
size_t
clusters_keep_conflicts(Splitter *splitter, Clusters *clusters, int rhs)
{
	size_t count = clusters->count;
	size_t removals = 0;

	if (rhs == splitter->columns->nfields)
		return clusters->nrows - count;

	clusters->count = clusters->nrows = 0;
	for (size_t cluster = 0, start = 0; cluster < count; cluster++)
	{
		const RowId *rows = clusters->rows + start;
		size_t size = clusters->ends[cluster] - start;
		size_t most = splitter_take_most(splitter, splitter_tally(splitter, rows, size, rhs));

		start += size;
		if (most == size)
			continue;
		removals += size - most;
		memmove(clusters->rows + clusters->nrows, rows, size * sizeof(RowId));
		clusters->ends[clusters->count++] = clusters->nrows += size;
	}
	return removals;
}

void
clusters_free(Splitter *splitter, Clusters *clusters)
{
	runtime_free(splitter->runtime, clusters->rows);
	runtime_free(splitter->runtime, clusters->ends);
	*clusters = (Clusters){0};
}
