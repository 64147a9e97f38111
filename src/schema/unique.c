/*
 * unique.c
 *	  Finds the minimal combinations of columns whose values are unique, or very nearly.
 *
 * A combination is judged on the rows that have all of its columns, and may have one duplicate
 * in a thousand of them.  Because of that allowance the engine's search, whose keys are exact,
 * is not used, but only its partitions.  Sizes are tried in turn, each depth first with the
 * partitions of the current prefix only.  Most combinations fail within their first few clusters.
 */
#include "compat.h"

#include "engine/clusters.h"
#include "rows/engine_host.h"
#include "schema/unique.h"

#define ROWS_PER_DUPLICATE 1000
#define MAX_COMBINATIONS 50000000
#define ROWS_PER_POLL 65536

typedef struct UniqueSearch
{
	UniqueRequest request;
	Runtime runtime;
	Columns columns;
	Splitter splitter;
	int size;
	int *candidates; /* the columns that can be part of a larger combination */
	int ncandidates;
	Combination current;
	Clusters prefixes[INDEX_MAX_KEYS]; /* by length of the current combination's prefix */
	int nrefined;					   /* the longest prefix whose clusters are up to date */
	Dictionary *known;				   /* the columns of each combination found */
	double *agreements; /* by column; see chance_of_agreeing.  Negative until it is known */
	List *found;
} UniqueSearch;

static const CodedColumn *
current_column(const UniqueSearch *search, int place)
{
	return &search->request.columns[search->current.columns[place]];
}

/* Counts the current combination's duplicates, but stops once they pass the limit. */
static int64
count_duplicates(UniqueSearch *search, size_t limit)
{
	const int *columns = search->current.columns;
	int last = search->size - 1;

	for (; search->nrefined < last; search->nrefined++)
		clusters_split(&search->splitter, &search->prefixes[search->nrefined], ALL_ROWS,
					   columns[search->nrefined], &search->prefixes[search->nrefined + 1]);
	return (int64) clusters_count_repeats(&search->splitter, &search->prefixes[last], columns[last],
										  limit);
}

static int64
count_complete_rows(const UniqueSearch *search)
{
	const Code *sparse[INDEX_MAX_KEYS];
	int nsparse = 0;
	int64 count = search->request.nrows;

	for (int place = 0; place < search->size; place++)
		if (current_column(search, place)->nmissing > 0)
			sparse[nsparse++] = current_column(search, place)->codes;
	for (uint32 row = 0; nsparse > 0 && row < search->request.nrows; row++)
	{
		bool missing = false;

		for (int i = 0; i < nsparse; i++)
			missing |= sparse[i][row] == NULL_CODE;
		count -= missing;
		if (row % ROWS_PER_POLL == 0)
			budget_poll(search->request.budget);
	}
	return count;
}

/* The probability that two rows that have a value in a column have the same one. */
static double
chance_of_agreeing(UniqueSearch *search, int column)
{
	const CodedColumn *coded = &search->request.columns[column];
	double rows = (double) (search->request.nrows - coded->nmissing);
	int64 pairs = 0;
	uint32 *seen;

	if (search->agreements[column] >= 0)
		return search->agreements[column];
	seen = budget_zeroed(search->request.budget, ((Size) coded->ncodes + 1) * sizeof(uint32));
	for (uint32 row = 0; row < search->request.nrows; row++)
	{
		if (coded->codes[row] != NULL_CODE)
			pairs += seen[coded->codes[row]]++;
		if (row % ROWS_PER_POLL == 0)
			budget_poll(search->request.budget);
	}
	pfree(seen);
	search->agreements[column] = pairs > 0 ? (double) pairs / (rows * (rows - 1) / 2) : 0;
	return search->agreements[column];
}

static double
count_expected_pairs(UniqueSearch *search)
{
	const Combination *current = &search->current;
	double pairs = (double) current->rows * (double) (current->rows - 1) / 2;

	if (current->size == 1)
		return 0;
	for (int place = 0; place < current->size; place++)
		pairs *= chance_of_agreeing(search, current->columns[place]);
	return pairs;
}

/* Are there enough combinations of values for the rows that must have one? */
static bool
has_enough_values(const UniqueSearch *search)
{
	double rows = search->request.nrows;
	double combinations = 1;

	for (int place = 0; place < search->size; place++)
	{
		combinations *= current_column(search, place)->ncodes;
		rows -= (double) current_column(search, place)->nmissing;
	}
	return combinations >= rows - rows / ROWS_PER_DUPLICATE - 1;
}

/* Does the prefix of this length contain a known combination that ends with its last column? */
static bool
contains_known(const UniqueSearch *search, int length)
{
	const int *columns = search->current.columns;

	for (int others = 1; others < 1 << (length - 1); others++)
	{
		int subset[MAX_KEY_SIZE];
		int size = 0;

		for (int place = 0; place < length; place++)
			if (place == length - 1 || (others & 1 << place))
				subset[size++] = columns[place];
		if (dictionary_find_bytes(search->known, (Image){(char *) subset, size * sizeof(int)}))
			return true;
	}
	return false;
}

static bool
try_current(UniqueSearch *search)
{
	Combination *current = &search->current;
	Budget *budget = search->request.budget;

	if (!has_enough_values(search))
		return false;
	current->size = search->size;
	current->duplicates = count_duplicates(search, search->request.nrows / ROWS_PER_DUPLICATE);
	if (current->duplicates > search->request.nrows / ROWS_PER_DUPLICATE)
		return false;
	current->rows = count_complete_rows(search);
	if (current->rows == 0 || current->duplicates > current->rows / ROWS_PER_DUPLICATE)
		return false;
	current->expected_pairs = count_expected_pairs(search);

	if (list_length(search->found) >= budget->max_results)
		budget_too_many_results(budget);
	dictionary_code_bytes(search->known,
						  (Image){(char *) current->columns, current->size * sizeof(int)});
	search->found = lappend(search->found, memcpy(budget_resize(budget, NULL, sizeof(Combination)),
												  current, sizeof(Combination)));
	return true;
}

