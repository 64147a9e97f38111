/*
 * judge.c
 *	  Decides which cells of a row are wrong, and what they should hold.
 *
 * Each rule has an opinion on its right-hand cell: the value that leads the row's group, and a
 * weight.  An opinion counts for less when the rest of the row casts doubt on the rule's left side,
 * since a wrong postal code makes a right city look wrong.  The opinions on a cell then add up or
 * cancel.  The surest repair is made first, and the row is judged again as repaired.
 */
#include "compat.h"

#include <math.h>

#include "repairs/judge.h"
#include "repairs/spelling.h"

/* The odds that a left-hand cell is wrong, and what one other rule's opinion does to them. */
#define PRIOR_DOUBT 0.1
#define DISSENT_FACTOR 30
#define ASSENT_FACTOR 0.8

/* How much of its doubt a second rule for the same value can take away. */
#define CORROBORATION 0.5

/* Of two cells that accuse each other, repairing one must bring this much more relief. */
#define CLEAR_EDGE 0.1

/* Where both bring the same, its mistake must be so many times as easy to make. */
#define CLEAR_ODDS 2.5

/* Other values of a left-hand cell are tried if its field has no more than these. */
#define MAX_NEIGHBOURS 32

/* A misspelling is at most this common beside the right spelling, in a group and in a field. */
#define MAX_MISSPELT_IN_GROUP 0.5
#define MAX_MISSPELT_IN_FIELD 0.02

typedef struct Opinion
{
	Code value; /* NULL_CODE for no opinion */
	double weight;
	double credibility; /* of the rule's left side */
} Opinion;

struct Judge
{
	const Rulebook *book;
	const Classes *classes;
	double min_confidence;
	Opinion *opinions; /* by rule */

	const Code *original;
	RowId number;
	Code *row;	   /* with the repairs so far */
	bool *decided; /* by field */
};

/* "classes" may be NULL.  The judge is freed with the rulebook. */
Judge *
judge_create(const Rulebook *book, const Classes *classes, double min_confidence)
{
	Judge *judge = budget_resize(book->budget, NULL, sizeof(Judge));

	*judge = (Judge){book, classes, min_confidence};
	judge->opinions = budget_resize(book->budget, NULL, (book->nrules + 1) * sizeof(Opinion));
	judge->row = budget_resize(book->budget, NULL, (book->nfields + 1) * sizeof(Code));
	judge->decided = budget_resize(book->budget, NULL, book->nfields + 1);
	return judge;
}

/* The chance that the leader is right: better with each row of its lead, and with a majority. */
static double
lead_of(const Vote *vote)
{
	return (vote->leading + 0.5) / ((double) vote->leading + vote->runner_up + 1) *
		   Min(1, 2.0 * vote->leading / vote->rows);
}

static double
spelling_evidence(const Judge *judge, const RepairRule *rule, Code found, const Vote *vote)
{
	const Coder *coder = judge->book->encoder->fields[rule->rule.rhs].coder;
	double most = rule->rule.nlhs > 0 ? MAX_MISSPELT_IN_GROUP : MAX_MISSPELT_IN_FIELD;
	bool is_json;

	if (found == NULL_CODE || value_is_established(rule, found) ||
		vote->alike > Max(1, most * vote->leading) || !coder_is_string(coder, found) ||
		!coder_is_string(coder, vote->leader))
		return 0;
	return misspelling(coder_text(coder, found, &is_json),
					   coder_text(coder, vote->leader, &is_json), vote->alike > 1);
}

/* How far a discovered rule's exceptions are mistakes, or for a NULL its gaps are omissions. */
static double
trust_in_dissent(const RepairRule *rule, Code found, const Vote *vote)
{
	if (found != NULL_CODE)
		return rule->scatter;
	return rule->gaps *
		   (vote->runner_up == 0 ? Max(rule->scatter, 1 - 10 * rule->dissent_rate) : rule->scatter);
}

