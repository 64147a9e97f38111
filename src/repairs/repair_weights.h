/*
 * repair_weights.h
 *	  The thresholds and weights by which rules are ranked and rows are repaired.
 *
 * These are judgements, and none follows from a paper.  Errors, supports and violations do not
 * depend on them.  After changing one, run test/bench/cleaning and update docs/measurements.md.
 *
 * Where a pair is named LEAST_ and FULL_, trust rises evenly from none at the first to full at the
 * second, so that an answer does not jump when a table changes a little.
 */
#ifndef COD3_REPAIR_WEIGHTS_H
#define COD3_REPAIR_WEIGHTS_H

/* Measuring a rule (rule_search.c) */

/*
 * A rule that saves this many disagreements for each field on its left is unlikely to do so by
 * luck.  Its significance is then 1 - 1/e, and each further five take it closer to 1.
 */
#define LUCKY_DISAGREEMENTS 5.0

/* A rule whose fields share no row is not measured, but takes about this share of the time. */
#define SKIPPED_COST 0.02

/* The rates of simpler rules are kept as floats, so a smaller improvement may be rounding. */
#define MIN_RATE_IMPROVEMENT 1e-6

/*
 * A rule that disagrees this often in its first groups will not reach a useful lift, and most
 * candidates are such.  So many groups and rows keep one odd group from deciding that.
 */
#define HOPELESS_RATE 0.6
#define HOPELESS_GROUPS 16
#define HOPELESS_ROWS 200

/* Ranking rules (rule_ranking.c) */

/* A rule that adds fields to one that already holds must remove half of that one's exceptions. */
#define MIN_IMPROVEMENT 0.5

/*
 * A rule is borne out if no more than one table in a hundred would show so good a one by luck.  In
 * a large table any tendency passes that test, so the rule must also remove most of the
 * disagreement that a simpler one leaves.
 */
#define MAX_CHANCE 0.01
#define MIN_RULE_LIFT 0.5

/* A left side with so few repeats is a key, and these are mostly records that came twice. */
#define MAX_KEY_REPEATS 0.05

/* A field with one value is worth knowing, but relates nothing, so it ranks below good rules. */
#define CONSTANT_MERIT 0.2

/* A field that is only nearly constant is mostly just skewed. */
#define NEAR_CONSTANT_FACTOR 0.25

/* A rule on a sparse path may be as true as any, so how many rows it covers counts little. */
#define COVERAGE_EXPONENT 0.1

/* Of two rules that predict equally well, people state the one with the shorter left side. */
#define EXTRA_FIELD_FACTOR 0.8

/*
 * Two fields stand for each other, like a code and a name, if good rules lead both ways.  Rules
 * from the later one repeat those from the earlier, and need only come after them.
 */
#define ALIAS_MERIT 0.6
#define ALIAS_FACTOR 0.9

/*
 * A rule that follows from others tells nothing new.  It loses by that only if they are about as
 * good, since weak rules imply a great deal.
 */
#define IMPLIED_FACTOR 0.5
#define ABOUT_AS_GOOD 0.9

/* Selecting the rules to repair by (rule_selection.c) */

/* Among reports even the majority can be small, so the search admits rules with a large error. */
#define MAX_CANDIDATE_ERROR 0.6

/* Below half, a rule leaves more disagreement than it explains.  Dirty rows keep it under 1. */
#define LEAST_LIFT 0.5
#define FULL_LIFT 0.85

/* If few rows share their left side with another, it is nearly a key, and holds by accident. */
#define LEAST_SUPPORT 0.25
#define FULL_SUPPORT 0.75

/* This much of a rule's strength still follows its lift beyond FULL_LIFT, which breaks ties. */
#define LIFT_TIE_BREAK 0.05

/* A field that has one value in all but this share of rows is checked for misspellings of it. */
#define MAX_CONSTANT_ERROR 0.1

/*
 * A weak rule on one field can still point out a misspelling.  There are so many pairs of fields
 * that weak rules on them arise by chance.
 */
#define MIN_SINGLE_STRENGTH 0.1
#define MIN_PAIR_STRENGTH 0.5

/*
 * Sources that disagree a lot leave a true rule with little lift.  Once the table is known to hold
 * reports, that is no reason to doubt the rule.
 */
#define LOOSE_LIFT 0.35
#define REPORTS_STRENGTH 0.9

/* Recognizing reports (source_reports.c), where a false match would make many wrong repairs */

/* The subject must predict most of the informative fields, as a flight does its times. */
#define MIN_CLAIMS 3
#define MIN_CLAIMED_SHARE 0.66

/* A field with a new value in this share of the rows is an identifier, and not informative. */
#define IDENTIFIER_SHARE 0.9

/* Two sources make no majority, and a few reports do not show how reliable a source is. */
#define MIN_SOURCES 3
#define MIN_REPORTS_PER_SOURCE 10

/* A source reports once on each subject, but for the odd row that was loaded twice. */
#define MAX_REPEATED_SHARE 0.02

