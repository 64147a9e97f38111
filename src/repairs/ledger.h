/*
 * ledger.h
 *	  One rule's counts: for each value of its left side, the rows with each value on its right.
 */
#ifndef COD3_LEDGER_H
#define COD3_LEDGER_H

#include "repairs/sheet.h"

/* How the rows of one group vote, as one row sees it. */
typedef struct Vote
{
	Code group;		  /* NULL_CODE if there is none */
	Code leader;	  /* a commonest value */
	uint32 leading;	  /* its rows */
	uint32 runner_up; /* those of the next commonest */
	uint32 rows;	  /* with any value */
	uint32 alike;	  /* with the row's own value, which may be NULL */
} Vote;

typedef struct Ledger Ledger;

typedef void (*VoteVisitor)(void *arg, Code value, const Vote *vote);

extern Ledger *ledger_create(Budget *budget, const CodedRule *rule);
extern Code ledger_count(Ledger *ledger, const Code *row, int64 copies);
extern Vote ledger_tally_vote(Ledger *ledger, Code tally);
extern Vote ledger_vote(Ledger *ledger, const Code *row);
extern uint32 ledger_rows_with(Ledger *ledger, Code group, Code value);
extern Code ledger_groups(const Ledger *ledger);
extern void ledger_visit(Ledger *ledger, VoteVisitor visit, void *arg);

static inline bool
vote_is_decided(const Vote *vote)
{
	return vote->leading > vote->runner_up;
}

#endif
