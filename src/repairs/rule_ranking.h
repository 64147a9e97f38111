/*
 * rule_ranking.h
 *	  Orders a table's rules so that those a person would state come first.
 */
#ifndef COD3_RULE_RANKING_H
#define COD3_RULE_RANKING_H

#include "repairs/rule_search.h"

/* Why a dependency holds.  The last two have no score. */
typedef enum RuleStanding
{
	STANDING_RULE,	   /* the rows bear it out */
	STANDING_IMPLIED,  /* they do, but it follows from other rules */
	STANDING_CONSTANT, /* it has no left side */
	STANDING_KEY,	   /* its left side hardly ever repeats, and so would determine anything */
	STANDING_ACCIDENT  /* luck or a simpler rule accounts for it */
} RuleStanding;

extern const char *const standing_names[];

typedef struct RankedRule
{
	RuleFit fit;
	RuleStanding standing;
	double merit; /* of the rule by itself, from 0 to 1 */
	double score; /* less, if better rules imply it */
} RankedRule;

typedef struct RankingOptions
{
	int max_lhs;
	double max_error;
	NullsReading nulls;
	int top;
	int standings; /* a bit for each that is wanted */
} RankingOptions;

typedef struct RuleRanking
{
	RankedRule *rules; /* best first */
	Size count;
} RuleRanking;

extern RuleRanking rank_rules(CodedTable *table, const RankingOptions *options);

#endif
