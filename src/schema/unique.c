/*
 * unique.c
 *	  Finds the minimal combinations of columns whose values are unique, or very nearly.
 *
 * A combination is judged on the rows that have all of its columns, and may have one duplicate
 * in a thousand of them.  That allowance is why the dependency engine, whose keys are exact, is
 * not used.  Sizes are tried in turn, each depth-first with the partitions of the current prefix
 * only.  Most combinations fail within their first few clusters.
 */
#include "compat.h"

#include "schema/unique.h"

#define ROWS_PER_DUPLICATE 1000
#define MAX_COMBINATIONS 50000000

/* The clusters of two or more rows that agree on some columns. */
typedef struct Clusters
{
	uint32 *rows;
	uint32 *ends; /* of each cluster in "rows" */
	uint32 count;
} Clusters;

typedef struct Search
{
	UniqueRequest request;
	int size;
	int *candidates; /* the columns that can be part of a larger combination */
	int ncandidates;
	Combination current;
	Clusters prefixes[MAX_KEY_SIZE]; /* by length of the current combination's prefix */
	int nrefined;					 /* the longest prefix whose clusters are up to date */
	uint32 *scratch;				 /* by code; all zero between uses */
	Dictionary *known;				 /* the columns of each combination found */
	List *found;
} Search;

/* In "scratch", marks a count that has been turned into a place in the output. */
#define PLACED ((uint32) 1 << 31)

static inline void
poll_at(const Search *search, uint32 index)
{
	if (index % (WORK_PIECE * 16) == 0)
		budget_poll(search->request.budget);
}

static void
clear_scratch(Search *search, const uint32 *rows, uint32 start, uint32 end, const Code *codes)
{
	for (uint32 i = start; i < end; i++)
		search->scratch[codes[rows[i]]] = 0;
}

/* Splits each cluster by one more column, dropping the rows that lack it. */
static void
refine(Search *search, const Clusters *from, const Code *codes, Clusters *to)
{
	uint32 *scratch = search->scratch;
	uint32 used = 0;

	to->count = 0;
	for (uint32 cluster = 0, start = 0; cluster < from->count; start = from->ends[cluster++])
	{
		uint32 end = from->ends[cluster];

		for (uint32 i = start; i < end; i++)
			scratch[codes[from->rows[i]]]++;
		scratch[NULL_CODE] = 0;
		for (uint32 i = start; i < end; i++)
		{
			uint32 *slot = &scratch[codes[from->rows[i]]];

			poll_at(search, i);
			if (*slot < 2)
				continue;
			if (!(*slot & PLACED))
			{
				to->ends[to->count++] = used + *slot;
				*slot = used | PLACED;
				used = to->ends[to->count - 1];
			}
			to->rows[(*slot)++ & ~PLACED] = from->rows[i];
		}
		clear_scratch(search, from->rows, start, end, codes);
	}
}

static const CodedColumn *
current_column(const Search *search, int place)
{
	return &search->request.columns[search->current.columns[place]];
}

static void
allocate_clusters(const Search *search, Clusters *clusters)
{
	Size nrows = search->request.nrows;

	clusters->rows = budget_resize(search->request.budget, NULL, (nrows + 1) * sizeof(uint32));
	clusters->ends = budget_resize(search->request.budget, NULL, (nrows / 2 + 1) * sizeof(uint32));
}

/* Counts the current combination's duplicates, but stops once there are too many. */
static int64
count_duplicates(Search *search)
{
	const Clusters *clusters = &search->prefixes[search->size - 1];
	const Code *codes = current_column(search, search->size - 1)->codes;
	int64 limit = search->request.nrows / ROWS_PER_DUPLICATE;
	int64 duplicates = 0;

	for (; search->nrefined < search->size - 1; search->nrefined++)
		refine(search, &search->prefixes[search->nrefined],
			   current_column(search, search->nrefined)->codes,
			   &search->prefixes[search->nrefined + 1]);

	for (uint32 cluster = 0, start = 0; cluster < clusters->count && duplicates <= limit;
		 start = clusters->ends[cluster++])
	{
		uint32 i;

		for (i = start; i < clusters->ends[cluster] && duplicates <= limit; i++)
		{
			Code code = codes[clusters->rows[i]];

			poll_at(search, i);
			duplicates += search->scratch[code];
			search->scratch[code] = code != NULL_CODE;
		}
		clear_scratch(search, clusters->rows, start, i, codes);
	}
	return duplicates;
}

static int64
count_complete_rows(const Search *search)
{
	const Code *sparse[MAX_KEY_SIZE];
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
		poll_at(search, row);
	}
	return count;
}

/* Are there enough combinations of values for the rows that must have one? */
static bool
has_enough_values(const Search *search)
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
contains_known(const Search *search, int length)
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
try_current(Search *search)
{
	Combination *current = &search->current;
	Budget *budget = search->request.budget;

	if (!has_enough_values(search))
		return false;
	current->size = search->size;
	current->duplicates = count_duplicates(search);
	if (current->duplicates > search->request.nrows / ROWS_PER_DUPLICATE)
		return false;
	current->rows = count_complete_rows(search);
	if (current->rows == 0 || current->duplicates > current->rows / ROWS_PER_DUPLICATE)
		return false;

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
extend(Search *search, int length, int first)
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
check_size(const Search *search)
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
start_search(Search *search)
{
	const UniqueRequest *request = &search->request;
	Size size = sizeof(uint32);

	for (int column = 0; column < request->ncolumns; column++)
		size = Max(size, ((Size) request->columns[column].ncodes + 1) * sizeof(uint32));
	search->scratch = memset(budget_resize(request->budget, NULL, size), 0, size);
	search->known = dictionary_create(request->budget, DICTIONARY_HASHED, NULL, NULL);
	search->candidates = palloc((request->ncolumns + 1) * sizeof(int));

	allocate_clusters(search, &search->prefixes[0]);
	for (uint32 row = 0; row < request->nrows; row++)
		search->prefixes[0].rows[row] = row;
	search->prefixes[0].ends[0] = request->nrows;
	search->prefixes[0].count = 1;
}

/* Returns Combinations, smallest first. */
List *
find_unique_combinations(const UniqueRequest *request)
{
	Search search = {.request = *request, .size = 1};
	int max_size;

	start_search(&search);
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
	{
		allocate_clusters(&search, &search.prefixes[search.size - 1]);
		extend(&search, 0, 0);
	}

	for (int length = 0; length < MAX_KEY_SIZE; length++)
	{
		budget_resize(request->budget, search.prefixes[length].rows, 0);
		budget_resize(request->budget, search.prefixes[length].ends, 0);
	}
	dictionary_free(search.known);
	pfree(search.scratch);
	return search.found;
}
