/*
 * confidence.c
 *	  Tells a mistake from a rare true value, by a logistic model.
 *
 * A vote shows only that a cell is unusual, and in published data most unusual cells are right.  So
 * each of a few signs adds to the logarithm of the odds that the repair is right.  The strongest
 * sign is outside the cell: mistakes come in numbers, so a table with no clear ones probably has no
 * doubtful ones either.  To measure that, a sample of rows is first judged without this sign.
 *
 * The weights were fitted by ridge logistic regression to the trials of test/bench/cleaning and the
 * cases of test/pgtap/repairs.sql, with the direction of each sign fixed.  The cells of one sort in
 * one table together counted as the square root of their number, times 1 if its errors were
 * injected, 2 if they were real, and 6 if it was untouched.  Injected errors recur and strike times
 * as readily as anything else, so SIGN_REPEATS and SIGN_TIME were given a least weight.  The
 * weights of SIGN_ARRIVAL were chosen afterwards, by the benchmark's figures for the log.
 */
#include "compat.h"

#include <math.h>

#include "repairs/blame.h"
#include "repairs/confidence.h"
#include "repairs/misspelling.h"
#include "repairs/repair_weights.h"

typedef enum Sign
{
	SIGN_ALWAYS,

	/* The vote. */
	SIGN_VOTES,	  /* the log odds of its weight */
	SIGN_REPEATS, /* the log of how often the value recurs beyond chance, as no slip would */

	/* The rule. */
	SIGN_WEAK_RULE,	 /* what its strength lacks */
	SIGN_FEW_VALUES, /* the log of how easily the field's values coincide */
	SIGN_TIME,		 /* the field holds times, which things share by chance and which change */

	/* The rest of the row. */
	SIGN_AGAINST,		  /* another rule would rather have it otherwise */
	SIGN_DOUBTFUL_LEFT,	  /* the left side may be what is wrong */
	SIGN_IDENTIFIER,	  /* other fields follow from this number, and none of them is amiss */
	SIGN_STRANGER,		  /* the row differs from its group in other fields too */
	SIGN_EXPLAINED,		  /* rows with one of its other values are often odd in this field */
	SIGN_FIELD_EXPLAINED, /* that is so for the field's other odd cells */

	/* How a stray compares with the leader; see Likeness. */
	SIGN_NEAR,
	SIGN_VARIANT,
	SIGN_OTHER_SORT,

	/* The rest of the table. */
	SIGN_DIRT,		   /* the log of the share of accused cells that are clearly wrong */
	SIGN_DIRT_OF_SORT, /* the same, among cells of this sort */
	SIGN_ARRIVAL,	   /* the row is new, and may be the first of a change */
	NUM_SIGNS
} Sign;

/* The columns are for a NULL, a misspelling, a stray, an established value and a report. */
static const double sign_weights[NUM_SIGNS][NUM_SUSPECT_SORTS] = {
	[SIGN_ALWAYS] = {2.7, 1.1, 0.7, 0.9, 0.1},
	[SIGN_VOTES] = {1, 1.2, 0.6, 0.8, 1.9},
	[SIGN_REPEATS] = {-0.3, -0.6, -0.8, -1.8, 0},
	[SIGN_WEAK_RULE] = {0, 0, -0.6, -1.2, 0},
	[SIGN_FEW_VALUES] = {-0.1, 0, 0, -0.3, 0},
	[SIGN_TIME] = {0, 0, -1.5, -1.5, 0},
	[SIGN_AGAINST] = {-0.1, -0.5, -1.2, -1.4, 0},
	[SIGN_DOUBTFUL_LEFT] = {-0.3, 0, -0.1, -0.6, 0},
	[SIGN_IDENTIFIER] = {0, 0, 0, -2, 0},
	[SIGN_STRANGER] = {-0.8, -1, -1.2, -1, 0},
	[SIGN_EXPLAINED] = {-2.7, 0, -2.9, -1.9, 0},
	[SIGN_FIELD_EXPLAINED] = {-3.5, 0, 0, -1.1, 0},
	[SIGN_NEAR] = {0, 0, 0.8, 0, 0},
	[SIGN_VARIANT] = {0, 0, -1.7, 0, 0},
	[SIGN_OTHER_SORT] = {0, 0, 0.9, 0, 0},
	[SIGN_DIRT] = {1.4, 1.6, 2, 1.4, 0},
	[SIGN_DIRT_OF_SORT] = {0.6, 1.4, 0.3, 0.6, 0},
	[SIGN_ARRIVAL] = {-0.5, 0, -0.5, -1, -0.3},
};

/* "number" is that of a rule that objects to the row. */
SuspectSort
suspect_sort(const JudgedRow *judged, int number)
{
	const RepairRule *rule = &judged->model->rules[number];
	Code found = judged->row[rule->rule.rhs];

	if (rule->origin == RULE_OF_REPORTS)
		return SUSPECT_REPORT;
	if (found == NULL_CODE)
		return SUSPECT_NULL;
	if (value_is_established(rule, found))
		return SUSPECT_ESTABLISHED;
	return judged->predictions[number].spelling >= FEW_TYPOS ? SUSPECT_MISSPELT : SUSPECT_STRAY;
}

/*
 * Returns how many times as often as chance allows the cell's value recurs.  A typo is expected
 * once in the whole table, but another case or spacing is a habit, and no less wrong for that.  A
 * NULL or a stray is expected once in a group.  An established value is expected among the group's
 * exceptions as often as in the table.
 */
