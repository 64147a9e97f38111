/*
 * suggester.c
 *	  Decides which cells of a row are wrong, and what they should hold.
 *
 * A row is repaired one cell at a time, in these steps:
 *
 * 1. Each rule predicts its right-hand cell.  The prediction is the value that leads the row's
 *    group, with a weight from 0 to 1.  If the cell has another value, the rule "objects".
 * 2. A prediction loses weight if other rules object to the rule's left side, since a wrong postal
 *    code makes a right city look wrong.
 * 3. For each cell, predictions of one value support each other, and those of different values
 *    cancel.  There is no suggestion if another cell could as well be the wrong one.
 * 4. The surest suggestion is applied to a copy of the row, and the steps are repeated.
 *
 * A cell is changed at most once, so this ends.  The rules' counts stay those of the rows as they
 * are, and the suggestions for one row do not depend on those for another.
 */
#include "compat.h"

#include <math.h>

#include "repairs/rule_exceptions.h"
#include "repairs/spelling.h"
#include "repairs/suggester.h"
#include "support/flat_copy.h"

/* Other values of a left-hand cell are tried if its field has no more than these. */
#define MAX_VALUES_TO_TRY 32

typedef struct Prediction
{
	Code value; /* NULL_CODE if the rule predicts nothing */
	double weight;
	double credibility; /* of the rule's left side */
} Prediction;

struct Suggester
{
	const RepairModel *model;
	const EquivalenceClasses *classes;
	double min_confidence;
	Prediction *predictions; /* by rule */

	const Code *original;
	RowId number;
	Code *row;	   /* with the repairs so far */
	bool *decided; /* by field */
};

/* "classes" may be NULL.  The suggester is freed with the model. */
Suggester *
suggester_create(const RepairModel *model, const EquivalenceClasses *classes, double min_confidence)
{
	Suggester *suggester = budget_resize(model->budget, NULL, sizeof(Suggester));

	*suggester = (Suggester){model, classes, min_confidence};
	suggester->predictions =
		budget_resize(model->budget, NULL, (model->nrules + 1) * sizeof(Prediction));
	suggester->row = budget_resize(model->budget, NULL, (model->nfields + 1) * sizeof(Code));
	suggester->decided = budget_resize(model->budget, NULL, model->nfields + 1);
	return suggester;
}

/* The leader is the more likely right the greater its lead, and less so without a majority. */
static double
chance_leader_is_right(const Vote *vote)
{
	return (vote->leading + PRIOR_ROWS) /
		   ((double) vote->leading + vote->runner_up + 2 * PRIOR_ROWS) *
		   Min(1, 2.0 * vote->leading / vote->rows);
}

/* Returns from 0 to 1 how surely the row's value is a misspelling of its group's leader. */
static double
spelling_evidence(const Suggester *suggester, const RepairRule *rule, Code found, const Vote *vote)
{
	const Coder *coder = encoder_coder(suggester->model->encoder, rule->rule.rhs);
	double most = rule->rule.nlhs > 0 ? MAX_MISSPELT_IN_GROUP : MAX_MISSPELT_IN_FIELD;
	bool is_json;

	if (found == NULL_CODE || value_is_established(rule, found) ||
		vote->alike > Max(1, most * vote->leading) || !coder_is_string(coder, found) ||
		!coder_is_string(coder, vote->leader))
		return 0;
	return misspelling(coder_text(coder, found, &is_json),
					   coder_text(coder, vote->leader, &is_json), vote->alike > 1);
}

/*
 * Returns how far a discovered rule's exceptions can be taken for mistakes, or if the row has a
 * NULL, how far its NULLs can be taken for omissions.
 */
static double
trust_in_exceptions(const RepairRule *rule, Code found, const Vote *vote)
{
	if (found != NULL_CODE)
		return rule->scatter;
	return rule->omission *
		   (vote->runner_up == 0
				? Max(rule->scatter, 1 - ROWS_PER_EXCEPTION_TO_FILL * rule->exception_rate)
				: rule->scatter);
}

/* Returns the chance that a value other than its group's leader is a mistake, not an exception. */
static double
chance_of_mistake(const Suggester *suggester, const RepairRule *rule, Code found, const Vote *vote)
{
	double chance = rule_exempts(rule, suggester->row) ? 0 : rule->strength;

	/* A small group may agree by coincidence, above all if the value leads another group. */
	if (rule->origin == RULE_DISCOVERED)
		chance *= trust_in_exceptions(rule, found, vote) * rule_isolation(rule, found, vote) *
				  vote->leading /
				  (vote->leading +
				   (value_is_established(rule, found) ? UNSEEN_ROWS_IF_ESTABLISHED : UNSEEN_ROWS));
	return chance + (1 - chance) * spelling_evidence(suggester, rule, found, vote);
}

