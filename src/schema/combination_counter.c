/*
 * combination_counter.c
 *	  Counts the rows that have a value in some columns, and those of them that repeat another.
 *
 * This is all that the search for identifiers learns of rows.  A counter keeps the partitions of
 * the last combination's prefixes, so combinations are best asked for in the order of their
 * columns.  Most that are far from unique pass their limit within their first few clusters.
 */
#include "compat.h"

#include "engine/clusters.h"
#include "rows/engine_host.h"
#include "schema/combination_counter.h"

#define ROWS_PER_POLL 65536

struct CombinationCounter
{
	UniqueRequest request;
	double *agreements; /* by column; see chance_of_agreeing.  Negative until it is known */

	/* The rest is only for a request without a keeper. */
	Runtime runtime;
	Columns columns;
	Splitter splitter;
	Clusters prefixes[INDEX_MAX_KEYS]; /* by length */
	int prefix[INDEX_MAX_KEYS];		   /* their columns */
	int nrefined;					   /* the longest whose clusters are up to date */
};

/*
 * The most memory that a counter takes for each row, with combinations of this size: the splitter's
 * two arrays, a mark, and a row and half a cluster in each prefix, which may have grown by half.
 */
Size
combination_row_size(int size)
{
	return 2 * sizeof(Code) + sizeof(bool) + size * (sizeof(RowId) * 9 / 4);
}

static CombinationCounter *
begin_counting(const UniqueRequest *request, bool distinct_nulls)
{
	CombinationCounter *counter = palloc(sizeof(CombinationCounter));
	Columns *columns = &counter->columns;

	*counter = (CombinationCounter){*request, palloc((request->ncolumns + 1) * sizeof(double))};
	for (int column = 0; column < request->ncolumns; column++)
		counter->agreements[column] = -1;
	if (request->keeper != NULL)
		return counter;

	counter->runtime = (Runtime){budget_engine_host(request->budget)};
	*columns = (Columns){request->ncolumns, request->nrows,
						 palloc((request->ncolumns + 1) * sizeof(Code *)), 1};
	for (int column = 0; column < request->ncolumns; column++)
	{
		columns->codes[column] = request->columns[column].codes;
		columns->ncodes = Max(columns->ncodes, (Size) request->columns[column].ncodes + 1);
	}
	splitter_init(&counter->splitter, &counter->runtime, columns, distinct_nulls);
	clusters_of_all(&counter->splitter, &counter->prefixes[0]);
	return counter;
}

/*
 * A row that lacks a value agrees with no other.  The request's columns must outlast the counter.
 */
CombinationCounter *
combination_counter_begin(const UniqueRequest *request)
{
	return begin_counting(request, true);
}

void
combination_counter_end(CombinationCounter *counter)
{
	if (counter->request.keeper == NULL)
	{
		for (int length = 0; length < INDEX_MAX_KEYS; length++)
			clusters_free(&counter->splitter, &counter->prefixes[length]);
		splitter_free(&counter->splitter);
		pfree(counter->columns.codes);
	}
	pfree(counter->agreements);
	pfree(counter);
}

static int64
count_duplicates(CombinationCounter *counter, const Combination *combination, int64 limit)
{
	const int *columns = combination->columns;
	int last = combination->size - 1;

	for (int length = 0; length < last; length++)
	{
		if (length < counter->nrefined && counter->prefix[length] == columns[length])
			continue;
		clusters_split(&counter->splitter, &counter->prefixes[length], ALL_ROWS, columns[length],
					   &counter->prefixes[length + 1]);
		counter->prefix[length] = columns[length];
		counter->nrefined = length + 1;
	}
	return (int64) clusters_count_repeats(&counter->splitter, &counter->prefixes[last],
										  columns[last], Min(limit, counter->request.nrows));
}

static int64
count_complete_rows(const UniqueRequest *request, const Combination *combination)
{
	const Code *sparse[INDEX_MAX_KEYS];
	int nsparse = 0;
	int64 count = request->nrows;

	for (int place = 0; place < combination->size; place++)
		if (request->columns[combination->columns[place]].nmissing > 0)
			sparse[nsparse++] = request->columns[combination->columns[place]].codes;
	for (uint32 row = 0; nsparse > 0 && row < request->nrows; row++)
	{
		bool missing = false;

		for (int i = 0; i < nsparse; i++)
			missing |= sparse[i][row] == NULL_CODE;
		count -= missing;
		if (row % ROWS_PER_POLL == 0)
			budget_poll(request->budget);
	}
	return count;
}

/*
 * Sets a combination's rows and duplicates, given its size and columns.  Returns false if the
 * duplicates pass the limit, and then sets only those, to a number that they reach.
 */
bool
combination_count(CombinationCounter *counter, Combination *combination, int64 limit)
{
	const UniqueRequest *request = &counter->request;

	if (request->keeper != NULL)
		return request->keeper->count(request, combination, limit);
	combination->duplicates = count_duplicates(counter, combination, limit);
	if (combination->duplicates > limit)
		return false;
	combination->rows = count_complete_rows(request, combination);
	return true;
}

