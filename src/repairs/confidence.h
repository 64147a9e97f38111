/*
 * confidence.h
 *	  The chance that a repair by a discovered rule is right.
 */
#ifndef COD3_CONFIDENCE_H
#define COD3_CONFIDENCE_H

#include "repairs/predictions.h"

/* What an accused cell holds.  Each sort is weighed in its own way. */
typedef enum SuspectSort
{
	SUSPECT_NULL,
	SUSPECT_MISSPELT,	 /* the leader of its group, misspelt */
	SUSPECT_STRAY,		 /* another value that leads no group */
	SUSPECT_ESTABLISHED, /* a value that leads some other group */
	SUSPECT_REPORT,		 /* anything, among reports on one subject */
	NUM_SUSPECT_SORTS
} SuspectSort;

/* What the rules together make of one cell. */
typedef struct Accusation
{
	int rule;			/* the number of the one that objects most */
	double votes;		/* from 0 to 1: the weight of those that want its value, less the others */
	double against;		/* the weight of the strongest that does not, or would then be broken */
	double credibility; /* of its left side */
	SuspectSort sort;
} Accusation;

/* Of a sample of accused cells, how many are clearly wrong. */
typedef struct Dirt
{
	double accused;
	double clear;
} Dirt;

/* What is known apart from the row.  All zero stands for a table of which nothing is. */
typedef struct Circumstances
{
	Dirt dirt;
	Dirt dirt_by_sort[NUM_SUSPECT_SORTS];
	bool is_arrival;
} Circumstances;

extern SuspectSort suspect_sort(const JudgedRow *judged, int number);
extern double confidence_in(const JudgedRow *judged, const Accusation *accusation,
							const Circumstances *circumstances);
extern void note_dirt(Circumstances *circumstances, const Accusation *accusation,
					  double confidence);

#endif
