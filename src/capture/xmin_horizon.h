/*
 * xmin_horizon.h
 *	  Keeps VACUUM from the old rows that a worker may yet read, in its own database only.
 */
#ifndef COD3_XMIN_HORIZON_H
#define COD3_XMIN_HORIZON_H

#include "utils/snapshot.h"

/* A worker begins and commits all its transactions with these. */
extern void horizon_start_transaction(void);
extern void horizon_commit_transaction(void);

/* These surround an abort, and code that begins and ends transactions by itself. */
extern void horizon_pass_to_slot(void);
extern void horizon_take_from_slot(void);

extern TransactionId horizon_of_snapshot(Snapshot snapshot);
extern void horizon_set(TransactionId xmin);

#endif