/*
 * Returns the vote of the row's group, with the row counted as it has been repaired so far.  A
 * repair on the left moves it to a group that has not counted it.  A left side that was NULL gets
 * no vote, even once it has been filled in.
 */
static Vote
vote_with_row(const Suggester *suggester, const RepairRule *rule)
{
	Vote vote = group_counter_vote(rule->counter, suggester->row);
	Code found = suggester->row[rule->rule.rhs];
	bool counted = found == suggester->original[rule->rule.rhs];

	for (int i = 0; i < rule->rule.nlhs; i++)
	{
		if (suggester->original[rule->rule.lhs[i]] == NULL_CODE)
			return (Vote){0};
		counted &= suggester->row[rule->rule.lhs[i]] == suggester->original[rule->rule.lhs[i]];
	}
	if (counted || vote.group == NULL_CODE)
		return vote;
	vote.alike++;
	vote.rows += found != NULL_CODE;
	if (found == vote.leader)
		vote.leading += found != NULL_CODE;
	else if (found != NULL_CODE)
		vote.runner_up = Max(vote.runner_up, vote.alike);
	return vote;
}

/* Returns the vote of the cell's class if that picks one of the tied values, and else the tie. */
static Vote
break_tie(const Suggester *suggester, const RepairRule *rule, const Vote *tied)
{
	Vote vote;

	if (suggester->classes == NULL)
		return *tied;
	vote = classes_vote(suggester->classes, rule->rule.rhs, suggester->number);
	if (!vote_is_decided(&vote) || vote.leader == suggester->row[rule->rule.rhs] ||
		group_counter_rows_with(rule->counter, tied->group, vote.leader) != tied->leading)
		return *tied;
	return vote;
}

static Prediction
predict(const Suggester *suggester, const RepairRule *rule)
{
	Code found = suggester->row[rule->rule.rhs];
	Vote vote = vote_with_row(suggester, rule);

	if (vote.leading > 0 && !vote_is_decided(&vote))
		vote = break_tie(suggester, rule, &vote);
	if (!vote_is_decided(&vote))
		return (Prediction){NULL_CODE};
	if (vote.leader != found)
		return (Prediction){vote.leader, chance_leader_is_right(&vote) *
											 chance_of_mistake(suggester, rule, found, &vote)};

	/* The row agrees with its group, but its own vote is no evidence for that. */
	if (vote.leading == 1)
		return (Prediction){NULL_CODE};
	vote.leading--;
	vote.rows--;
	return (Prediction){found, chance_leader_is_right(&vote) * rule->strength};
}

/* Makes every rule's prediction for the row, and returns whether any rule objects. */
static bool
predict_all(Suggester *suggester)
{
	bool objects = false;

	for (int i = 0; i < suggester->model->nrules; i++)
	{
		const RepairRule *rule = &suggester->model->rules[i];
		Prediction *prediction = &suggester->predictions[i];

		*prediction = predict(suggester, rule);
		objects |= prediction->weight > 0 && prediction->value != suggester->row[rule->rule.rhs];
	}
	return objects;
}

/*
 * Returns the odds that a cell is wrong, by the rules that have it on either side.  Those that
 * involve the field "disputed" are left out, since that may be what is wrong.
 */
