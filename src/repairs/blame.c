/*
 * blame.c
 *	  Asks the other rules which side of a broken rule is the wrong one.
 *
 * A wrong postal code makes a right city look wrong.  But it also breaks the other rules that read
 * or predict the postal code, and mending it would content them all.
 */
#include "compat.h"

#include <math.h>

#include "repairs/blame.h"
#include "repairs/repair_weights.h"

/* Other values of a left-hand cell are tried if its field has no more than these. */
#define MAX_VALUES_TO_TRY 32

/*
 * Returns the odds that a cell is wrong, by the rules that have it on either side.  Those that
 * involve the field "disputed" are left out, since that may be what is wrong.
 */
static double
doubt_about(const JudgedRow *judged, int field, int disputed)
{
	double odds = PRIOR_DOUBT;

	for (int i = 0; i < judged->model->nrules; i++)
	{
		const RepairRule *rule = &judged->model->rules[i];
		const Prediction *prediction = &judged->predictions[i];
		Code found = judged->row[rule->rule.rhs];

		if (prediction->value == NULL_CODE || rule->rule.rhs == disputed ||
			(rule->rule.rhs != field && !coded_rule_reads(&rule->rule, field)) ||
			coded_rule_reads(&rule->rule, disputed))
			continue;
		if (prediction->value == found)
			odds *= 1 - AGREEMENT_FACTOR * prediction->weight;
		else if (rule->origin != RULE_OF_REPORTS &&
				 (rule->rule.rhs == field || value_is_established(rule, found)))
			odds *= 1 + OBJECTION_FACTOR * prediction->weight;
	}
	return odds;
}

/* Returns from 0 to 1 how far to believe the most doubtful cell of a rule's left side. */
double
left_side_credibility(const JudgedRow *judged, int number)
{
	const CodedRule *rule = &judged->model->rules[number].rule;
	double odds = 0;

	for (int i = 0; i < rule->nlhs; i++)
		odds = fmax(odds, doubt_about(judged, rule->lhs[i], rule->rhs));
	return Min(1, (1 + PRIOR_DOUBT) / (1 + odds));
}

/*
 * Adds up the strength of the rules by which this one's left side predicts other fields wrongly
 * too. A row that is odd in many ways does not belong to its group.
 */
double
other_objections(const JudgedRow *judged, int number)
{
	const CodedRule *rule = &judged->model->rules[number].rule;
	double sum = 0;

	for (int i = 0; i < judged->model->nrules; i++)
	{
		const RepairRule *other = &judged->model->rules[i];
		Code predicted = judged->predictions[i].value;

		if (predicted != NULL_CODE && predicted != judged->row[other->rule.rhs] &&
			other->rule.rhs != rule->rhs && other->rule.nlhs == 1 &&
			coded_rule_reads(rule, other->rule.lhs[0]))
			sum += other->strength;
	}
	return sum;
}

/*
 * Is the field the whole left side of some rules, none of which objects to the row?  A wrong
 * identifier would put the row among strangers, and show there.
 */
bool
is_unopposed_left_side(const JudgedRow *judged, int field)
{
	bool is_left_side = false;

	for (int i = 0; i < judged->model->nrules; i++)
	{
		const CodedRule *rule = &judged->model->rules[i].rule;
		Code predicted = judged->predictions[i].value;

		if (rule->nlhs != 1 || rule->lhs[0] != field)
			continue;
		if (predicted != NULL_CODE && predicted != judged->row[rule->rhs])
			return false;
		is_left_side = true;
	}
	return is_left_side;
}

static double
objection_of(const Prediction *prediction, Code found)
{
	return found != NULL_CODE && prediction->value != found ? prediction->weight : 0;
}

/* Returns the weight of the objection that a rule would make if one cell had another value. */
static double
objection_if(JudgedRow *judged, const RepairRule *rule, int field, Code value)
{
	Code present = judged->row[field];
	Prediction prediction;
	double objection;

	judged->row[field] = value;
	prediction = predict(judged, rule);
	objection = objection_of(&prediction, judged->row[rule->rule.rhs]);
	judged->row[field] = present;
	return objection;
}

