/*
 * miner.c
 *	  Measures how well each small left side predicts each other field.
 *
 * The g3 error flatters two kinds of accident: a left side that is nearly a key, and a right side
 * that is nearly constant.  So a rule is also given a rate of disagreement, among only the rows
 * that could disagree, and compared with the best rate of any simpler rule.  In that rate a group
 * weighs as the square root of its size, so that one placeholder value does not decide it.
 *
 * Left sides are visited depth first, adding ever lower fields, which brings each after all of
 * its subsets.
 */
#include "compat.h"

#include <math.h>

#include "repairs/miner.h"

/* The most pairs of left and right side to measure, and what one that needs none counts as. */
#define MAX_CANDIDATES 1e8
#define SKIPPED_COST 0.02

/* A hasty miner gives up on a rule that disagrees this often after so many groups and rows. */
#define HOPELESS_RATE 0.6
#define HOPELESS_GROUPS 16
#define HOPELESS_ROWS 200

/* Avoiding this many disagreements, for each field on the left, is no longer luck. */
#define LUCKY_DISAGREEMENTS 5.0

/* What a left side and its subsets have shown about one right side. */
typedef struct Precedent
{
	float rate; /* the least */
	bool holds; /* is any within max_error? */
	bool exact; /* does any hold without exception, if only for want of rows? */
} Precedent;

typedef struct Miner
{
	Sheet *sheet;
	const MinerOptions *options;
	Splitter splitter;
	int nfields;
	int words;
	int max_lhs;
	bool *varies;	   /* by field: can it tell rows apart? */
	uint64 **valued;   /* by field: a bit for each row that counts, or NULL if all do */
	Clusters *levels;  /* by size of left side */
	double *weights;   /* by code; all zero between rules */
	Code *weighed;	   /* the codes whose weights are not */
	Dictionary *known; /* the left sides that have precedents */
	Precedent *precedents;
	Size precedents_capacity;

	FieldSet set;
	int *lhs; /* filled from its end, so that it ascends */
} Miner;

/* Sums over a rule's groups, weighted. */
typedef struct Sums
{
	double rows;
	double spare_rows; /* all but one of each group */
	double removals;
	Size nweighed;
} Sums;

static void
survey_field(Miner *miner, int field)
{
	const Columns *columns = &miner->sheet->columns;
	const Code *codes = columns->codes[field];
	uint64 *valued =
		runtime_zeroed(&miner->sheet->runtime, columns->nrows / 64 + 1, sizeof(uint64));
	Code first = NULL_CODE;
	RowId nvalued = 0;

	for (RowId row = 0; row < columns->nrows; row++)
	{
		spend(&miner->sheet->runtime, 2);
		if (codes[row] == NULL_CODE)
			continue;
		first = nvalued++ == 0 ? codes[row] : first;
		miner->varies[field] |= codes[row] != first;
		set_add(valued + row / 64, (int) (row % 64));
	}
	if (nvalued < columns->nrows && miner->options->nulls != NULLS_IGNORE)
		miner->varies[field] |= nvalued > 0 || miner->options->nulls == NULLS_DISTINCT;
	if (nvalued < columns->nrows && miner->options->nulls == NULLS_IGNORE)
		miner->valued[field] = valued;
	else
		pfree(valued);
}

/* The rows that the rule does not skip. */
static int64
count_rows(Miner *miner, const CodedRule *rule)
{
	RowId nrows = miner->sheet->columns.nrows;
	const uint64 *bitmaps[MAX_FIELDS];
	int nbitmaps = 0;
	int64 count = 0;

	for (int i = 0; i <= rule->nlhs; i++)
	{
		bitmaps[nbitmaps] = miner->valued[i < rule->nlhs ? rule->lhs[i] : rule->rhs];
		nbitmaps += bitmaps[nbitmaps] != NULL;
	}
	if (nbitmaps == 0)
		return nrows;
	for (RowId word = 0; word <= nrows / 64; word++)
	{
		uint64 all = bitmaps[0][word];

		for (int i = 1; i < nbitmaps; i++)
			all &= bitmaps[i][word];
		count += __builtin_popcountll(all);
	}
	spend(&miner->sheet->runtime, nrows / 16 + 8);
	return count;
}

