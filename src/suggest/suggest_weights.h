/*
 * suggest_weights.h
 *	  The constants by which rules are judged to last.
 */
#ifndef COD3_SUGGEST_WEIGHTS_H
#define COD3_SUGGEST_WEIGHTS_H

/* By the rule of three, what has not happened in n trials may still happen in 3 of every n. */
#define UNSEEN_FAILURES 3.0

/* Nothing less is suggested.  A rule without exceptions needs 27 trials for it. */
#define MIN_CONFIDENCE 0.9

/* A rate can drift in ways that a law cannot. */
#define CONFIDENCE_IN_RATE 0.95

/* A watch tests its rate at every commit, so the margin must be wider than for a single test. */
#define MARGIN_IN_ERRORS 4.0

/* The last fifth of a history shows where a rate is heading. */
#define LATEST_PERIODS 4

#endif
