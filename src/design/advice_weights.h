/*
 * advice_weights.h
 *	  The thresholds that decide what advice is given.
 *
 * These are judgements.  Advice that a user would reject costs more than advice that is missed, so
 * they lean towards giving none.  After changing one, run test/bench/advice.
 */
#ifndef COD3_ADVICE_WEIGHTS_H
#define COD3_ADVICE_WEIGHTS_H

/* Statistics */

/* Longer rules are too many to weigh, and few conditions name all of their fields. */
#define MAX_RULE_FIELDS 2
#define MAX_RANKED_RULES 1000

/* The planner gains from a rule that nearly holds. */
#define MAX_RULE_ERROR 0.05

/* Below this, a rule is more likely a tendency than part of the design. */
#define MIN_RULE_MERIT 0.5

/* Any plan is quick on fewer rows, however wrong its estimates are. */
#define MIN_STATISTICS_ROWS 1000

/* An estimate that is off by less than this factor seldom changes a plan. */
#define MIN_ESTIMATE_GAIN 3

/* A list of common values must leave out no more than the exceptions to a rule. */
#define MIN_LIST_COVERAGE (1 - MAX_RULE_ERROR)

/*
 * One sort for extended statistics takes about as long as the statistics of one column, so all of a
 * table's objects may triple the time of its ANALYZE.  A narrow table, such as one of documents,
 * may still have two objects on paths.
 */
#define SORTS_PER_COLUMN 2
#define MIN_SORTS 10

/* Each object also adds to the time of planning. */
#define MAX_STATISTICS 10

/* Weighing a rule takes a few passes over the rows, and only the best few can get an object. */
#define MAX_WEIGHED_RULES 50

/* Lookup tables */

/* A lookup table is worth a join only if each of its rows stands for about three of the table's. */
#define MAX_LOOKUP_SHARE 0.34

/* Unique constraints */

/*
 * Fields that have not repeated in n rows are trusted by n / (n + doubt), much as in the rule of
 * succession.  The doubt is least for a field that is named as its table's own identifier, and
 * greater for the best identifier under any other name.  It is greatest for a second one, and where
 * the values are so sparse that no repeat was to be expected.  So these need 3, 15 and 90 rows.
 */
#define DOUBT_OF_OWN_NAME 1
#define DOUBT_OF_BEST 5
#define DOUBT_OF_OTHER 30
#define MIN_UNIQUE_TRUST 0.75

/*
 * No number of rows shows that a person may not have a second phone, so the score is that trust
 * times a ceiling, which is 1 only for the table's own name.
 */
#define CEILING_OF_BEST 0.9
#define CEILING_OF_OTHER 0.8

/*
 * Values avoid each other by design if this many pairs of rows would agree otherwise.  Luck would
 * do that for one candidate in 20,000, and a wide table has some thousands.
 */
#define MIN_AVOIDED_PAIRS 10

/* Longer strings are prose, which is unique by accident. */
#define MAX_IDENTIFIER_LENGTH 80

/* Some addresses and titles look like codes, so nearly all of a field's first values must. */
#define CODES_EXAMINED 200
#define MIN_CODE_SHARE 0.9

/* A field that more than a fifth of the rows lack does not identify them. */
#define MIN_KEY_SUPPORT 0.8

/* Foreign keys */

/* A wrong foreign key would refuse good rows, so it needs more than the default score. */
#define MIN_REFERENCE_SCORE 0.7

/*
 * A few orphans are old mistakes, which NOT VALID lets stay.  More suggest that it is no rule.  The
 * score falls by their share times this, so that the surest reference may have 1.5%.
 */
#define ORPHAN_COST 20

#endif
