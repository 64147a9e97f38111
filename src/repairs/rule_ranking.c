/*
 * rule_ranking.c
 *	  Orders a table's rules so that those a person would state come first.
 *
 * Each rule first gets a merit from its own figures.  The best are then compared with each other,
 * and those that only repeat what others say lose some of their score.  A rule that luck could
 * account for scores nothing, so all such come after the others.
 */
#include "compat.h"

#include <math.h>

#include "repairs/repair_weights.h"
#include "repairs/rule_ranking.h"

/* Only so many of the best rules are compared with each other. */
#define MAX_COMPARED 1000

const char *const standing_names[] = {"rule", "implied", "constant", "key", "accident", NULL};

typedef struct RuleRanker
{
	CodedTable *table;
	int standings;
	RuleRanking ranking;
	Size capacity;
	Size wanted;
} RuleRanker;

static double
merit_of(const RuleFit *fit, const Columns *columns)
{
	double coverage = (double) fit->rows / columns->nrows;
	double repetition = (double) (fit->shared - fit->groups) / (double) fit->rows;
	double exactness = 1 - fit_error(fit);

	if (fit->rule.nlhs == 0)
		return CONSTANT_MERIT * coverage * repetition *
			   (fit->removals == 0 ? 1 : exactness * NEAR_CONSTANT_FACTOR);

	return fit->lift * fit->significance * exactness * sqrt(repetition) *
		   pow(coverage, COVERAGE_EXPONENT) * pow(EXTRA_FIELD_FACTOR, fit->rule.nlhs - 1);
}

static RuleStanding
standing_of(const RuleFit *fit)
{
	if (fit->rule.nlhs == 0)
		return STANDING_CONSTANT;
	if ((double) (fit->shared - fit->groups) <= MAX_KEY_REPEATS * (double) fit->rows)
		return STANDING_KEY;
	return fit->chance <= MAX_CHANCE && fit->lift >= MIN_RULE_LIFT ? STANDING_RULE
																   : STANDING_ACCIDENT;
}

static int
compare_rules(const void *a, const void *b, void *arg)
{
	const RankedRule *left = a;
	const RankedRule *right = b;

	if (left->score != right->score)
		return left->score > right->score ? -1 : 1;
	if (left->score == 0 && left->merit != right->merit)
		return left->merit > right->merit ? -1 : 1;
	if (left->fit.rule.nlhs != right->fit.rule.nlhs)
		return left->fit.rule.nlhs - right->fit.rule.nlhs;
	for (int i = 0; i < left->fit.rule.nlhs; i++)
		if (left->fit.rule.lhs[i] != right->fit.rule.lhs[i])
			return left->fit.rule.lhs[i] - right->fit.rule.lhs[i];
	return left->fit.rule.rhs - right->fit.rule.rhs;
}

static void
keep_best(RuleRanking *ranking, Size count)
{
	if (ranking->count > 1)
		qsort_interruptible(ranking->rules, ranking->count, sizeof(RankedRule), compare_rules,
							NULL);
	while (ranking->count > count)
		pfree(ranking->rules[--ranking->count].fit.rule.lhs);
}

static bool
is_wanted(const RuleRanker *ranker, RuleStanding standing)
{
	return (ranker->standings & (1 << standing)) != 0;
}

/* Whether a rule is implied shows only at the end, so until then none counts as such. */
static void
consider(void *arg, const RuleFit *fit)
{
	RuleRanker *ranker = arg;
	RuleRanking *ranking = &ranker->ranking;
	Budget *budget = ranker->table->budget;
	RankedRule rule = {*fit, standing_of(fit)};

	if (fit->rows == 0 ||
		(!fit->minimal && (fit->lift < MIN_IMPROVEMENT || fit->significance < MIN_IMPROVEMENT)))
		return;
	if (!is_wanted(ranker, rule.standing) &&
		!(rule.standing == STANDING_RULE && is_wanted(ranker, STANDING_IMPLIED)))
		return;
	rule.merit = merit_of(fit, &ranker->table->columns);
	rule.score = rule.standing < STANDING_KEY ? rule.merit : 0;
	rule.fit.rule = coded_rule_copy(budget, &fit->rule);
	ranking->rules = budget_reserve(budget, ranking->rules, &ranker->capacity, ranking->count + 1,
									sizeof(RankedRule));
	ranking->rules[ranking->count++] = rule;
	if (ranking->count >= 2 * ranker->wanted)
		keep_best(ranking, ranker->wanted);
}

