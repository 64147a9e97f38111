/*
 * reference_weights.h
 *	  The thresholds and weights by which references are scored.
 */
#ifndef COD3_REFERENCE_WEIGHTS_H
#define COD3_REFERENCE_WEIGHTS_H

/*
 * A pair is reported if its score reaches this.  Most of the constants below are placed so that a
 * kind of pair falls just above or below it, and each says which kind.  Their exact values were
 * chosen on the data that docs/measurements.md lists, and test/bench/documents shows what a change
 * does.  The weights of words are in words/word_weights.h.
 */
#define DEFAULT_MIN_SCORE 0.5

/* Keys */

/* Real keys have a few duplicates.  The share is estimated at first, and measured in the end. */
#define NEARLY_UNIQUE 0.97

/* Over five standard errors of a sketch's estimate of distinct values, so that no key is lost. */
#define ESTIMATE_SLACK 1.3

/* A field that repeats this much will not prove to be a key, so its hashes need not be kept. */
#define MIN_SPOOLED_UNIQUENESS 0.5

/*
 * The least uniqueness of a key whose records were loaded again: without a name that says it is the
 * table's key, and with one.  The second allows for three loads of everything.
 */
#define FEW_REPEATS 0.9
#define MANY_REPEATS 0.3

/* In fewer rows any field is unique. */
#define MIN_SIGNIFICANT_ROWS 3

/* A few fractions among whole numbers are slips, and more make a field of amounts. */
#define NEARLY_ALL_WHOLE 0.95

/* A prefix, or the field that names a row's kind, may be missing from the rest. */
#define MIN_CONSTANT_SHARE 0.9

/*
 * The quality of a key multiplies the score, so that of two keys that match a field the one that
 * others are likelier to refer to wins.  A table's best key has 1.
 */
#define UNOWNED_PRIMARY_KEY 0.95	 /* the best, but not named after its table */
#define SELECTED_KEY 0.9			 /* another above the cliff, or with a unique index */
#define UNSELECTED_KEY 0.8			 /* below the cliff */
#define UNSELECTED_COMPOSITE_KEY 0.7 /* likewise, and combinations are often unique by chance */
#define ACCIDENTAL_KEY 0.6 /* inside a nested object, so that only a strong match passes */

/* Candidate pairs */

/* Estimates can be off, so a pair is measured if it reaches this share of the score it needs. */
#define ESTIMATE_MARGIN 0.75

/* Even with a min_score of 0, pairs with next to no evidence are not worth measuring. */
#define MIN_CANDIDATE_SCORE 0.05

/*
 * A field stands for a part of a composite key if its name is this strong.  Failing that, nearly
 * all of its values must be the part's, and it then counts for less than any name that passes.
 */
#define MIN_PART_STRENGTH 0.5
#define MIN_PART_CONTAINMENT 0.9
#define CONTAINED_PART_STRENGTH 0.4

/* The property graph joins a field to a key at the same strength of name. */
#define MIN_EDGE_STRENGTH 0.5

/* Names */

/*
 * The weight of a key's own name as an alias, when it says nothing of the key's table.  Unrelated
 * tables often both have a name or an email, so that match stays below the threshold.
 */
#define MARKED_ALIAS 0.95	/* country_key */
#define PRIMARY_ALIAS 0.7	/* symbol */
#define ORDINARY_ALIAS 0.45 /* name, email */

/* A table's name stands for its best key, and so counts for less as an alias of another. */
#define TABLE_ALIAS 0.7

/*
 * What is left of a name's strength when the referring field is not marked as the key is.  The
 * less it looks like a reference, the more its values must show.
 */
#define OTHER_MARKER 0.9		/* it has another marker: customer_code */
#define UNMARKED 0.85			/* it has none: customer */
#define UNMARKED_QUALIFIED 0.55 /* none, and other words: customer_age, client */
#define COUNTING 0.35			/* it is a count, which never passes by name: num_customers */

/* "parent" names its own table as surely as billing_address names the table of addresses. */
#define PARENT_STRENGTH 0.8

/* For author_id and a table of people: enough to pass only if nearly all of its values match. */
#define PERSON_STRENGTH 0.57

/* A prefix that a table's columns share may mean something, so a match that uses it comes first. */
#define PREFIX_LEFT_OUT 0.95

