/*
 * rule_search.c
 *	  Measures how well each small left side predicts each other field.
 *
 * The g3 error is low for two kinds of accident: a left side that is nearly a key, and a right side
 * that is nearly constant.  So each rule also gets a rate of disagreement, among only the rows that
 * could disagree, which is compared with the best rate of any simpler rule.  In that rate a group
 * weighs as the square root of its size, so that one very common value does not decide it.
 *
 * Among thousands of rules some agree well by luck.  So a rule's chance is the probability that
 * rows which disagree at the simpler rate would agree as well as these do, times the number of
 * rules with a left side of that size or less.  This is Bonferroni's correction, in layers.
 *
 * Left sides are visited depth first, adding ever lower fields, which brings each after all of its
 * subsets.  The search splits clusters of rows, and uses no GroupCounter, because one split then
 * serves every right side and every longer left side.
 */
#include "compat.h"

#include <math.h>

#include "coded/cluster_tally.h"
#include "repairs/repair_weights.h"
#include "repairs/rule_search.h"
#include "repairs/value_weights.h"
#include "support/progress.h"

/* A search may measure at most so many rules. */
#define MAX_CANDIDATES 1e8

#define BITMAP_BLOCK 256

/* What a left side and its subsets have shown about one right side. */
typedef struct SubsetResult
{
	float rate; /* the lowest rate of disagreement */
	bool holds; /* is any within max_error? */
	bool exact; /* does any hold without exception, if only for want of rows? */
} SubsetResult;

typedef struct RuleSearch
{
	CodedTable *table;
	const RuleSearchOptions *options;
	Splitter splitter;
	ClusterTally *tally;
	ValueWeights weights; /* of the present rule's values */
	int nfields;
	int words;
	int max_lhs;
	bool *varies;		 /* by field: can it tell rows apart? */
	PagedArray **valued; /* by field: a bit for each row that counts, or NULL if all do */
	Clusters *levels;	 /* by size of left side */
	double *ntried;		 /* by size of left side: the rules of that size or less */
	Dictionary *known;	 /* numbers the left sides that have results */
	SubsetResult *results;
	Size results_capacity;

	FieldSet set;
	int *lhs; /* filled from its end, so that it ascends */
} RuleSearch;

/* The sums over a rule's groups, in which each row has its group's weight. */
typedef struct WeightedSums
{
	double rows;
	double spare_rows; /* all but one of each group */
	double removals;
} WeightedSums;

/* Finds out whether a field varies, and which rows have a value in it. */
static void
survey_field(RuleSearch *search, int field)
{
	const Columns *columns = &search->table->columns;
	PagedArray *valued =
		paged_array_create(search->table->pager, sizeof(uint64), columns->nrows / 64 + 1);
	Code first = NULL_CODE;
	RowId nvalued = 0;

	for (RowId row = 0; row < columns->nrows; row++)
	{
		Code code = coded_table_code(search->table, field, row);

		spend(&search->table->runtime, 2);
		if (code == NULL_CODE)
			continue;
		first = nvalued++ == 0 ? code : first;
		search->varies[field] |= code != first;
		set_add(paged_edit(valued, row / 64), (int) (row % 64));
	}
	if (nvalued < columns->nrows && search->options->nulls != NULLS_IGNORE)
		search->varies[field] |= nvalued > 0 || search->options->nulls == NULLS_DISTINCT;
	if (nvalued < columns->nrows && search->options->nulls == NULLS_IGNORE)
		search->valued[field] = valued;
	else
		paged_array_free(valued);
}

/* Counts the rows that the rule does not ignore. */
static int64
count_rows(RuleSearch *search, const CodedRule *rule)
{
	RowId nrows = search->table->columns.nrows;
	PagedArray *bitmaps[MAX_FIELDS];
	int nbitmaps = 0;
	int64 count = 0;

	for (int i = 0; i <= rule->nlhs; i++)
	{
		bitmaps[nbitmaps] = search->valued[i < rule->nlhs ? rule->lhs[i] : rule->rhs];
		nbitmaps += bitmaps[nbitmaps] != NULL;
	}
	if (nbitmaps == 0)
		return nrows;
	for (Size start = 0; start < bitmaps[0]->count; start += BITMAP_BLOCK)
	{
		Size size = Min(bitmaps[0]->count - start, BITMAP_BLOCK);
		uint64 all[BITMAP_BLOCK];
		uint64 other[BITMAP_BLOCK];

		paged_read(bitmaps[0], start, size, all);
		for (int i = 1; i < nbitmaps; i++)
		{
			paged_read(bitmaps[i], start, size, other);
			for (Size word = 0; word < size; word++)
				all[word] &= other[word];
		}
		for (Size word = 0; word < size; word++)
			count += __builtin_popcountll(all[word]);
	}
	spend(&search->table->runtime, nrows / 16 + 8);
	return count;
}

