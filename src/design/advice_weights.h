/*
 * advice_weights.h
 *	  The thresholds that decide what advice is given.
 *
 * These are judgements.  Advice that a user would reject costs more than advice that is missed, so
 * they lean towards giving none.
 */
#ifndef COD3_ADVICE_WEIGHTS_H
#define COD3_ADVICE_WEIGHTS_H

/* Statistics and lookup tables */

/* The planner gains from a rule that nearly holds.  A lookup table takes only exact ones. */
#define MAX_RULE_ERROR 0.05

/* Below this, a rule is more likely an accident, or an echo of another, than part of the design. */
#define MIN_RULE_MERIT 0.5

/* Each statistics object adds to the time of ANALYZE and of planning. */
#define MAX_STATISTICS 10

/* A lookup table is worth a join only if each of its rows stands for about three of the table's. */
#define MAX_LOOKUP_SHARE 0.34

/* Keys */

/*
 * In fewer rows than the first, being unique is no sign of anything.  In fewer than the second, it
 * is a sign only for the table's best identifier.
 */
#define MIN_UNIQUE_ROWS 10
#define MIN_UNIQUE_ROWS_UNSELECTED 100

/* Longer strings are prose, which is unique by accident. */
#define MAX_IDENTIFIER_LENGTH 80

/* A field that more than a fifth of the rows lack does not identify them. */
#define MIN_KEY_SUPPORT 0.8

/* A wrong foreign key would refuse good rows, so it needs more than the default score. */
#define MIN_REFERENCE_SCORE 0.7

/* A few orphans are old mistakes, which NOT VALID lets stay.  More suggest that it is no rule. */
#define MAX_ORPHAN_SHARE 0.05

#endif