/* What is left of a name that the schema uses for something else.  Even an exact one then fails. */
#define NAME_OF_ANOTHER 0.5

/* The key that a name comes from has at least this share of the most values under that name. */
#define MIN_ORIGIN_SHARE 0.5

/*
 * So many tables with a unique field of one name, and none in which it repeats, are a convention.
 */
#define MIN_CONVENTION 3

/* A name this strong, such as home_team's, is too weak to pass, but does what a marker does. */
#define HINTING_STRENGTH 0.4

/* The share of a name's strength that counts when no value matches. */
#define NAME_ALONE 0.55		   /* an exact name just passes, as between two extracts */
#define NAME_ALONE_UNLIKE 0.35 /* but not if the values do not even look alike */
#define NAME_ALONE_STRICT 0.2  /* for any key but the one that its table is known by */
#define NAME_OF_NOTHING 0.68   /* an exact name also passes for a field without values */
#define NAME_UNTESTED 0.7	   /* when values are not compared, a good name must be enough */

/* Values */

/* The most that values can give without a name, so that a pair with both comes first. */
#define VALUES_ALONE 0.9

/* The surprise of weaker signs, each of which passes only if nearly all values match. */
#define SERIAL_FIT 0.8		   /* a marked field spans the range of a serial key */
#define HIERARCHY 0.8		   /* a marked field arranges its own table in a tree */
#define SHARED_IDENTIFIER 0.75 /* the best keys of two tables share values */
#define SHARED_SECOND_KEY 0.5  /* two other keys do, which never passes without a name */

/* Integers that keep to so little of the start of a serial key may be positions. */
#define POSITION_SPAN 0.1

/* So many numbers are in order of frequency by chance less than once in a hundred times. */
#define MIN_POSITIONS 5

/* The share of rows that may break that order, as where items were deleted from lists. */
#define MAX_POSITION_SLIPS 0.05

/* All values match, but for a few slips. */
#define NEARLY_CONTAINED 0.99

/* This many values, or bytes of values, leave a chance of 1/e that a match is an accident. */
#define SIGNIFICANT_COUNT 8.0

/* An integer key that fills less of its range than this is hardly ever matched by chance. */
#define SPARSE_KEY_DENSITY 0.01

/* n random picks from a range fall short of it by about 2/n of it.  Twice that is allowed. */
#define RANGE_SLACK 4

/* A string's first byte is not counted, but a string of one byte still says a little. */
#define MIN_STRING_BYTES 0.5

/* Each match of a field without a marker may be a common word, however long it is. */
#define COMMON_WORD_CHANCE 0.5

/* The share of values that match is raised to these powers.  A higher one allows fewer orphans. */
#define VALUES_EXPONENT 4		 /* unrelated fields often overlap in part */
#define STRICT_EXPONENT 3		 /* for NAME_ALONE_STRICT */
#define UNGUESSABLE_EXPONENT 0.5 /* UUIDs and ObjectIds never match by chance */

/* The shares of a score that depend on the finer evidence, which is there to break ties. */
#define COVERAGE_WEIGHT 0.03
#define SAME_SCHEMA_WEIGHT 0.02
#define CONTEXT_BONUS 0.04
#define EMBEDDING_WEIGHT 0.15 /* where values are not compared */

/* Competition */

/* A denormalized copy may be stale in a few rows. */
#define MIN_AGREEMENT 0.9

/* What is left of the score of a pair that has lost.  Even a perfect one then fails. */
#define OUTRANKED 0.45

/*
 * A winner among keys of numbers is ambiguous if another table's key has this share of its score,
 * unless its name is decisive.  An ambiguous winner keeps so little that only a strong one passes.
 */
#define AMBIGUOUS_SCORE_RATIO 0.97
#define DECISIVE_STRENGTH 0.5
#define AMBIGUOUS 0.6

/* Likewise for siblings, and so little that they are not measured unless they are asked for. */
#define SIBLING 0.35

/* A subtype has at most this share of its parent's rows, and a side table more. */
#define MAX_SUBTYPE_SHARE 0.5

/* So many references without orphans, if they are most, show that the tables are no extracts. */
#define MIN_WHOLE_REFERENCES 3

/* A table of allowed combinations has at most this share of those that its parts could make. */
#define MAX_ALLOWED_SHARE 0.5

#endif
