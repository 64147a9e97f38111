/*
 * trial.h
 *	  Checks some rules in all of a table's rows, as cod3_check would.
 */
#ifndef COD3_TRIAL_H
#define COD3_TRIAL_H

#include "suggest/outlook.h"
#include "suggest/suggestion.h"

typedef struct Trial
{
	const Suggestion *suggestion;
	const Source *parent; /* of a foreign key, which is read as the same role again */

	/* The results. */
	bool is_known; /* was any row checked? */
	bool holds;
	TrackRecord orphans; /* of a foreign key, in the order of the scan */
} Trial;

extern void run_trials(const History *history, const List *trials);

#endif
