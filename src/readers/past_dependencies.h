/*
 * past_dependencies.h
 *	  Walks a monitor's dependencies back through its history.
 */
#ifndef COD3_PAST_DEPENDENCIES_H
#define COD3_PAST_DEPENDENCIES_H

#include "store/history_scan.h"

typedef struct Stability
{
	List *lhs; /* names */
	const char *rhs;
	double held;
} Stability;

/* The history must reach back to the time that is asked for; "present" is the published answer. */
extern Answer *dependencies_as_of(Budget *budget, const History *history, const Answer *present,
								  TimestampTz time);
extern void dependencies_stability(Budget *budget, const History *history, const Answer *present,
								   TimestampTz since, TimestampTz until,
								   void (*visit)(void *arg, const Stability *stability), void *arg);

#endif
