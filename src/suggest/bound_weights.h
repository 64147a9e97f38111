/*
 * bound_weights.h
 *	  The constants by which the rules on single fields and pairs of fields are chosen.
 *
 * A false alarm costs more than a rule that is missed, so they lean towards suggesting nothing.
 */
#ifndef COD3_BOUND_WEIGHTS_H
#define COD3_BOUND_WEIGHTS_H

/* Fields */

/* Documents can have hundreds of paths.  The shallowest, and then the fullest, get rules. */
#define MAX_TABLE_PATHS 100
#define MAX_KIND_PATHS 20
#define MAX_ELEMENT_PATHS 20

/* Fewer values say too little about those to come. */
#define MIN_VALUES 100

/* Tolerances */

/* A rule that more rows break is only a tendency. */
#define MAX_EXCEPTION_RATE 0.005

/* A tolerance must not hide a bad batch that is this large, or this share of the rows. */
#define MAX_HIDDEN_ROWS 5000
#define MAX_HIDDEN_SHARE 0.1

/* NULLs */

/* A field that is emptier than this is optional, and says little by being emptier still. */
#define MAX_NULL_TOLERANCE 0.6

/* Another field explains the NULLs if it selects most of the values, and leaves mostly NULLs. */
#define MAX_SELECTOR_VALUES 20
#define MIN_SELECTED_SHARE 0.8
#define MIN_NULLS_ELSEWHERE 0.5

/* One of its values selects rows if chance would have put this many NULLs among them. */
#define MIN_EXPECTED_NULLS 15

/* A field that has been filled for the last quarter of the rows is likely to stay so. */
#define MIN_FILLED_SHARE 0.25

/* The rate of NULLs among so many of the latest rows is sure, and yet moves with a bad batch. */
#define LATEST_ROWS 20000

/* Sets */

/* A longer list is no use to a reader, and belongs in a table. */
#define MAX_MEMBERS_OF_SET 30
#define MAX_MEMBER_LENGTH 60

/* A value with more digits is an identifier. */
#define MAX_MEMBER_DIGITS 3

/*
 * By Good and Turing, members that are yet unseen are about as common as the rarest that were seen.
 * So each must have come up on this many separate occasions.  The same goes for paths and types.
 */
#define MIN_SIGHTINGS 8

/* A field that has had one value may only be waiting for its second. */
#define MIN_CONSTANT_VALUES 1000

/* Ranges */

/* A bound is this many times the largest value at least. */
#define MIN_HEADROOM 4

/* With a long tail it is what the table would reach if it grew by this factor. */
#define GROWTH_ALLOWED 1000

/* A bound that is further above a period's usual maximum may let a thousandfold batch through. */
#define MAX_BOUND_OVER_USUAL 500

/* Beyond these a bound is no longer a round number that every numeric type can hold. */
#define MIN_BOUND 1e-9
#define MAX_BOUND 1e15

/* A measure drifts if its periods' means are ordered this well, and change by this share. */
#define MIN_TREND 0.6
#define MIN_DRIFT 0.3

/*
 * A measure has a floor if its periods' minima are close together, for how far they are from its
 * mean.  Without one, it keeps its sign only if it is this many of their spreads away from zero.
 */
#define MAX_FLOOR_SPREAD 0.1
#define MIN_SPREADS_FROM_ZERO 1.5

/* Whole numbers that all lie between these are years. */
#define FIRST_YEAR 1800
#define LAST_YEAR 2200

/* Patterns */

/* Copies of a string say nothing new of its form. */
#define MIN_PATTERN_STRINGS 50

/* Order */

/* The pairs grow by the square, so only so many times, and so many numbers, are compared. */
#define MAX_ORDERED_FIELDS 24

/* An order is no accident of scale if values from different rows would often break it. */
#define SAMPLED_PAIRS 256
#define MIN_SHUFFLED_BREAKS 0.05

/* One number limits another if it is often reached.  Otherwise they may only be correlated. */
#define MIN_TIE_SHARE 0.01

/* Flags and grades have too few values for their order to be one of amounts. */
#define MIN_ORDERED_VALUES 8

/* Numbers that were rounded cannot be told apart when they are relatively this close. */
#define ROUNDING_ERROR 1e-14

#endif