/*
 * Returns how strongly a rule that reads the cell, and now agrees with the row, would object if the
 * cell had another value.
 */
double
harm_from(JudgedRow *judged, int field, Code value)
{
	double harm = 0;

	for (int i = 0; i < judged->model->nrules; i++)
	{
		const RepairRule *rule = &judged->model->rules[i];
		const Prediction *prediction = &judged->predictions[i];

		if (prediction->value == judged->row[rule->rule.rhs] &&
			coded_rule_reads(&rule->rule, field))
			harm = fmax(harm, fmin(prediction->weight, objection_if(judged, rule, field, value)));
	}
	return harm;
}

/* Returns how much less the rules would object to the row if one cell had another value. */
static double
gain_from(JudgedRow *judged, int field, Code value)
{
	double gain = 0;

	for (int i = 0; i < judged->model->nrules; i++)
	{
		const RepairRule *rule = &judged->model->rules[i];

		if (rule->rule.rhs == field || coded_rule_reads(&rule->rule, field))
			gain += objection_of(&judged->predictions[i], judged->row[rule->rule.rhs]) -
					objection_if(judged, rule, field, value);
	}
	return gain;
}

/*
 * Returns a measure of how often a row of this group would get the cell's value, if wrong values
 * were copied from random rows.
 */
static double
ease_of_mistake(const JudgedRow *judged, const RepairRule *rule)
{
	Code found = judged->row[rule->rule.rhs];

	if (!value_is_established(rule, found))
		return 0;
	return (double) vote_with_row(judged, rule).leading * paged_word(rule->in_majority, found);
}

/* Does another rule blame this one's left side for the same conflict, with as good a reason? */
bool
blame_is_ambiguous(JudgedRow *judged, int number)
{
	const RepairRule *rule = &judged->model->rules[number];
	const Prediction *own = &judged->predictions[number];

	for (int i = 0; i < judged->model->nrules; i++)
	{
		const RepairRule *other = &judged->model->rules[i];
		const Prediction *prediction = &judged->predictions[i];
		double advantage;

		if (prediction->value == NULL_CODE || prediction->value == judged->row[other->rule.rhs] ||
			!coded_rule_reads(&rule->rule, other->rule.rhs) ||
			!coded_rule_reads(&other->rule, rule->rule.rhs) ||
			prediction->weight < own->weight * RIVAL_WEIGHT_SHARE)
			continue;
		advantage = gain_from(judged, rule->rule.rhs, own->value) -
					gain_from(judged, other->rule.rhs, prediction->value);
		if (advantage <= -CLEAR_GAIN ||
			(advantage < CLEAR_GAIN &&
			 ease_of_mistake(judged, rule) <= CLEAR_ODDS * ease_of_mistake(judged, other)))
			return true;
	}
	return false;
}

/*
 * Could one of a discovered rule's left-hand cells as well be to blame?  A fee that is wrong for a
 * state's adults, but right for its children, may be a child's.  A left side of one field is not
 * tried, since any common value is right for some group.
 */
bool
fits_another_group(JudgedRow *judged, int number)
{
	const RepairRule *rule = &judged->model->rules[number];
	Code found = judged->row[rule->rule.rhs];
	double gain;

	if (rule->origin != RULE_DISCOVERED || rule->rule.nlhs < 2 ||
		!value_is_established(rule, found))
		return false;
	gain = gain_from(judged, rule->rule.rhs, judged->predictions[number].value);
	for (int i = 0; i < rule->rule.nlhs; i++)
	{
		int field = rule->rule.lhs[i];
		Code nvalues = encoder_count_values(judged->model->encoder, field);
		Code present = judged->row[field];

		for (Code value = 1; value <= nvalues && nvalues <= MAX_VALUES_TO_TRY; value++)
		{
			Vote vote;

			judged->row[field] = value;
			vote = rule_votes_vote(&rule->votes, judged->row);
			judged->row[field] = present;
			if (vote.leader == found && vote_is_decided(&vote) &&
				gain < gain_from(judged, field, value) + CLEAR_GAIN)
				return true;
		}
	}
	return false;
}
