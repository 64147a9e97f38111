/*
 * verification.h
 *	  Dependencies that may hold, and checking them against some rows.
 */
#ifndef COD3_VERIFICATION_H
#define COD3_VERIFICATION_H

#include "clusters.h"
#include "set_list.h"

#define NOTED_FAILURES 4

typedef struct Failure
{
	size_t candidate;
	int rhs;
} Failure;

typedef struct Candidates
{
	Runtime *runtime;
	int nfields; /* as a right side, this stands for the keys */
	bool distinct_nulls;
	SetList lhs;					  /* no two are the same */
	SetList rhs;					  /* for each left side, the right sides that are still open */
	SetList refuters;				  /* the agree sets that have been found */
	Failure failures[NOTED_FAILURES]; /* that gave the first of those */

	/* Above 0, the candidates are known to fail, and up to so many agree sets are welcome. */
	size_t nwanted;
} Candidates;

/* Hears of the rows that agree on a candidate's left side, if a right side is still open. */
typedef void (*CandidateVisitor)(void *arg, size_t candidate, const Clusters *clusters);

extern void candidates_learn(Candidates *candidates, const FieldWord *agree);
extern size_t candidates_select(const Candidates *candidates, size_t *chosen, size_t count,
								int field);
extern void candidates_check(Candidates *candidates, size_t *chosen, size_t count,
							 const Columns *columns, CandidateVisitor visit, void *arg);

static inline bool
candidate_is_open(const Candidates *candidates, size_t candidate)
{
	return !set_is_empty(candidates->rhs.words, set_list_at(&candidates->rhs, candidate));
}

#endif
