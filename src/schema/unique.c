/*
 * unique.c
 *	  Finds the minimal combinations of columns whose values are unique, or very nearly.
 *
 * A combination is judged on the rows that have all of its columns, and may have one duplicate
 * in a thousand of them.  Because of that allowance the engine's search, whose keys are exact,
 * is not used.  Sizes are tried in turn, each depth first.  No combination rules out another of its
 * size, so those may wait to be counted together.
 */
#include "compat.h"

#include "schema/unique.h"

#define ROWS_PER_DUPLICATE 1000
#define MAX_COMBINATIONS 50000000

/* The combinations that wait take at most this part of the memory. */
#define WAITING_SHARE 16

typedef struct UniqueSearch
{
	UniqueRequest request;
	CombinationCounter *counter;
	int size;
	int *candidates; /* the columns that can be part of a larger combination */
	int ncandidates;
	Combination current;
	Combination *waiting; /* to be counted */
	int nwaiting;
	int max_waiting;
	Size waiting_capacity;
	Dictionary *known; /* the columns of each combination found */
	List *found;
} UniqueSearch;

static const CodedColumn *
current_column(const UniqueSearch *search, int place)
{
	return &search->request.columns[search->current.columns[place]];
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

static int64
duplicate_limit(const UniqueSearch *search)
{
	return search->request.nrows / ROWS_PER_DUPLICATE;
}

/* Takes a combination that has been counted, and returns whether it is unique. */
static bool
judge(UniqueSearch *search, Combination *counted)
{
	Budget *budget = search->request.budget;

	if (counted->duplicates > duplicate_limit(search) || counted->rows == 0 ||
		counted->duplicates > counted->rows / ROWS_PER_DUPLICATE)
		return false;
	counted->expected_pairs = combination_expected_pairs(search->counter, counted);

	if (list_length(search->found) >= budget->max_results)
		budget_too_many_results(budget);
	dictionary_code_bytes(search->known,
						  (Image){(char *) counted->columns, counted->size * sizeof(int)});
	search->found = lappend(search->found, memcpy(budget_resize(budget, NULL, sizeof(Combination)),
												  counted, sizeof(Combination)));
	return true;
}

static bool
try_current(UniqueSearch *search)
{
	search->current.size = search->size;
	return has_enough_values(search) &&
		   combination_count(search->counter, &search->current, duplicate_limit(search)) &&
		   judge(search, &search->current);
}

static void
try_waiting(UniqueSearch *search)
{
	if (search->nwaiting == 0)
		return;
	combinations_count(search->counter, search->waiting, search->nwaiting, duplicate_limit(search));
	for (int i = 0; i < search->nwaiting; i++)
		judge(search, &search->waiting[i]);
	search->nwaiting = 0;
}

static void
let_current_wait(UniqueSearch *search)
{
	if (!has_enough_values(search))
		return;
	search->current.size = search->size;
	search->waiting =
		budget_reserve(search->request.budget, search->waiting, &search->waiting_capacity,
					   search->nwaiting + 1, sizeof(Combination));
	search->waiting[search->nwaiting++] = search->current;
	if (search->nwaiting >= search->max_waiting)
		try_waiting(search);
}

/* Tries every way to complete the prefix of this length from the candidates at "first" on. */
static void
extend(UniqueSearch *search, int length, int first)
{
	for (int i = first; i <= search->ncandidates - (search->size - length); i++)
	{
		budget_poll(search->request.budget);
		search->current.columns[length] = search->candidates[i];
		if (contains_known(search, length + 1))
			continue;
		if (length + 1 < search->size)
			extend(search, length + 1, i + 1);
		else if (search->max_waiting > 0)
			let_current_wait(search);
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

/* Returns Combinations, smallest first. */
List *
find_unique_combinations(const UniqueRequest *request)
{
	UniqueSearch search = {*request, combination_counter_begin(request), .size = 1};
	int max_size;

	if (request->keeper != NULL && request->keeper->count_together != NULL)
		search.max_waiting =
			(int) Min(budget_left(request->budget) / WAITING_SHARE / sizeof(Combination) + 1,
					  MAX_COMBINATIONS);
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
	{
		extend(&search, 0, 0);
		try_waiting(&search);
	}

	budget_resize(request->budget, search.waiting, 0);
	dictionary_free(search.known);
	combination_counter_end(search.counter);
	return search.found;
}
