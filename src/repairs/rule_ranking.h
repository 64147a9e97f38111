/*
 * rule_ranking.h
 *	  Orders a table's rules so that those a person would state come first.
 */
#ifndef COD3_RULE_RANKING_H
#define COD3_RULE_RANKING_H

#include "repairs/rule_search.h"

typedef struct RankedRule
{
	RuleFit fit;
	double merit; /* of the rule by itself, from 0 to 1 */
	double score; /* less, if better rules imply it */
} RankedRule;

typedef struct RankingOptions
{
	int max_lhs;
	double max_error;
	NullsReading nulls;
	int top;
} RankingOptions;

typedef struct RuleRanking
{
	RankedRule *rules; /* best first */
	Size count;
} RuleRanking;

extern RuleRanking rank_rules(CodedTable *table, const RankingOptions *options);

#endif