/* Adds the present cluster of rows that agree on the left side to a rule's figures. */
static void
add_group(RuleSearch *search, RuleFit *fit, WeightedSums *sums)
{
	ClusterTally *tally = search->tally;
	NullsReading nulls = search->options->nulls;
	Size size = tally->size - (nulls == NULLS_IGNORE ? tally->nulls : 0);
	Size equal_nulls = nulls == NULLS_EQUAL ? tally->nulls : 0;
	int64 most = (int64) Max(Max(tally->most, equal_nulls), 1);
	ValueCount count;
	double weight;

	if (size < 2)
		return;
	weight = 1 / sqrt((double) size);
	if (equal_nulls > 0)
		value_weights_add(&search->weights, NULL_CODE, weight * (double) equal_nulls);
	while (cluster_tally_value(tally, &count))
		value_weights_add(&search->weights, count.value, weight * count.rows);
	fit->groups++;
	fit->shared += (int64) size;
	fit->removals += (int64) size - most;
	sums->rows += weight * (double) size;
	sums->spare_rows += weight * (double) (size - 1);
	sums->removals += weight * (double) (size - most);
}

static bool
is_hopeless(const RuleSearch *search, const RuleFit *fit, const WeightedSums *sums)
{
	return fit_error(fit) > search->options->max_error ||
		   (search->options->may_abandon && fit->groups >= HOPELESS_GROUPS &&
			fit->shared >= HOPELESS_ROWS && sums->removals > HOPELESS_RATE * sums->spare_rows);
}

/*
 * The probability that a rule fits so well if each row but the first of a group disagrees at a
 * given rate.  Any of the shared rows may be the exceptions, the first ones too.
 */
double
probability_of_fit(const RuleFit *fit, double rate)
{
	double shared = (double) fit->shared;
	double removals = (double) fit->removals;
	double agreements = shared - (double) fit->groups - removals;
	double log_ways = lgamma(shared + 1) - lgamma(removals + 1) - lgamma(shared - removals + 1);

	if (removals >= rate * (agreements + removals))
		return 1;
	return exp(Min(0, log_ways + removals * log(rate) + agreements * log1p(-rate)));
}

/* Measures one rule, and adds what it shows to the result of its left side's subsets. */
static void
measure(RuleSearch *search, const CodedRule *rule, SubsetResult *result)
{
	const Clusters *clusters = &search->levels[rule->nlhs];
	RuleFit fit = {*rule, .rows = count_rows(search, rule), .minimal = !result->holds, .chance = 1};
	bool hopeless = fit.rows == 0 && search->table->columns.nrows > 0;
	double commonest;
	double simpler;
	double rate;
	WeightedSums sums = {0};

	cluster_tally_start(search->tally, clusters, rule->rhs);
	while (!hopeless && cluster_tally_next(search->tally))
	{
		add_group(search, &fit, &sums);
		hopeless = is_hopeless(search, &fit, &sums);
	}
	commonest = hopeless ? 0 : value_weights_greatest(&search->weights);
	value_weights_reset(&search->weights);

	rate = fit.groups > 0 ? sums.removals / sums.spare_rows : 1;
	simpler = fit.groups > 0 ? Min(result->rate, 1 - commonest / sums.rows) : 0;
	result->rate = (float) Min(result->rate, rate);
	result->exact = fit.removals == 0;
	if (hopeless)
		return;
	result->holds = true;
	if (rule->nlhs > 0 && simpler > rate + MIN_RATE_IMPROVEMENT)
	{
		fit.lift = 1 - rate / simpler;
		fit.significance = -expm1(-(simpler - rate) * (double) (fit.shared - fit.groups) /
								  (LUCKY_DISAGREEMENTS * rule->nlhs));
		fit.chance = Min(1, probability_of_fit(&fit, simpler) * search->ntried[rule->nlhs]);
	}
	search->options->visit(search->options->arg, &fit);
}

static Image
set_image(const RuleSearch *search)
{
	return (Image){(const char *) search->set, search->words * sizeof(FieldWord)};
}

/* Combines the results of a left side's subsets.  Returns false if one was not worth extending. */
static bool
inherit(RuleSearch *search, const CodedRule *rule, SubsetResult *results)
{
	for (int rhs = 0; rhs < search->nfields; rhs++)
		results[rhs] = (SubsetResult){.rate = 1};
	for (int i = 0; i < rule->nlhs; i++)
	{
		const SubsetResult *parent;
		Code number;

		set_remove(search->set, rule->lhs[i]);
		number = dictionary_find_bytes(search->known, set_image(search));
		set_add(search->set, rule->lhs[i]);
		if (number == NULL_CODE)
			return false;
		parent = search->results + (Size) (number - 1) * search->nfields;
		if (parent[rule->lhs[i]].exact && search->options->nulls == NULLS_EQUAL)
			return false;
		for (int rhs = 0; rhs < search->nfields; rhs++)
			results[rhs] = (SubsetResult){Min(results[rhs].rate, parent[rhs].rate),
										  results[rhs].holds || parent[rhs].holds,
										  results[rhs].exact || parent[rhs].exact};
	}
	return true;
}