static void
add_group(Miner *miner, const RowId *rows, Size size, Fit *fit, Sums *sums)
{
	Splitter *splitter = &miner->splitter;
	Size ndistinct = splitter_tally(splitter, rows, size, fit->rule.rhs);
	uint32 most = 1;
	double weight;

	if (miner->options->nulls == NULLS_IGNORE)
		size -= splitter->tally[NULL_CODE];
	if (miner->options->nulls != NULLS_EQUAL)
		splitter->tally[NULL_CODE] = 0;
	weight = size > 1 ? 1 / sqrt((double) size) : 0;
	for (Size i = 0; i < ndistinct; i++)
	{
		Code code = splitter->distinct[i];
		uint32 count = splitter->tally[code];

		if (size > 1 && count > 0 && miner->weights[code] == 0)
			miner->weighed[sums->nweighed++] = code;
		miner->weights[code] += weight * count;
		most = Max(most, count);
		splitter->tally[code] = 0;
	}
	if (size < 2)
		return;
	fit->groups++;
	fit->shared += (int64) size;
	fit->removals += (int64) size - most;
	sums->rows += weight * (double) size;
	sums->spare_rows += weight * (double) (size - 1);
	sums->removals += weight * (double) (size - most);
}

static bool
is_hopeless(const Miner *miner, const Fit *fit, const Sums *sums)
{
	return fit_error(fit) > miner->options->max_error ||
		   (miner->options->hasty && fit->groups >= HOPELESS_GROUPS &&
			fit->shared >= HOPELESS_ROWS && sums->removals > HOPELESS_RATE * sums->spare_rows);
}

/* Measures one rule, and adds what it shows to the precedent of its subsets. */
static void
measure(Miner *miner, const CodedRule *rule, Precedent *precedent)
{
	const Clusters *clusters = &miner->levels[rule->nlhs];
	Fit fit = {*rule, .rows = count_rows(miner, rule), .minimal = !precedent->holds};
	bool hopeless = fit.rows == 0 && miner->sheet->columns.nrows > 0;
	double commonest = 0;
	double simpler;
	double rate;
	Sums sums = {0};

	for (Size i = 0, start = 0; i < clusters->count && !hopeless; start = clusters->ends[i++])
	{
		add_group(miner, clusters->rows + start, clusters->ends[i] - start, &fit, &sums);
		hopeless = is_hopeless(miner, &fit, &sums);
	}
	for (Size i = 0; i < sums.nweighed; i++)
	{
		commonest = Max(commonest, miner->weights[miner->weighed[i]]);
		miner->weights[miner->weighed[i]] = 0;
	}

	rate = fit.groups > 0 ? sums.removals / sums.spare_rows : 1;
	simpler = fit.groups > 0 ? Min(precedent->rate, 1 - commonest / sums.rows) : 0;
	precedent->rate = (float) Min(precedent->rate, rate);
	precedent->exact = fit.removals == 0;
	if (hopeless)
		return;
	precedent->holds = true;
	if (rule->nlhs > 0 && simpler > rate + 1e-6)
	{
		fit.lift = 1 - rate / simpler;
		fit.significance = -expm1(-(simpler - rate) * (double) (fit.shared - fit.groups) /
								  (LUCKY_DISAGREEMENTS * rule->nlhs));
	}
	miner->options->visit(miner->options->arg, &fit);
}

static Image
set_image(const Miner *miner)
{
	return (Image){(const char *) miner->set, miner->words * sizeof(FieldWord)};
}

/* Combines the subsets' precedents.  Returns false if one of them was not worth extending. */
static bool
inherit(Miner *miner, const CodedRule *rule, Precedent *precedents)
{
	for (int rhs = 0; rhs < miner->nfields; rhs++)
		precedents[rhs] = (Precedent){.rate = 1};
	for (int i = 0; i < rule->nlhs; i++)
	{
		const Precedent *parent;
		Code number;

		set_remove(miner->set, rule->lhs[i]);
		number = dictionary_find_bytes(miner->known, set_image(miner));
		set_add(miner->set, rule->lhs[i]);
		if (number == NULL_CODE)
			return false;
		parent = miner->precedents + (Size) (number - 1) * miner->nfields;
		if (parent[rule->lhs[i]].exact && miner->options->nulls == NULLS_EQUAL)
			return false;
		for (int rhs = 0; rhs < miner->nfields; rhs++)
			precedents[rhs] = (Precedent){Min(precedents[rhs].rate, parent[rhs].rate),
										  precedents[rhs].holds || parent[rhs].holds,
										  precedents[rhs].exact || parent[rhs].exact};
	}
	return true;
}

