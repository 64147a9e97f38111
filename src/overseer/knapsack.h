/*
 * knapsack.h
 *	  Picks the items of greatest total value, within a weight and a number of items.
 */
#ifndef COD3_KNAPSACK_H
#define COD3_KNAPSACK_H

typedef struct KnapsackItem
{
	double value;
	double weight;
	bool taken; /* the result */
} KnapsackItem;

extern void knapsack_pack(KnapsackItem *items, int nitems, int64 most_weight, int most_items);

#endif