/* Measures the present left side against each right side, and then its extensions. */
static void
visit_left_side(RuleSearch *search, int size)
{
	CodedRule rule = {size, search->lhs + search->max_lhs - size};
	Size first = (Size) dictionary_size(search->known) * search->nfields;

	search->results =
		budget_reserve(search->table->budget, search->results, &search->results_capacity,
					   first + search->nfields + 1, sizeof(SubsetResult));
	spend(&search->table->runtime, (Work) search->nfields * (size + 1) * 4);
	if (!inherit(search, &rule, search->results + first))
		return;
	progress_advance(1);
	if (size > 0)
		clusters_split(&search->splitter, &search->levels[size - 1], ALL_ROWS, rule.lhs[0],
					   &search->levels[size]);
	for (rule.rhs = 0; rule.rhs < search->nfields; rule.rhs++)
		if (!set_has(search->set, rule.rhs) && !search->results[first + rule.rhs].exact)
			measure(search, &rule, &search->results[first + rule.rhs]);
	if (size == search->max_lhs || search->levels[size].count == 0)
		return;

	dictionary_code_bytes(search->known, set_image(search));
	for (int field = 0; field < (size > 0 ? rule.lhs[0] : search->nfields); field++)
	{
		if (!search->varies[field])
			continue;
		search->lhs[search->max_lhs - size - 1] = field;
		set_add(search->set, field);
		visit_left_side(search, size + 1);
		set_remove(search->set, field);
	}
}

/* Counts the fields that could predict one.  In documents, most never share a row with it. */
static int
count_partners(RuleSearch *search, int rhs)
{
	int count = 0;

	for (int field = 0; field < search->nfields; field++)
		count += field != rhs && search->varies[field] &&
				 count_rows(search, &(CodedRule){1, &field, rhs}) > 0;
	return count;
}

/* Counts the ways to choose "size" things of "count". */
static double
combinations(int count, int size)
{
	double ways = 1;

	for (int i = 1; i <= size; i++)
		ways *= (double) Max(count - i + 1, 0) / i;
	return ways;
}

/* Counts the rules to try, and raises an error before a search that would take too long. */
static void
count_candidates(RuleSearch *search)
{
	int *partners = palloc((search->nfields + 1) * sizeof(int));
	double nleft_sides = 1;
	double skipped = 0;
	int nvarying = 0;

	for (int field = 0; field < search->nfields; field++)
	{
		partners[field] = count_partners(search, field);
		nvarying += search->varies[field];
	}
	for (int size = 1; size <= Min(search->max_lhs, nvarying); size++)
	{
		search->ntried[size] = search->ntried[size - 1];
		for (int rhs = 0; rhs < search->nfields; rhs++)
			search->ntried[size] += combinations(partners[rhs], size);
		nleft_sides += combinations(nvarying, size);
		skipped += combinations(nvarying, size) * search->nfields;
		if (search->ntried[size] + skipped * SKIPPED_COST > MAX_CANDIDATES)
			ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
					errmsg("cannot weigh more than %.0f possible rules", MAX_CANDIDATES),
					errdetail("There are %d fields.", search->nfields),
					hint_ways_out(search->table->budget->function, "Narrow the search with",
								  psprintf("a value of %d for max_lhs, exclude", size - 1), NULL));
	}
	progress_phase("weighing rules", (int64) nleft_sides);
}

void
search_rules(CodedTable *table, const RuleSearchOptions *options)
{
	int nfields = table->columns.nfields;
	RuleSearch search = {table, options, .nfields = nfields, .words = SET_WORDS(nfields),
						 .max_lhs = Min(options->max_lhs, nfields)};

	search.varies = palloc0(nfields + 1);
	search.valued = palloc0((nfields + 1) * sizeof(PagedArray *));
	for (int field = 0; field < nfields; field++)
		survey_field(&search, field);
	search.ntried = palloc0((search.max_lhs + 1) * sizeof(double));
	count_candidates(&search);

	coded_table_splitter(table, &search.splitter, options->nulls != NULLS_EQUAL,
						 search.max_lhs + 1);
	search.tally = cluster_tally_create(&search.splitter);
	search.lhs = palloc((search.max_lhs + 1) * sizeof(int));
	search.levels = palloc0((search.max_lhs + 1) * sizeof(Clusters));
	search.weights = value_weights_create(table, &search.splitter);
	search.known = dictionary_create(table->budget, DICTIONARY_HASHED, NULL, NULL);
	clusters_of_all(&search.splitter, &search.levels[0]);
	visit_left_side(&search, 0);

	for (int size = 0; size <= search.max_lhs; size++)
		clusters_free(&search.splitter, &search.levels[size]);
	for (int field = 0; field < nfields; field++)
		paged_array_free(search.valued[field]);
	cluster_tally_free(search.tally);
	splitter_free(&search.splitter);
	dictionary_free(search.known);
	runtime_free(&table->runtime, search.results);
	value_weights_free(&search.weights);
}
