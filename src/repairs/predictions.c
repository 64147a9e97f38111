/*
 * predictions.c
 *	  Lets the rows of a group vote on a cell.
 *
 * Under each rule, the rows that agree on the left side vote, and NULLs abstain.  The prediction is
 * the value that leads.  If the cell has another, the rule "objects", with a weight that grows with
 * the lead, with the rule's trust, and if the cell looks like the leader misspelt.
 */
#include "compat.h"

#include "repairs/misspelling.h"
#include "repairs/predictions.h"
#include "repairs/repair_weights.h"
#include "repairs/rule_exceptions.h"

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
spelling_evidence(const JudgedRow *judged, const RepairRule *rule, Code found, const Vote *vote)
{
	const Coder *coder = encoder_coder(judged->model->encoder, rule->rule.rhs);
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
trust_in_exceptions(const JudgedRow *judged, const RepairRule *rule, Code found, const Vote *vote)
{
	if (found != NULL_CODE)
		return rule->scatter;
	if (share_with_value(judged->model->survey, rule->rule.rhs, NULL_CODE) >= MAX_OMITTED_SHARE)
		return 0;

	/* As many NULLs as values make two records with their copies, and not one with omissions. */
	if (vote->alike > 1 && vote->alike >= vote->leading)
		return 0;
	if (vote->runner_up > 0)
		return rule->scatter;
	return Max(rule->scatter, 1 - ROWS_PER_EXCEPTION_TO_FILL * rule->exception_rate);
}

/* Weighs the chance that a value other than its group's leader is a mistake, not an exception. */
static Prediction
object(const JudgedRow *judged, const RepairRule *rule, Code found, const Vote *vote)
{
	double spelling = spelling_evidence(judged, rule, found, vote);
	double chance = rule->strength;

	/* A small group may agree by coincidence, above all if the value leads another group. */
	if (rule->origin == RULE_DISCOVERED)
		chance *= trust_in_exceptions(judged, rule, found, vote) *
				  rule_isolation(rule, found, vote) * (double) vote->leading /
				  ((double) vote->leading +
				   (value_is_established(rule, found) ? UNSEEN_ROWS_IF_ESTABLISHED : UNSEEN_ROWS));
	return (Prediction){
		vote->leader, chance_leader_is_right(vote) * (chance + (1 - chance) * spelling), spelling};
}

/*
 * Returns the vote of the row's group, with the row counted as it has been repaired so far.  A
 * repair on the left moves it to a group that has not counted it.  A left side that was NULL gets
 * no vote, even once it has been filled in.
 */
Vote
vote_with_row(const JudgedRow *judged, const RepairRule *rule)
{
	Vote vote = rule_votes_vote(&rule->votes, judged->row);
	Code found = judged->row[rule->rule.rhs];
	bool counted = found == judged->original[rule->rule.rhs];

	for (int i = 0; i < rule->rule.nlhs; i++)
	{
		if (judged->original[rule->rule.lhs[i]] == NULL_CODE)
			return (Vote){0};
		counted &= judged->row[rule->rule.lhs[i]] == judged->original[rule->rule.lhs[i]];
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
break_tie(const JudgedRow *judged, const RepairRule *rule, const Vote *tied)
{
	Vote vote;

	if (judged->classes == NULL)
		return *tied;
	vote = classes_vote(judged->classes, rule->rule.rhs, judged->number);
	if (!vote_is_decided(&vote) || vote.leader == judged->row[rule->rule.rhs] ||
		rule_votes_rows_with(&rule->votes, tied->group, vote.leader) != tied->leading)
		return *tied;
	return vote;
}

Prediction
predict(const JudgedRow *judged, const RepairRule *rule)
{
	Code found = judged->row[rule->rule.rhs];
	Vote vote = vote_with_row(judged, rule);

	if (vote.leading > 0 && !vote_is_decided(&vote))
		vote = break_tie(judged, rule, &vote);
	if (!vote_is_decided(&vote))
		return (Prediction){NULL_CODE};
	if (vote.leader != found)
		return object(judged, rule, found, &vote);

	/* The row agrees with its group, but its own vote is no evidence for that. */
	if (vote.leading == 1)
		return (Prediction){NULL_CODE};
	vote.leading--;
	vote.rows--;
	return (Prediction){found, chance_leader_is_right(&vote) * rule->strength};
}

/* Makes every rule's prediction for the row, and returns whether any rule objects. */
bool
predict_all(JudgedRow *judged)
{
	bool objects = false;

	for (int i = 0; i < judged->model->nrules; i++)
	{
		const RepairRule *rule = &judged->model->rules[i];
		Prediction *prediction = &judged->predictions[i];

		*prediction = predict(judged, rule);
		objects |= prediction->weight > 0 && prediction->value != judged->row[rule->rule.rhs];
	}
	return objects;
}