static double
count_repeats(const JudgedRow *judged, const Accusation *accusation, const Vote *vote)
{
	const FieldSurvey *survey = judged->model->survey;
	const Prediction *prediction = &judged->predictions[accusation->rule];
	int field = judged->model->rules[accusation->rule].rule.rhs;
	Code found = judged->row[field];
	double share;

	if (accusation->sort == SUSPECT_MISSPELT)
		return prediction->spelling == SAME_LETTERS
				   ? 1
				   : fmin((double) rows_with_value(survey, field, found), MAX_REPEATS);
	if (accusation->sort != SUSPECT_ESTABLISHED)
		return (double) vote->alike;
	share =
		(double) rows_with_value(survey, field, found) /
		(double) Max(rows_surveyed(survey) - rows_with_value(survey, field, prediction->value), 1);
	return (double) vote->alike / (1 + (double) (vote->rows - vote->leading) * share);
}

/* What may be a misspelling or another word has had its likeness counted in the votes. */
static Likeness
likeness_to_leader(const JudgedRow *judged, const Accusation *accusation)
{
	const Prediction *prediction = &judged->predictions[accusation->rule];
	int field = judged->model->rules[accusation->rule].rule.rhs;
	const Coder *coder = encoder_coder(judged->model->encoder, field);
	bool is_json;

	if (accusation->sort != SUSPECT_STRAY || prediction->spelling > 0)
		return (Likeness){0};
	return likeness(coder_text(coder, judged->row[field], &is_json),
					coder_text(coder, prediction->value, &is_json));
}

/*
 * This is 0 where half of the accused cells are clearly wrong, or there are none.  The first clear
 * one does not count, since it may be the cell in hand.
 */
static double
dirt_sign(const Dirt *dirt)
{
	return log(2 * Max(dirt->clear, 1) / (dirt->accused + 2));
}

/* Returns from 0 to 1 how likely the value that the accusing rule predicts is the true one. */
double
confidence_in(const JudgedRow *judged, const Accusation *accusation,
			  const Circumstances *circumstances)
{
	const FieldSurvey *survey = judged->model->survey;
	const RepairRule *rule = &judged->model->rules[accusation->rule];
	SuspectSort sort = accusation->sort;
	int field = rule->rule.rhs;
	Oddity oddity = judged->row[field] == NULL_CODE ? ODD_NULL : ODD_VALUE;
	Vote vote = vote_with_row(judged, rule);
	double votes = Min(accusation->votes, MAX_VOTES);
	double explained = oddity_explained(survey, field, oddity, judged->row);
	Likeness like = likeness_to_leader(judged, accusation);
	double signs[NUM_SIGNS] = {
		[SIGN_ALWAYS] = 1,
		[SIGN_VOTES] = log(votes / (1 - votes)),
		[SIGN_REPEATS] = log(fmax(count_repeats(judged, accusation, &vote), 1)),
		[SIGN_WEAK_RULE] = 1 - rule->strength,
		[SIGN_FEW_VALUES] = log(fmax(MANY_VALUES / (double) rule->nvalues, 1)),
		[SIGN_TIME] = field_content(survey, field) == CONTENT_TIMES,
		[SIGN_AGAINST] = accusation->against,
		[SIGN_DOUBTFUL_LEFT] = 1 - accusation->credibility,
		[SIGN_IDENTIFIER] = field_content(survey, field) == CONTENT_NUMBERS &&
							is_unopposed_left_side(judged, field),
		[SIGN_STRANGER] = log1p(other_objections(judged, accusation->rule)),
		[SIGN_EXPLAINED] = explained,
		[SIGN_FIELD_EXPLAINED] = field_explained(survey, field, oddity),
		[SIGN_NEAR] = like.is_near,
		[SIGN_VARIANT] = like.is_variant,
		[SIGN_OTHER_SORT] = like.is_other_sort,
		[SIGN_DIRT] = dirt_sign(&circumstances->dirt),
		[SIGN_DIRT_OF_SORT] = dirt_sign(&circumstances->dirt_by_sort[sort]),
		[SIGN_ARRIVAL] = circumstances->is_arrival,
	};
	double log_odds = 0;
	double confidence;

	for (int sign = 0; sign < NUM_SIGNS; sign++)
		log_odds += sign_weights[sign][sort] * signs[sign];
	confidence = 1 / (1 + exp(-log_odds));

	/*
	 * Where nine in ten such rows are odd, few of them are mistakes, whatever else is so.  And
	 * where most of a field's NULLs have a reason, so probably have the others.
	 */
	if (sort == SUSPECT_NULL)
		explained = Max(explained, signs[SIGN_FIELD_EXPLAINED]);
	if (sort != SUSPECT_MISSPELT && sort != SUSPECT_REPORT)
		confidence = Min(confidence, 1 - explained);
	return confidence;
}

/* Takes note of a sampled cell, whose confidence was found without any dirt. */
void
note_dirt(Circumstances *circumstances, const Accusation *accusation, double confidence)
{
	Dirt *totals[] = {&circumstances->dirt, &circumstances->dirt_by_sort[accusation->sort]};

	for (Size i = 0; i < lengthof(totals); i++)
	{
		totals[i]->accused += accusation->votes;
		totals[i]->clear += pow(confidence, CLEAR_EXPONENT);
	}
}