static void
visit_left_side(Miner *miner, int size)
{
	CodedRule rule = {size, miner->lhs + miner->max_lhs - size};
	Size first = (Size) dictionary_size(miner->known) * miner->nfields;

	miner->precedents =
		budget_reserve(miner->sheet->budget, miner->precedents, &miner->precedents_capacity,
					   first + miner->nfields + 1, sizeof(Precedent));
	spend(&miner->sheet->runtime, (Work) miner->nfields * (size + 1) * 4);
	if (!inherit(miner, &rule, miner->precedents + first))
		return;
	if (size > 0)
		clusters_split(&miner->splitter, &miner->levels[size - 1], ALL_ROWS, rule.lhs[0],
					   &miner->levels[size]);
	for (rule.rhs = 0; rule.rhs < miner->nfields; rule.rhs++)
		if (!set_has(miner->set, rule.rhs) && !miner->precedents[first + rule.rhs].exact)
			measure(miner, &rule, &miner->precedents[first + rule.rhs]);
	if (size == miner->max_lhs || miner->levels[size].count == 0)
		return;

	dictionary_code_bytes(miner->known, set_image(miner));
	for (int field = 0; field < (size > 0 ? rule.lhs[0] : miner->nfields); field++)
	{
		if (!miner->varies[field])
			continue;
		miner->lhs[miner->max_lhs - size - 1] = field;
		set_add(miner->set, field);
		visit_left_side(miner, size + 1);
		set_remove(miner->set, field);
	}
}

/* The fields that could be on the left of one.  In documents, most never share a row with it. */
static int
count_partners(Miner *miner, int rhs)
{
	int count = 0;

	for (int field = 0; field < miner->nfields; field++)
		count += field != rhs && miner->varies[field] &&
				 count_rows(miner, &(CodedRule){1, &field, rhs}) > 0;
	return count;
}

/* The ways to choose "size" of "count". */
static double
combinations(int count, int size)
{
	double ways = 1;

	for (int i = 1; i <= size; i++)
		ways *= (double) Max(count - i + 1, 0) / i;
	return ways;
}

static void
limit_candidates(Miner *miner)
{
	int *partners = palloc((miner->nfields + 1) * sizeof(int));
	double candidates = 0;
	int nvarying = 0;

	for (int field = 0; field < miner->nfields; field++)
	{
		partners[field] = count_partners(miner, field);
		nvarying += miner->varies[field];
	}
	for (int size = 1; size <= Min(miner->max_lhs, nvarying); size++)
	{
		for (int rhs = 0; rhs < miner->nfields; rhs++)
			candidates +=
				combinations(partners[rhs], size) + combinations(nvarying, size) * SKIPPED_COST;
		if (candidates > MAX_CANDIDATES)
			ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
					errmsg("cannot weigh more than %.0f possible rules", MAX_CANDIDATES),
					errdetail("There are %d fields.", miner->nfields),
					hint_ways_out(miner->sheet->budget->function, "Narrow the search with",
								  psprintf("a value of %d for max_lhs, exclude", size - 1), NULL));
	}
}

void
mine_rules(Sheet *sheet, const MinerOptions *options)
{
	Runtime *runtime = &sheet->runtime;
	int nfields = sheet->columns.nfields;
	Miner miner = {sheet, options, .nfields = nfields, .words = SET_WORDS(nfields),
				   .max_lhs = Min(options->max_lhs, nfields)};

	miner.varies = palloc0(nfields + 1);
	miner.valued = palloc0((nfields + 1) * sizeof(uint64 *));
	for (int field = 0; field < nfields; field++)
		survey_field(&miner, field);
	limit_candidates(&miner);

	splitter_init(&miner.splitter, runtime, &sheet->columns, options->nulls != NULLS_EQUAL);
	miner.lhs = palloc((miner.max_lhs + 1) * sizeof(int));
	miner.levels = palloc0((miner.max_lhs + 1) * sizeof(Clusters));
	miner.weights = runtime_zeroed(runtime, sheet->columns.ncodes, sizeof(double));
	miner.weighed = runtime_resize(runtime, NULL, sheet->columns.ncodes, sizeof(Code));
	miner.known = dictionary_create(sheet->budget, DICTIONARY_HASHED, NULL, NULL);
	clusters_of_all(&miner.splitter, &miner.levels[0]);
	visit_left_side(&miner, 0);

	for (int size = 0; size <= miner.max_lhs; size++)
		clusters_free(&miner.splitter, &miner.levels[size]);
	for (int field = 0; field < nfields; field++)
		runtime_free(runtime, miner.valued[field]);
	splitter_free(&miner.splitter);
	dictionary_free(miner.known);
	runtime_free(runtime, miner.precedents);
	runtime_free(runtime, miner.weights);
	runtime_free(runtime, miner.weighed);
}