/* Tries every way to complete the prefix of this length from the candidates at "first" on. */
static void
extend(UniqueSearch *search, int length, int first)
{
	for (int i = first; i <= search->ncandidates - (search->size - length); i++)
	{
		budget_poll(search->request.budget);
		search->current.columns[length] = search->candidates[i];
		search->nrefined = Min(search->nrefined, length);
		if (contains_known(search, length + 1))
			continue;
		if (length + 1 < search->size)
			extend(search, length + 1, i + 1);
		else
			try_current(search);
	}
}

static void
check_size(const UniqueSearch *search)
{
	double combinations = 1;

	for (int i = 0; i < search->size; i++)
		combinations *= (double) (search->ncandidates - i) / (i + 1);
	if (search->size > MAX_KEY_SIZE || combinations > MAX_COMBINATIONS)
		ereport(
			ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
			errmsg("cannot try every combination of %d among %d fields", search->size,
				   search->ncandidates),
			errdetail("The limits are %d fields in a combination and %d combinations of a size.",
					  MAX_KEY_SIZE, MAX_COMBINATIONS),
			hint_ways_out(search->request.budget->function, "Try",
						  "a lower max_size, a higher min_support", NULL));
}

static void
start_search(UniqueSearch *search, bool distinct_nulls)
{
	const UniqueRequest *request = &search->request;
	Columns *columns = &search->columns;

	search->runtime = (Runtime){budget_engine_host(request->budget)};
	*columns = (Columns){request->ncolumns, request->nrows,
						 palloc((request->ncolumns + 1) * sizeof(Code *)), 1};
	search->agreements = palloc((request->ncolumns + 1) * sizeof(double));
	for (int column = 0; column < request->ncolumns; column++)
	{
		search->agreements[column] = -1;
		columns->codes[column] = request->columns[column].codes;
		columns->ncodes = Max(columns->ncodes, (Size) request->columns[column].ncodes + 1);
	}

	splitter_init(&search->splitter, &search->runtime, columns, distinct_nulls);
	clusters_of_all(&search->splitter, &search->prefixes[0]);
}

static void
end_search(UniqueSearch *search)
{
	for (int length = 0; length < INDEX_MAX_KEYS; length++)
		clusters_free(&search->splitter, &search->prefixes[length]);
	splitter_free(&search->splitter);
	pfree(search->agreements);
	pfree(search->columns.codes);
}

/* Returns Combinations, smallest first. */
List *
find_unique_combinations(const UniqueRequest *request)
{
	UniqueSearch search = {.request = *request, .size = 1};
	int max_size;

	/* A row that lacks a value agrees with no other. */
	start_search(&search, true);
	search.known = dictionary_create(request->budget, DICTIONARY_HASHED, NULL, NULL);
	search.candidates = palloc((request->ncolumns + 1) * sizeof(int));
	for (int column = 0; column < request->ncolumns; column++)
	{
		const CodedColumn *coded = &request->columns[column];

		search.current.columns[0] = column;
		if (!try_current(&search) && (coded->ncodes > 1 || coded->nmissing > 0))
			search.candidates[search.ncandidates++] = column;
	}

	max_size = Min(request->max_size, search.ncandidates);
	for (search.size = 2; search.size <= max_size; search.size++)
		check_size(&search);
	for (search.size = 2; search.size <= max_size; search.size++)
		extend(&search, 0, 0);

	dictionary_free(search.known);
	end_search(&search);
	return search.found;
}

/* Fills in the counts of any combination, given its size and columns, however far from unique. */
void
measure_combination(const UniqueRequest *request, Combination *combination)
{
	UniqueSearch search = {.request = *request, .size = combination->size, .current = *combination};

	start_search(&search, true);
	search.current.duplicates = count_duplicates(&search, SIZE_MAX);
	search.current.rows = count_complete_rows(&search);
	search.current.expected_pairs = count_expected_pairs(&search);
	*combination = search.current;
	end_search(&search);
}

/* Marks each row that agrees with an earlier one in all columns.  Returns NULL if none does. */
static bool *
mark_copies(const UniqueRequest *request)
{
	UniqueSearch search = {.request = *request};
	Clusters *equal = &search.prefixes[0];
	bool *is_copy = NULL;

	start_search(&search, false);
	for (int column = 0; column < request->ncolumns && equal->count > 0; column++)
	{
		Clusters *finer = &search.prefixes[(column + 1) % 2];

		clusters_split(&search.splitter, equal, ALL_ROWS, column, finer);
		equal = finer;
	}
	if (equal->count > 0)
		is_copy = budget_zeroed(request->budget, request->nrows * sizeof(bool));
	for (size_t cluster = 0, i = 0; cluster < equal->count; cluster++)
		for (i++; i < equal->ends[cluster]; i++)
			is_copy[equal->rows[i]] = true;
	end_search(&search);
	return is_copy;
}

/*
 * Returns the columns with only one of each set of equal rows, and how many rows that leaves; or
 * NULL if no two rows are equal.  Here a missing value equals another.
 */
CodedColumn *
columns_without_copies(const UniqueRequest *request, uint32 *nrows)
{
	bool *is_copy = mark_copies(request);
	CodedColumn *columns;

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
