/*
 * pair_history.h
 *	  Gets a caller the references that were gained and lost, as far as the caller may see them.
 */
#ifndef COD3_PAIR_HISTORY_H
#define COD3_PAIR_HISTORY_H

#include "store/reference_log.h"

extern List *read_pair_changes(TimestampTz since, Budget *budget);

#endif
