/*
 * tests.h
 *	  What the engine's test files share.
 */
#ifndef COD3_TEST_TESTS_H
#define COD3_TEST_TESTS_H

#include "subject.h"

/* Prints one line of TAP. */
extern void report(bool passed, const char *name);

/* A test seeds the state, and then draws numbers from 0 up to a limit, or 0 if that is 0. */
extern uint64_t random_state;
extern int below(int limit);

extern void run_examples(void);
extern void run_properties(uint64_t seed, int scale);
extern void run_approximations(uint64_t seed, int scale);
extern void run_sieving(uint64_t seed, int scale);
extern void run_splitting(uint64_t seed, int scale);

#endif