static double
doubt_about(const Suggester *suggester, int field, int disputed)
{
	double odds = PRIOR_DOUBT;

	for (int i = 0; i < suggester->model->nrules; i++)
	{
		const RepairRule *rule = &suggester->model->rules[i];
		const Prediction *prediction = &suggester->predictions[i];
		Code found = suggester->row[rule->rule.rhs];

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

/* Sets a prediction's credibility by the most doubtful cell of its rule's left side. */
static void
weigh_left_side(Suggester *suggester, int number)
{
	const CodedRule *rule = &suggester->model->rules[number].rule;
	double odds = 0;

	for (int i = 0; i < rule->nlhs; i++)
		odds = Max(odds, doubt_about(suggester, rule->lhs[i], rule->rhs));
	suggester->predictions[number].credibility = (1 + PRIOR_DOUBT) / (1 + odds);
}

static double
effective_weight(const Prediction *prediction)
{
	return prediction->weight * Min(1, prediction->credibility);
}

static double
objection_of(const Prediction *prediction, Code found)
{
	return found != NULL_CODE && prediction->value != found ? prediction->weight : 0;
}

/* Returns the weight of the objection that a rule would make if one cell had another value. */
static double
objection_if(Suggester *suggester, const RepairRule *rule, int field, Code value)
{
	Code present = suggester->row[field];
	Prediction prediction;
	double objection;

	suggester->row[field] = value;
	prediction = predict(suggester, rule);
	objection = objection_of(&prediction, suggester->row[rule->rule.rhs]);
	suggester->row[field] = present;
	return objection;
}

/*
 * Returns how strongly a rule that reads the cell, and now agrees with the row, would object if the
 * cell had another value.
 */
static double
harm_from(Suggester *suggester, int field, Code value)
{
	double harm = 0;

	for (int i = 0; i < suggester->model->nrules; i++)
	{
		const RepairRule *rule = &suggester->model->rules[i];
		const Prediction *prediction = &suggester->predictions[i];

		if (prediction->value == suggester->row[rule->rule.rhs] &&
			coded_rule_reads(&rule->rule, field))
			harm =
				fmax(harm, fmin(prediction->weight, objection_if(suggester, rule, field, value)));
	}
	return harm;
}

/* Returns how much less the rules would object to the row if one cell had another value. */
static double
gain_from(Suggester *suggester, int field, Code value)
{
	double gain = 0;

	for (int i = 0; i < suggester->model->nrules; i++)
	{
		const RepairRule *rule = &suggester->model->rules[i];

		if (rule->rule.rhs == field || coded_rule_reads(&rule->rule, field))
			gain += objection_of(&suggester->predictions[i], suggester->row[rule->rule.rhs]) -
					objection_if(suggester, rule, field, value);
	}
	return gain;
}

/*
 * Returns a measure of how often a row of this group would get the cell's value, if wrong values
 * were copied from random rows.
 */
static double
ease_of_mistake(const Suggester *suggester, const RepairRule *rule)
{
	Code found = suggester->row[rule->rule.rhs];

	if (!value_is_established(rule, found))
		return 0;
	return (double) vote_with_row(suggester, rule).leading * rule->in_majority[found];
}

/* Does another rule blame this one's left side for the same conflict, with as good a reason? */
static bool
blame_is_ambiguous(Suggester *suggester, int number)
{
	const RepairRule *rule = &suggester->model->rules[number];
	const Prediction *own = &suggester->predictions[number];

	for (int i = 0; i < suggester->model->nrules; i++)
	{
		const RepairRule *other = &suggester->model->rules[i];
		const Prediction *prediction = &suggester->predictions[i];
		double advantage;

		if (prediction->value == NULL_CODE ||
			prediction->value == suggester->row[other->rule.rhs] ||
			!coded_rule_reads(&rule->rule, other->rule.rhs) ||
			!coded_rule_reads(&other->rule, rule->rule.rhs) ||
			prediction->weight < own->weight * RIVAL_WEIGHT_SHARE)
			continue;
		advantage = gain_from(suggester, rule->rule.rhs, own->value) -
					gain_from(suggester, other->rule.rhs, prediction->value);
		if (advantage <= -CLEAR_GAIN ||
			(advantage < CLEAR_GAIN &&
			 ease_of_mistake(suggester, rule) <= CLEAR_ODDS * ease_of_mistake(suggester, other)))
			return true;
	}
	return false;
}

/*
 * Could one of a discovered rule's left-hand cells as well be to blame?  A fee that is wrong for a
 * state's adults, but right for its children, may be a child's.  A left side of one field is not
 * tried, since any common value is right for some group.
 */
static bool
fits_another_group(Suggester *suggester, int number)
{
	const RepairRule *rule = &suggester->model->rules[number];
	Code found = suggester->row[rule->rule.rhs];
	double gain;

	if (rule->origin != RULE_DISCOVERED || rule->rule.nlhs < 2 ||
		!value_is_established(rule, found))
		return false;
	gain = gain_from(suggester, rule->rule.rhs, suggester->predictions[number].value);
	for (int i = 0; i < rule->rule.nlhs; i++)
	{
		int field = rule->rule.lhs[i];
		Code nvalues = encoder_count_values(suggester->model->encoder, field);
		Code present = suggester->row[field];

		for (Code value = 1; value <= nvalues && nvalues <= MAX_VALUES_TO_TRY; value++)
		{
			Vote vote;

			suggester->row[field] = value;
			vote = group_counter_vote(rule->counter, suggester->row);
			suggester->row[field] = present;
			if (vote.leader == found && vote_is_decided(&vote) &&
				gain < gain_from(suggester, field, value) + CLEAR_GAIN)
				return true;
		}
	}
	return false;
}

static RepairKind
kind_of_change(const Suggester *suggester, int field, Code found, Code suggested)
{
	const Coder *coder = encoder_coder(suggester->model->encoder, field);
	bool is_json;

	if (found == NULL_CODE)
		return REPAIR_MISSING;
	if (coder_is_string(coder, found) && coder_is_string(coder, suggested) &&
		misspelling(coder_text(coder, found, &is_json), coder_text(coder, suggested, &is_json),
					false) > 0)
		return REPAIR_SPELLING;
	return REPAIR_VALUE;
}

/* Combines the predictions for one cell, which are those of the rules from "first" to "end" - 1. */
static Suggestion
suggest_for_cell(Suggester *suggester, int first, int end)
{
	const Prediction *predictions = suggester->predictions;
	int field = suggester->model->rules[first].rule.rhs;
	Code found = suggester->row[field];
	double second = 0;
	double against = 0;
	double confidence;
	int best = -1;

	for (int i = first; i < end; i++)
	{
		if (predictions[i].value == NULL_CODE || predictions[i].value == found)
			continue;
		weigh_left_side(suggester, i);
		if (best < 0 || effective_weight(&predictions[i]) > effective_weight(&predictions[best]))
			best = i;
	}
	if (best < 0 || blame_is_ambiguous(suggester, best) || fits_another_group(suggester, best))
		return (Suggestion){0};

	for (int i = first; i < end; i++)
	{
		if (i == best || predictions[i].value == NULL_CODE)
			continue;
		weigh_left_side(suggester, i);
		if (predictions[i].value == predictions[best].value)
			second = Max(second, effective_weight(&predictions[i]));
		else if (predictions[i].value != found &&
				 effective_weight(&predictions[i]) == effective_weight(&predictions[best]))
			return (Suggestion){0};
		else
			against = Max(against, effective_weight(&predictions[i]));
	}
	if (suggester->model->rules[best].origin == RULE_DISCOVERED)
		against = fmax(against, harm_from(suggester, field, predictions[best].value));
	confidence = effective_weight(&predictions[best]);
	confidence += (1 - confidence) * CORROBORATION * second;
	if (value_is_established(&suggester->model->rules[best], found))
		confidence *= 1 - suggester->model->rules[best].tendency;
	return (Suggestion){field, found, predictions[best].value, confidence * (1 - against * against),
						&suggester->model->rules[best].rule};
}

static Suggestion
surest_suggestion(Suggester *suggester)
{
	const RepairModel *model = suggester->model;
	Suggestion surest = {0};

	for (int first = 0, end = 0; first < model->nrules; first = end)
	{
		int field = model->rules[first].rule.rhs;
		Suggestion suggestion;

		while (end < model->nrules && model->rules[end].rule.rhs == field)
			end++;
		if (suggester->decided[field] ||
			model->allowed_changes[field] <
				(suggester->row[field] == NULL_CODE ? ALLOW_FILL : ALLOW_REPLACE))
			continue;
		budget_poll(model->budget);
		suggestion = suggest_for_cell(suggester, first, end);
		if (suggestion.confidence > surest.confidence)
			surest = suggestion;
	}
	return surest;
}

static int
compare_fields(const ListCell *a, const ListCell *b)
{
	return ((const Suggestion *) lfirst(a))->field - ((const Suggestion *) lfirst(b))->field;
}

/*
 * Returns Suggestions, in field order, for a row that the model has counted.  "number" is its place
 * in the table that the classes were made from, if there are any.  This needs a transaction, and
 * leaks memory.
 */
List *
suggest_for_row(Suggester *suggester, const Code *row, RowId number)
{
	List *suggestions = NIL;
	double ceiling = 1;

	suggester->original = row;
	suggester->number = number;
	memcpy(suggester->row, row, suggester->model->nfields * sizeof(Code));
	memset(suggester->decided, 0, suggester->model->nfields);
	while (predict_all(suggester))
	{
		Suggestion surest = surest_suggestion(suggester);

		if (surest.confidence == 0 || surest.confidence < suggester->min_confidence)
			break;

		/* A later repair may rest on the earlier ones, so it cannot be surer than they are. */
		ceiling = surest.confidence = Min(surest.confidence, ceiling);
		surest.kind = kind_of_change(suggester, surest.field, surest.found, surest.suggested);
		suggester->row[surest.field] = surest.suggested;
		suggester->decided[surest.field] = true;
		suggestions = lappend(suggestions, flat_copy(&surest));
	}
	list_sort(suggestions, compare_fields);
	return suggestions;
}