/* The chance that a value which differs from its group's leader is a mistake, not an exception. */
static double
chance_of_mistake(const Judge *judge, const RepairRule *rule, Code found, const Vote *vote)
{
	double chance = rule_exempts(rule, judge->row) ? 0 : rule->strength;

	/* A small group may be a coincidence, above all if the value is at home elsewhere. */
	if (rule->kind == RULE_DISCOVERED)
		chance *= trust_in_dissent(rule, found, vote) * rule_isolation(rule, found, vote) *
				  vote->leading / (vote->leading + (value_is_established(rule, found) ? 2.0 : 1.0));
	return chance + (1 - chance) * spelling_evidence(judge, rule, found, vote);
}

/* A repair on the left, unless of a NULL, moves the row to a group that has not counted it. */
static Vote
vote_with_row(const Judge *judge, const RepairRule *rule)
{
	Vote vote = group_counter_vote(rule->counter, judge->row);
	Code found = judge->row[rule->rule.rhs];
	bool counted = found == judge->original[rule->rule.rhs];

	for (int i = 0; i < rule->rule.nlhs; i++)
	{
		if (judge->original[rule->rule.lhs[i]] == NULL_CODE)
			return (Vote){0};
		counted &= judge->row[rule->rule.lhs[i]] == judge->original[rule->rule.lhs[i]];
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

/* The vote of the cell's class, if it picks one of the values that tie in the group. */
static Vote
break_tie(const Judge *judge, const RepairRule *rule, const Vote *tied)
{
	Vote vote;

	if (judge->classes == NULL)
		return *tied;
	vote = classes_vote(judge->classes, rule->rule.rhs, judge->number);
	if (!vote_is_decided(&vote) || vote.leader == judge->row[rule->rule.rhs] ||
		group_counter_rows_with(rule->counter, tied->group, vote.leader) != tied->leading)
		return *tied;
	return vote;
}

static Opinion
form_opinion(const Judge *judge, const RepairRule *rule)
{
	Code found = judge->row[rule->rule.rhs];
	Vote vote = vote_with_row(judge, rule);

	if (vote.leading > 0 && !vote_is_decided(&vote))
		vote = break_tie(judge, rule, &vote);
	if (!vote_is_decided(&vote))
		return (Opinion){NULL_CODE};
	if (vote.leader != found)
		return (Opinion){vote.leader,
						 lead_of(&vote) * chance_of_mistake(judge, rule, found, &vote)};

	/* A row is no witness for itself. */
	if (vote.leading == 1)
		return (Opinion){NULL_CODE};
	vote.leading--;
	vote.rows--;
	return (Opinion){found, lead_of(&vote) * rule->strength};
}

/* Returns whether any rule wants a cell changed. */
static bool
form_opinions(Judge *judge)
{
	bool dissent = false;

	for (int i = 0; i < judge->book->nrules; i++)
	{
		const RepairRule *rule = &judge->book->rules[i];
		Opinion *opinion = &judge->opinions[i];

		*opinion = form_opinion(judge, rule);
		dissent |= opinion->weight > 0 && opinion->value != judge->row[rule->rule.rhs];
	}
	return dissent;
}

/* The odds that a cell is wrong, by the rules that have it on either side and lack "disputed". */
static double
doubt_about(const Judge *judge, int field, int disputed)
{
	double odds = PRIOR_DOUBT;

	for (int i = 0; i < judge->book->nrules; i++)
	{
		const RepairRule *rule = &judge->book->rules[i];
		const Opinion *opinion = &judge->opinions[i];
		Code found = judge->row[rule->rule.rhs];

		if (opinion->value == NULL_CODE || rule->rule.rhs == disputed ||
			(rule->rule.rhs != field && !coded_rule_reads(&rule->rule, field)) ||
			coded_rule_reads(&rule->rule, disputed))
			continue;
		if (opinion->value == found)
			odds *= 1 - ASSENT_FACTOR * opinion->weight;
		else if (rule->kind != RULE_OF_REPORTS &&
				 (rule->rule.rhs == field || value_is_established(rule, found)))
			odds *= 1 + DISSENT_FACTOR * opinion->weight;
	}
	return odds;
}

static void
weigh_left_side(Judge *judge, int number)
{
	const CodedRule *rule = &judge->book->rules[number].rule;
	double odds = 0;

	for (int i = 0; i < rule->nlhs; i++)
		odds = Max(odds, doubt_about(judge, rule->lhs[i], rule->rhs));
	judge->opinions[number].credibility = (1 + PRIOR_DOUBT) / (1 + odds);
}

static double
force_of(const Opinion *opinion)
{
	return opinion->weight * Min(1, opinion->credibility);
}

static double
dissent_of(const Opinion *opinion, Code found)
{
	return found != NULL_CODE && opinion->value != found ? opinion->weight : 0;
}

/* What a rule would object with, if one cell had another value. */
static double
dissent_if(Judge *judge, const RepairRule *rule, int field, Code value)
{
	Code present = judge->row[field];
	Opinion opinion;
	double dissent;

	judge->row[field] = value;
	opinion = form_opinion(judge, rule);
	dissent = dissent_of(&opinion, judge->row[rule->rule.rhs]);
	judge->row[field] = present;
	return dissent;
}

/* The weight of a rule that reads the cell, and is content only with its present value. */
static double
upset_by(Judge *judge, int field, Code value)
{
	double upset = 0;

	for (int i = 0; i < judge->book->nrules; i++)
	{
		const RepairRule *rule = &judge->book->rules[i];
		const Opinion *opinion = &judge->opinions[i];

		if (opinion->value == judge->row[rule->rule.rhs] && coded_rule_reads(&rule->rule, field))
			upset = fmax(upset, fmin(opinion->weight, dissent_if(judge, rule, field, value)));
	}
	return upset;
}

/* How much less the rules would object to the row, if one cell had another value. */
static double
relief_from(Judge *judge, int field, Code value)
{
	double relief = 0;

	for (int i = 0; i < judge->book->nrules; i++)
	{
		const RepairRule *rule = &judge->book->rules[i];

		if (rule->rule.rhs == field || coded_rule_reads(&rule->rule, field))
			relief += dissent_of(&judge->opinions[i], judge->row[rule->rule.rhs]) -
					  dissent_if(judge, rule, field, value);
	}
	return relief;
}

/* How readily a row of the group would get the cell's value, were it copied from a random row. */
static double
ease_of_mistake(const Judge *judge, const RepairRule *rule)
{
	Code found = judge->row[rule->rule.rhs];

	if (!value_is_established(rule, found))
		return 0;
	return (double) vote_with_row(judge, rule).leading * rule->led[found];
}

/* Does another rule blame this one's left side for the same conflict, with as good a right? */
static bool
is_deadlocked(Judge *judge, int number)
{
	const RepairRule *rule = &judge->book->rules[number];
	const Opinion *own = &judge->opinions[number];

	for (int i = 0; i < judge->book->nrules; i++)
	{
		const RepairRule *other = &judge->book->rules[i];
		const Opinion *opinion = &judge->opinions[i];
		double edge;

		if (opinion->value == NULL_CODE || opinion->value == judge->row[other->rule.rhs] ||
			!coded_rule_reads(&rule->rule, other->rule.rhs) ||
			!coded_rule_reads(&other->rule, rule->rule.rhs) || opinion->weight < own->weight / 2)
			continue;
		edge = relief_from(judge, rule->rule.rhs, own->value) -
			   relief_from(judge, other->rule.rhs, opinion->value);
		if (edge <= -CLEAR_EDGE ||
			(edge < CLEAR_EDGE &&
			 ease_of_mistake(judge, rule) <= CLEAR_ODDS * ease_of_mistake(judge, other)))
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
fits_neighbour(Judge *judge, int number)
{
	const RepairRule *rule = &judge->book->rules[number];
	Code found = judge->row[rule->rule.rhs];
	double relief;

	if (rule->kind != RULE_DISCOVERED || rule->rule.nlhs < 2 || !value_is_established(rule, found))
		return false;
	relief = relief_from(judge, rule->rule.rhs, judge->opinions[number].value);
	for (int i = 0; i < rule->rule.nlhs; i++)
	{
		int field = rule->rule.lhs[i];
		Code nvalues = encoder_count_values(judge->book->encoder, field);
		Code present = judge->row[field];

		for (Code value = 1; value <= nvalues && nvalues <= MAX_NEIGHBOURS; value++)
		{
			Vote vote;

			judge->row[field] = value;
			vote = group_counter_vote(rule->counter, judge->row);
			judge->row[field] = present;
			if (vote.leader == found && vote_is_decided(&vote) &&
				relief < relief_from(judge, field, value) + CLEAR_EDGE)
				return true;
		}
	}
	return false;
}

/* Sums up the opinions on one cell, which are those of the rules from "first" to before "end". */
static Suggestion
judge_cell(Judge *judge, int first, int end)
{
	const Opinion *opinions = judge->opinions;
	int field = judge->book->rules[first].rule.rhs;
	Code found = judge->row[field];
	double second = 0;
	double against = 0;
	double confidence;
	int best = -1;

	for (int i = first; i < end; i++)
	{
		if (opinions[i].value == NULL_CODE || opinions[i].value == found)
			continue;
		weigh_left_side(judge, i);
		if (best < 0 || force_of(&opinions[i]) > force_of(&opinions[best]))
			best = i;
	}
	if (best < 0 || is_deadlocked(judge, best) || fits_neighbour(judge, best))
		return (Suggestion){0};

	for (int i = first; i < end; i++)
	{
		if (i == best || opinions[i].value == NULL_CODE)
			continue;
		weigh_left_side(judge, i);
		if (opinions[i].value == opinions[best].value)
			second = Max(second, force_of(&opinions[i]));
		else if (opinions[i].value != found && force_of(&opinions[i]) == force_of(&opinions[best]))
			return (Suggestion){0};
		else
			against = Max(against, force_of(&opinions[i]));
	}
	if (judge->book->rules[best].kind == RULE_DISCOVERED)
		against = fmax(against, upset_by(judge, field, opinions[best].value));
	confidence = force_of(&opinions[best]);
	confidence += (1 - confidence) * CORROBORATION * second;
	if (value_is_established(&judge->book->rules[best], found))
		confidence *= 1 - judge->book->rules[best].habit;
	return (Suggestion){field, found, opinions[best].value, confidence * (1 - against * against),
						&judge->book->rules[best].rule};
}

static Suggestion
surest_suggestion(Judge *judge)
{
	const Rulebook *book = judge->book;
	Suggestion surest = {0};

	for (int first = 0, end = 0; first < book->nrules; first = end)
	{
		int field = book->rules[first].rule.rhs;
		Suggestion suggestion;

		while (end < book->nrules && book->rules[end].rule.rhs == field)
			end++;
		if (judge->decided[field] ||
			book->latitudes[field] <
				(judge->row[field] == NULL_CODE ? LATITUDE_FILL : LATITUDE_REPLACE))
			continue;
		budget_poll(book->budget);
		suggestion = judge_cell(judge, first, end);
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
 * Returns Suggestions, in field order, for a row that the rulebook has counted.  "number" is its
 * place in the sheet of the classes, if there are any.  This needs a transaction, and leaks.
 */
List *
judge_row(Judge *judge, const Code *row, RowId number)
{
	List *suggestions = NIL;
	double ceiling = 1;

	judge->original = row;
	judge->number = number;
	memcpy(judge->row, row, judge->book->nfields * sizeof(Code));
	memset(judge->decided, 0, judge->book->nfields);
	while (form_opinions(judge))
	{
		Suggestion surest = surest_suggestion(judge);

		if (surest.confidence == 0 || surest.confidence < judge->min_confidence)
			break;

		/* A later repair may rest on the earlier ones. */
		ceiling = surest.confidence = Min(surest.confidence, ceiling);
		judge->row[surest.field] = surest.suggested;
		judge->decided[surest.field] = true;
		suggestions = lappend(suggestions, memcpy(palloc(sizeof(surest)), &surest, sizeof(surest)));
	}
	list_sort(suggestions, compare_fields);
	return suggestions;
}
