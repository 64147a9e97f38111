/*
 * outlook.h
 *	  Whether a rule would have lasted, and how many exceptions it must tolerate.
 */
#ifndef COD3_OUTLOOK_H
#define COD3_OUTLOOK_H

#include "suggest/history.h"

/* A history is cut into so many periods of equally many rows. */
#define HISTORY_PERIODS 20

/* How a rule has fared in each period.  It starts as zeros. */
typedef struct TrackRecord
{
	int64 checked[HISTORY_PERIODS];
	int64 broken[HISTORY_PERIODS];
} TrackRecord;

typedef struct Outlook
{
	bool lasts; /* if not, the rule is not to be suggested */
	double max_error;
	double confidence;
	int64 checked; /* in all periods */
	int64 broken;
} Outlook;

extern double confidence_after(double trials);
extern Outlook judge_record(const TrackRecord *record);

/* The first row of a period.  That of HISTORY_PERIODS is the end of the history. */
static inline RowId
period_start(const History *history, int period)
{
	return (RowId) ((uint64) history_length(history) * period / HISTORY_PERIODS);
}

/* A rule that is learned from the rows before this one is tested on the rest. */
static inline RowId
first_later_row(const History *history)
{
	return period_start(history, HISTORY_PERIODS / 2);
}

#endif
