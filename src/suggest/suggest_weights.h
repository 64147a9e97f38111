/*
 * suggest_weights.h
 *	  The constants by which rules are judged to last.
 *
 * These are judgements.  A false alarm costs more than a missed fault, so they lean towards
 * suggesting nothing.  After changing one, run test/bench/suggestions.
 */
#ifndef COD3_SUGGEST_WEIGHTS_H
#define COD3_SUGGEST_WEIGHTS_H

/* Confidence */

/* By the rule of three, what has not happened in n trials may still happen in 3 of every n. */
#define UNSEEN_FAILURES 3.0

/* What only the rows speak for needs 27 trials.  Keys and references have their names besides. */
#define MIN_CONFIDENCE 0.9

/* A rate can drift in ways that a law cannot. */
#define CONFIDENCE_IN_RATE 0.95

/* A watch tests its rate at every commit, so the margin must be wider than for a single test. */
#define MARGIN_IN_ERRORS 4.0

/* The last fifth of a history shows where a rate is heading. */
#define LATEST_PERIODS 4

/* A key, a reference or a dependency that needs a larger tolerance would hide a bad batch in it. */
#define MAX_TOLERATED_ERROR 0.03

/* When so few orphans came tells too little to be worth a scan. */
#define MAX_UNDATED_ORPHANS 10

/* A table with more references records events, which may recur.  Even with these few it may. */
#define MAX_LINKED_FIELDS 3
#define CONFIDENCE_IN_LINK 0.8

/* The share of links that chance repeats grows with the table, which may grow by this factor. */
#define LINK_GROWTH_ALLOWED 4

/* Links that repeat more than this, in all or for what chance would give, are allowed to. */
#define MAX_LINK_TOLERANCE 0.005
#define MAX_SHARE_OF_CHANCE 0.05

/* Histories */

/* A path or a kind with fewer rows could not reach MIN_CONFIDENCE. */
#define MIN_HISTORY_ROWS 27

/* Each path takes a column as long as the table, however few rows have it. */
#define MAX_HISTORY_PATHS 1000

/* The order of arrival */

/* With so many rows, chance moves a trend by about 0.05. */
#define TREND_ROWS 200
#define MIN_UNTIED_PAIRS 0.25

/* Two series that lie one after the other have a trend of 0.5.  Each grows, but they do not mix. */
#define MIN_GROWTH_TREND 0.4
#define MIN_CLUE_TREND 0.65

/* A clue must place nearly all rows, and numbers with many gaps may have been drawn at random. */
#define MIN_CLUE_SUPPORT 0.9
#define MIN_CLUE_DENSITY 0.9

/* Dependencies */

/* Prose and values that hardly repeat are on neither side of a rule that anyone would state. */
#define MAX_DEPENDENT_LENGTH 200
#define MAX_DEPENDENT_UNIQUENESS 0.9

#define MAX_DEPENDENCY_FIELDS 64
#define MAX_RANKED_DEPENDENCIES 100
#define MAX_DEPENDENCIES 10

/* Below this, a rule is more likely a tendency than part of the design. */
#define MIN_DEPENDENCY_SCORE 0.5

/* Exceptions are taken for mistakes only if they are few, and most rows could have been one. */
#define MAX_DEPENDENCY_ERROR 0.005
#define MIN_INEXACT_REPEATS 0.9

/* The same mistake is seldom made twice in a row. */
#define MAX_REPEATED_EXCEPTIONS 0.5

/* Volume */

/* Transactions that roll back leave a few gaps in a sequence too. */
#define MIN_UNBROKEN_DENSITY 0.97

/* A queue has fewer rows than this share of those that it has ever had. */
#define MAX_QUEUE_DENSITY 0.01

/* The share of its rows that a table must keep.  A job that prunes old rows seldom takes half. */
#define KEPT_WITHOUT_DELETES 0.9
#define KEPT_WITH_DELETES 0.5

/* Freshness */

/* A feed may be silent for three of its longest pauses, and is current within two. */
#define PAUSES_ALLOWED 3
#define CURRENT_PAUSES 2
#define MAX_CLOCK_SKEW (5 * USECS_PER_MINUTE)

/* Older times say little of a feed, and some stand for "never". */
#define FEED_MEMORY (5 * 365 * USECS_PER_DAY)

/* A feed that has been seen for less than a week may yet rest from Friday to Monday. */
#define WEEKLY_CYCLE (7 * USECS_PER_DAY)
#define LONG_WEEKEND (3 * USECS_PER_DAY)

/*
 * One whose longest pause is within this factor of the mean is written by a timer, which does not
 * rest.  But so is a bulk load, which seldom takes an hour.
 */
#define MAX_CLOCKWORK_PAUSE 3
#define MIN_CLOCKWORK_SPAN USECS_PER_HOUR

#endif