static bool
may_be_alias(const RankedRule *rule)
{
	return rule->fit.rule.nlhs == 1 && rule->score >= ALIAS_MERIT;
}

/*
 * Of two fields that stand for each other, the identifier tends to come first in the table, so the
 * rules from the other one are demoted.
 */
static void
demote_aliases(RuleRanking *ranking)
{
	RankedRule *end = ranking->rules + Min(ranking->count, MAX_COMPARED);
	FieldSet aliases = {0};

	for (const RankedRule *there = ranking->rules; there < end; there++)
		for (const RankedRule *back = ranking->rules; may_be_alias(there) && back < end; back++)
			if (may_be_alias(back) && back->fit.rule.lhs[0] == there->fit.rule.rhs &&
				back->fit.rule.rhs == there->fit.rule.lhs[0])
				set_add(aliases, Max(there->fit.rule.rhs, back->fit.rule.rhs));
	for (RankedRule *rule = ranking->rules; rule < end; rule++)
		for (int i = 0; rule->standing == STANDING_RULE && i < rule->fit.rule.nlhs; i++)
			if (set_has(aliases, rule->fit.rule.lhs[i]))
				rule->score = rule->merit *= ALIAS_FACTOR;
}

/* Does a rule follow, by transitivity, from others that are about as good and not demoted? */
static bool
is_implied(const RuleRanking *ranking, Size place)
{
	const RankedRule *own = &ranking->rules[place];
	const RankedRule *end = ranking->rules + Min(ranking->count, MAX_COMPARED);
	const CodedRule *rule = &own->fit.rule;
	double least = own->merit * ABOUT_AS_GOOD;
	FieldSet closure = {0};
	bool grew = true;

	for (int i = 0; i < rule->nlhs; i++)
		set_add(closure, rule->lhs[i]);
	while (grew && !set_has(closure, rule->rhs))
	{
		grew = false;
		for (const RankedRule *other = ranking->rules; other < end && other->merit >= least;
			 other++)
		{
			bool applies = other != own && other->standing == STANDING_RULE &&
						   !set_has(closure, other->fit.rule.rhs);

			for (int i = 0; applies && i < other->fit.rule.nlhs; i++)
				applies = set_has(closure, other->fit.rule.lhs[i]);
			if (applies)
				set_add(closure, other->fit.rule.rhs);
			grew |= applies;
		}
	}
	return set_has(closure, rule->rhs);
}

static void
keep_wanted(RuleRanker *ranker)
{
	RuleRanking *ranking = &ranker->ranking;
	Size nkept = 0;

	for (Size place = 0; place < ranking->count; place++)
		if (is_wanted(ranker, ranking->rules[place].standing))
			ranking->rules[nkept++] = ranking->rules[place];
	ranking->count = nkept;
}

/* Returns the best rules.  The first of them are the same whatever "top" is. */
RuleRanking
rank_rules(CodedTable *table, const RankingOptions *options)
{
	RuleRanker ranker = {table, options->standings, .wanted = (Size) options->top + MAX_COMPARED};
	RuleRanking *ranking = &ranker.ranking;

	search_rules(table, &(RuleSearchOptions){options->max_lhs, options->max_error, options->nulls,
											 .visit = consider, .arg = &ranker});
	keep_best(ranking, ranker.wanted);
	if (ranking->count == 0)
		return *ranking;
	demote_aliases(ranking);
	qsort_arg(ranking->rules, Min(ranking->count, MAX_COMPARED), sizeof(RankedRule), compare_rules,
			  NULL);

	/* Going backwards, the worst of rules that imply each other are the ones to be demoted. */
	for (Size place = Min(ranking->count, MAX_COMPARED); place-- > 0;)
	{
		budget_poll(table->budget);
		if (ranking->rules[place].standing == STANDING_RULE && is_implied(ranking, place))
		{
			ranking->rules[place].standing = STANDING_IMPLIED;
			ranking->rules[place].score *= IMPLIED_FACTOR;
		}
	}
	keep_wanted(&ranker);
	keep_best(ranking, options->top);
	return *ranking;
}
