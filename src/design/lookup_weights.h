/*
 * lookup_weights.h
 *	  The thresholds that decide which lookup tables are planned, and under which keys.
 *
 * These are judgements.  A wrong split costs more than one that is missed, so they lean towards
 * making none.  After changing one, run test/bench/normalize and test/bench/advice.
 */
#ifndef COD3_LOOKUP_WEIGHTS_H
#define COD3_LOOKUP_WEIGHTS_H

/* Whether a rule holds */

/*
 * Only the rows that repeat a key can disagree, so a key that seldom repeats would meet max_error
 * whatever they held.  Their own rate is limited too, to this multiple.  It is above 2 because a
 * wrong cell in either of two rows makes one of them an exception.
 */
#define MAX_RATE_OVER_ERROR 3

/* A rule must remove this share of the disagreement that a simpler one leaves. */
#define MIN_LOOKUP_LIFT 0.8

/* If part of a key leaves less disagreement than this, the rest of it only explains the dirt. */
#define MIN_RATE_OF_PART 0.1

/* Rules that pass max_error, but hold with this error, are pointed out. */
#define DIRTY_ERROR 0.1

/* Whether luck would account for it */

/*
 * A lookup table needs one rule that luck would give less often than this, among all that were
 * tried.  A key that is named as an identifier was no lucky find, so its rules count singly.
 */
#define MAX_FOUNDING_CHANCE 0.01

/* A further field needs less, as does one that is named after the key. */
#define MAX_JOINING_CHANCE 0.05
#define MAX_NAMESAKE_CHANCE 0.5

/* Keys */

/* Values that repeat less have no rules to speak of, and their table would save nothing. */
#define MAX_KEY_SHARE 0.95

/* Unless its name says that it identifies something, a key must stand for two rows on average. */
#define MAX_UNNAMED_SHARE 0.5

/* Fields that few rows have together agree on much by accident, and are no key. */
#define MIN_COMPOSITE_SUPPORT 0.8

/*
 * An identifier is preferred to a name that determines it, even if it determines the name only with
 * this rate of disagreement.  The name then has too many spellings to move, and is no key either.
 */
#define MAX_ALIAS_RATE 0.2

/* An identifier takes a field from a name unless its rows disagree so many times as often. */
#define MAX_RATE_OF_IDENTIFIER 2

/* Values with more words than this, on average, are sentences and no names. */
#define MAX_KEY_WORDS 6

/* Each combination costs a pass over the rows, so only the likeliest fields are combined. */
#define MAX_KEY_PARTS 3
#define FIELDS_FOR_PAIRS 12
#define FIELDS_FOR_TRIPLES 6

/* So many of a field's values show well enough whether it holds serial numbers or prose. */
#define VALUES_EXAMINED 50

/* Serial numbers may have gaps, but stay below this multiple of their count. */
#define MAX_SERIAL_SPREAD 1.5

/* Saving work */

/*
 * Most rules are dismissed by comparing so many rows with one other of their group each.  A rule
 * that holds has far fewer that differ than this share, to which its allowance for dirt is added.
 */
#define PROBES 48
#define MIN_FAILED_PROBES 8
#define MAX_FAILED_SHARE 0.25

/* Of the rows that lack a field's commonest value, a fifth may be dirt, and their partners too. */
#define MAX_FAILED_SHARE_OF_RARE 0.85

/*
 * In a table with so many fields, a key is first tried on all at once, with so many pairs of rows.
 * The slack is four standard deviations or more of the count that differ, whatever their share.
 */
#define MIN_SIEVED_FIELDS 128
#define SIEVE_PAIRS 128
#define SIEVE_SLACK 23

/*
 * A combination of fields is first tried on the groups among so many rows.  Those may be dirtier
 * than the rest, and repeat less, so it is dismissed only if it misses the limits by far.
 */
#define TRIAL_ROWS 1024
#define MIN_TRIAL_REPEATS 0.1
#define TRIAL_RATE_SLACK 0.05

#endif
