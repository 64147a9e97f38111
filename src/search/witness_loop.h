/*
 * witness_loop.h
 *	  Finds the exact answer for rows that the engine does not hold, by having its guesses verified.
 */
#ifndef COD3_WITNESS_LOOP_H
#define COD3_WITNESS_LOOP_H

#include "engine/engine.h"
#include "engine/verification.h"
#include "support/budget.h"

/*
 * Checks each candidate against all rows.  For each right side that fails, it must pass to
 * candidates_learn the agree set of two rows that show it.  It may give up, and return false.
 */
typedef bool (*CandidateVerifier)(void *arg, Candidates *candidates);

extern bool witness_loop(Budget *budget, Engine *engine, CandidateVerifier verify, void *arg);

#endif
