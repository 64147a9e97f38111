/*
 * ranking.h
 *	  Orders a sheet's rules so that those a person would state come first.
 */
#ifndef COD3_CLEANING_RANKING_H
#define COD3_CLEANING_RANKING_H

#include "repairs/miner.h"

typedef struct RankedRule
{
	Fit fit;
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

typedef struct Ranking
{
	RankedRule *rules; /* best first */
	Size count;
} Ranking;

extern Ranking rank_rules(Sheet *sheet, const RankingOptions *options);

#endif