/* Beyond chance, the source must explain this share of the variance in being outvoted. */
#define MIN_EXPLAINED 0.05

/* Judging a rule by its exceptions (rule_exceptions.c) */

/*
 * Rows that share a wrong value are still taken for accidents up to so many standard deviations
 * above the expected number, and up to this share of the leader's rows more, since real mistakes
 * recur.
 */
#define CHANCE_DEVIATIONS 3
#define NEGLIGIBLE_SHARE 0.02

/* If fewer than half of a rule's exceptions look like accidents, it is the rule that is wrong. */
#define LEAST_SCATTER 0.5
#define FULL_SCATTER 0.9

/*
 * One odd group among many does not discredit a rule for the others.  For each so many groups it is
 * credited with one accidental exception, and with less as its exceptions approach this rate.
 */
#define GROUPS_PER_CREDIT 100.0
#define NO_CREDIT_RATE 0.01

/* A weaker rule's exceptions are its own fault, and say nothing about the rows. */
#define MIN_TRUST_TO_DOUBT 0.25

/* Where half of a field's cells are NULL, it is optional, and none of them is an omission. */
#define MAX_OMITTED_SHARE 0.5

/* Explaining odd cells (field_survey.c) */

/*
 * A value explains odd cells if its rows have so many that their own rate is e to this power times
 * as likely as the table's, and that again for each field that was tried.
 */
#define MIN_SURPRISE 2.0

/* If a smaller share of its rows is odd, it would change no verdict, and is not worth keeping. */
#define MIN_EXPLAINED_SHARE 0.1

/* Breaking ties (equivalence_classes.c) */

/* One false rule would merge classes that have nothing to do with each other. */
#define MIN_TRUST_TO_JOIN 0.8

/* Suggesting a repair (suggester.c) */

/* By default, a repair must be more likely right than wrong. */
#define DEFAULT_MIN_CONFIDENCE 0.5

/* A discovered rule that objects with less weight is seldom right, whatever else is so. */
#define MIN_WEIGHT 0.25

/* So many rows tell well enough how dirty a table is. */
#define DIRT_SAMPLE 200

/* The two leading values are each credited with so many rows, so that two to one is not sure. */
#define PRIOR_ROWS 0.5

/*
 * A small group may agree by coincidence, so its leader is weighed against so many unseen rows, and
 * against more if the row's own value leads some other group.
 */
#define UNSEEN_ROWS 1.0
#define UNSEEN_ROWS_IF_ESTABLISHED 2.0

/* A unanimous group may fill a NULL, unless the rule is broken in one of so many rows elsewhere. */
#define ROWS_PER_EXCEPTION_TO_FILL 10

/*
 * These are the odds that a left-hand cell is wrong, and what another rule does to them. Objections
 * are rare in right rows, so one says far more than an agreement does.
 */
#define PRIOR_DOUBT 0.1
#define OBJECTION_FACTOR 30
#define AGREEMENT_FACTOR 0.8

/* Two rules for one field are seldom independent, so the second removes only part of the doubt. */
#define CORROBORATION 0.5

/*
 * Where two rules blame each other's left side, a guess would be wrong half the time.  Unless one
 * has under this share of the other's weight, its repair must remove clearly more objections, or
 * else its mistake must be clearly the easier one to make.
 */
#define RIVAL_WEIGHT_SHARE 0.5
#define CLEAR_GAIN 0.1
#define CLEAR_ODDS 2.5

/* A spelling that is more common than this, beside the leader, is a value in its own right. */
#define MAX_MISSPELT_IN_GROUP 0.5
#define MAX_MISSPELT_IN_FIELD 0.02

/* Measuring the signs of a mistake (confidence.c, which has their weights) */

/* Beyond this, a larger majority is no more reason to think that the exception is a mistake. */
#define MAX_VOTES 0.95

/* A typo that recurs so often is as unlikely as it gets. */
#define MAX_REPEATS 30

/* With so many values in a field, rows no longer agree in it by coincidence. */
#define MANY_VALUES 100

/* A cell counts as clearly wrong by this power of its confidence, which is half at 0.84. */
#define CLEAR_EXPONENT 4

/* Recognizing a misspelling (misspelling.c) */

/* Shorter words are often one letter apart by design. */
#define LETTERS_PER_TYPO 4

/* Shorter strings are one slip apart, or part of each other, by chance. */
#define MIN_TELLING_LENGTH 3

/*
 * A difference of case or punctuation is all but sure to be a mistake, and a few typos very likely.
 * One that may be another word is set just under DEFAULT_MIN_CONFIDENCE, so it needs a rule's help.
 */
#define SAME_LETTERS 0.98
#define FEW_TYPOS 0.9
#define PERHAPS_A_WORD 0.45

/* Rises evenly from 0 at "low" to 1 at "high". */
static inline double
ramp(double value, double low, double high)
{
	return Max(0, Min(1, (value - low) / (high - low)));
}

#endif
