/*
 * timeline.h
 *	  Walks a monitor's dependencies back through its history.
 */
#ifndef COD3_TIMELINE_H
#define COD3_TIMELINE_H

#include "store/history_reading.h"

typedef struct Stability
{
	List *lhs; /* names */
	const char *rhs;
	double held;
} Stability;

/* The history must reach back to the time that is asked for; "present" is the published answer. */
extern Answer *timeline_answer_at(Budget *budget, const History *history, const Answer *present,
								  TimestampTz time);
extern void timeline_stability(Budget *budget, const History *history, const Answer *present,
							   TimestampTz since, TimestampTz until,
							   void (*visit)(void *arg, const Stability *stability), void *arg);

#endif