/* The same for many, which some keepers count at much less cost than one by one. */
void
combinations_count(CombinationCounter *counter, Combination *combinations, int count, int64 limit)
{
	const CountKeeper *keeper = counter->request.keeper;

	if (keeper != NULL && keeper->count_together != NULL)
		keeper->count_together(&counter->request, combinations, count, limit);
	else
		for (int i = 0; i < count; i++)
			combination_count(counter, &combinations[i], limit);
}

int64
count_agreeing_pairs(const UniqueRequest *request, const CodedColumn *coded)
{
	uint32 *seen = budget_zeroed(request->budget, ((Size) coded->ncodes + 1) * sizeof(uint32));
	int64 pairs = 0;

	for (uint32 row = 0; row < request->nrows; row++)
	{
		if (coded->codes[row] != NULL_CODE)
			pairs += seen[coded->codes[row]]++;
		if (row % ROWS_PER_POLL == 0)
			budget_poll(request->budget);
	}
	pfree(seen);
	return pairs;
}

/* The probability that two rows that have a value in a column have the same one. */
static double
chance_of_agreeing(CombinationCounter *counter, int column)
{
	if (counter->agreements[column] < 0)
	{
		const CodedColumn *coded = &counter->request.columns[column];
		double rows = (double) (counter->request.nrows - coded->nmissing);
		const CountKeeper *keeper = counter->request.keeper;
		int64 pairs = keeper != NULL ? keeper->agreeing_pairs(coded)
									 : count_agreeing_pairs(&counter->request, coded);

		counter->agreements[column] = pairs > 0 ? (double) pairs / (rows * (rows - 1) / 2) : 0;
	}
	return counter->agreements[column];
}

/* For a combination whose rows have been counted. */
double
combination_expected_pairs(CombinationCounter *counter, const Combination *combination)
{
	double pairs = (double) combination->rows * (double) (combination->rows - 1) / 2;

	if (combination->size == 1)
		return 0;
	for (int place = 0; place < combination->size; place++)
		pairs *= chance_of_agreeing(counter, combination->columns[place]);
	return pairs;
}

/* Fills in the counts of any combination, given its size and columns, however far from unique. */
void
measure_combination(const UniqueRequest *request, Combination *combination)
{
	CombinationCounter *counter = combination_counter_begin(request);

	combination_count(counter, combination, ANY_DUPLICATES);
	combination->expected_pairs = combination_expected_pairs(counter, combination);
	combination_counter_end(counter);
}

/* Marks each row that agrees with an earlier one in all columns.  Returns NULL if none does. */
bool *
mark_copies(const UniqueRequest *request)
{
	CombinationCounter *counter = begin_counting(request, false);
	Clusters *equal = &counter->prefixes[0];
	bool *is_copy = NULL;

	for (int column = 0; column < request->ncolumns && equal->count > 0; column++)
	{
		Clusters *finer = &counter->prefixes[(column + 1) % 2];

		clusters_split(&counter->splitter, equal, ALL_ROWS, column, finer);
		equal = finer;
	}
	if (equal->count > 0)
		is_copy = budget_zeroed(request->budget, request->nrows * sizeof(bool));
	for (size_t cluster = 0, i = 0; cluster < equal->count; cluster++)
		for (i++; i < equal->ends[cluster]; i++)
			is_copy[equal->rows[i]] = true;
	combination_counter_end(counter);
	return is_copy;
}

/*
 * Returns the columns with only one of each set of equal rows, and how many rows that leaves; or
 * NULL if no two rows are equal.  Here a missing value equals another.
 */
CodedColumn *
columns_without_copies(const UniqueRequest *request, uint32 *nrows)
{
	CodedColumn *columns;
	bool *is_copy;

	if (request->keeper != NULL)
		return request->keeper->without_copies(request, nrows);
	is_copy = mark_copies(request);
	if (is_copy == NULL)
		return NULL;
	columns = palloc(request->ncolumns * sizeof(CodedColumn));
	for (int column = 0; column < request->ncolumns; column++)
	{
		const CodedColumn *all = &request->columns[column];
		CodedColumn kept = {budget_resize(request->budget, NULL, request->nrows * sizeof(Code)),
							all->ncodes};

		budget_poll(request->budget);
		*nrows = 0;
		for (uint32 row = 0; row < request->nrows; row++)
			if (!is_copy[row])
			{
				kept.codes[(*nrows)++] = all->codes[row];
				kept.nmissing += all->codes[row] == NULL_CODE;
			}
		columns[column] = kept;
	}
	pfree(is_copy);
	return columns;
}

void
coded_column_free(const CodedColumn *column)
{
	if (column->codes != NULL)
		pfree(column->codes);
}

/* Frees what its columns hold, but not their array. */
void
unique_request_free_columns(const UniqueRequest *request)
{
	for (int column = 0; column < request->ncolumns; column++)
		if (request->keeper != NULL && request->keeper->free_column != NULL)
			request->keeper->free_column(&request->columns[column]);
		else
			coded_column_free(&request->columns[column]);
}
