/*
 * loan.h
 *	  The table cod3.loan, through which a worker lends a verifier the snapshot of an answer.
 */
#ifndef COD3_LOAN_H
#define COD3_LOAN_H

#include "datatype/timestamp.h"
#include "utils/snapshot.h"

#include "store/definition.h"

typedef struct Loan
{
	Snapshot snapshot; /* in which the table had the rows behind the published answer */
	TimestampTz now;   /* where the monitor's window then ended */
	int64 rows;
} Loan;

extern bytea *loan_of_snapshot(MemoryContext context);

/* These need an open catalog. */
extern void loan_store(const Definition *definition, const bytea *snapshot, TimestampTz now,
					   int64 rows);
extern void loan_withdraw(const Definition *definition);
extern bool loan_read(const Definition *definition, Loan *loan);

#endif
