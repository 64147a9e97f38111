/*
 * suggester.c
 *	  Decides which cells of a row are wrong, and what they should hold.
 *
 * A row is repaired one cell at a time, in these steps:
 *
 * 1. Each rule predicts its right-hand cell (predictions.c).
 * 2. A prediction loses weight if other rules object to the rule's left side, and there is no
 *    suggestion if another cell could as well be the wrong one (blame.c).
 * 3. For each cell, predictions of one value support each other, and those of different values
 *    cancel.  Under a stated rule, the result is the confidence.  Under a discovered one it is only
 *    one sign among several (confidence.c).
 * 4. The surest suggestion is applied to a copy of the row, and the steps are repeated.
 *
 * A cell is changed at most once, so this ends.  The rules' counts stay those of the rows as they
 * are, so the suggestions for one row of a table do not depend on those for another.  Those for an
 * arrival do, since each accused arrival adds to what is known of how dirty the table is.
 */
#include "compat.h"

#include <math.h>

#include "utils/memutils.h"

#include "repairs/blame.h"
#include "repairs/confidence.h"
#include "repairs/misspelling.h"
#include "repairs/suggester.h"
#include "support/flat_copy.h"

struct Suggester
{
	JudgedRow judged;
	Circumstances circumstances;
	double min_confidence;
	double *weights; /* by rule: its prediction's, times the credibility of its left side */
	bool *decided;	 /* by field */
};

/*
 * Combines the predictions for one cell, which are those of the rules from "first" to "end" - 1.
 * Returns false if they do not accuse it.
 */
static bool
accuse_cell(Suggester *suggester, int first, int end, Accusation *accusation)
{
	JudgedRow *judged = &suggester->judged;
	const RepairRule *rules = judged->model->rules;
	const Prediction *predictions = judged->predictions;
	double *weights = suggester->weights;
	int field = rules[first].rule.rhs;
	Code found = judged->row[field];
	double second = 0;
	double against = 0;
	int best = -1;

	for (int i = first; i < end; i++)
	{
		if (predictions[i].value == NULL_CODE || predictions[i].value == found)
			continue;
		weights[i] = predictions[i].weight > 0
						 ? predictions[i].weight * left_side_credibility(judged, i)
						 : 0;
		if (best < 0 || weights[i] > weights[best])
			best = i;
	}
	if (best < 0 || weights[best] <= (rules[best].origin == RULE_GIVEN ? 0 : MIN_WEIGHT) ||
		blame_is_ambiguous(judged, best) || fits_another_group(judged, best))
		return false;

	for (int i = first; i < end; i++)
	{
		if (i == best || predictions[i].value == NULL_CODE)
			continue;
		if (predictions[i].value == predictions[best].value)
			second = Max(second, weights[i]);
		else if (predictions[i].value == found)
			against = fmax(against, predictions[i].weight * left_side_credibility(judged, i));
		else if (weights[i] == weights[best])
			return false;
		else
			against = Max(against, weights[i]);
	}
	if (rules[best].origin == RULE_DISCOVERED)
		against = fmax(against, harm_from(judged, field, predictions[best].value));
	*accusation = (Accusation){
		best,
		(weights[best] + (1 - weights[best]) * CORROBORATION * second) * (1 - against * against),
		against, weights[best] / predictions[best].weight, suspect_sort(judged, best)};
	return accusation->votes > 0;
}

/* Returns the suggestion and its accusation.  The confidence is 0 if there is none. */
static Suggestion
surest_suggestion(Suggester *suggester, Accusation *grounds)
{
	const JudgedRow *judged = &suggester->judged;
	const RepairModel *model = judged->model;
	Suggestion surest = {0};

	for (int first = 0, end = 0; first < model->nrules; first = end)
	{
		int field = model->rules[first].rule.rhs;
		Accusation accusation;
		double confidence;

		while (end < model->nrules && model->rules[end].rule.rhs == field)
			end++;
		if (suggester->decided[field] ||
			model->allowed_changes[field] <
				(judged->row[field] == NULL_CODE ? ALLOW_FILL : ALLOW_REPLACE))
			continue;
		budget_poll(model->budget);
		if (!accuse_cell(suggester, first, end, &accusation))
			continue;
		confidence = model->rules[accusation.rule].origin == RULE_GIVEN
						 ? accusation.votes
						 : confidence_in(judged, &accusation, &suggester->circumstances);
		if (confidence <= surest.confidence)
			continue;
		surest = (Suggestion){field, judged->row[field], judged->predictions[accusation.rule].value,
							  confidence, &model->rules[accusation.rule].rule};
		*grounds = accusation;
	}
	return surest;
}

static void
begin_row(Suggester *suggester, const Code *row, RowId number)
{
	JudgedRow *judged = &suggester->judged;

	judged->original = row;
	judged->number = number;
	memcpy(judged->row, row, judged->model->nfields * sizeof(Code));
	memset(suggester->decided, 0, judged->model->nfields);
}

/* Judges an even sample of the rows that are in doubt, while nothing is known of the table. */
static Circumstances
sample_table(Suggester *suggester, CodedTable *table)
{
	const RepairModel *model = suggester->judged.model;
	MemoryContext row_context =
		AllocSetContextCreate(CurrentMemoryContext, "cod3 row", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(row_context);
	PagedArray *doubted = model->conflicts.doubted_rows;
	Size nsampled = Min(doubted->count, DIRT_SAMPLE);
	Circumstances found = {0};
	Code row[MAX_FIELDS];

	for (Size i = 0; i < nsampled; i++)
	{
		RowId number = paged_word(doubted, i * doubted->count / nsampled);
		Accusation grounds = {0};
		double confidence;

		coded_table_get_row(table, number, row);
		begin_row(suggester, row, number);
		predict_all(&suggester->judged);
		confidence = surest_suggestion(suggester, &grounds).confidence;
		note_dirt(&found, &grounds, confidence);
		MemoryContextReset(row_context);
		spend(&table->runtime, (Work) 40 * model->nrules);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(row_context);
	return found;
}

/*
 * The table must be the one that the model was made from.  A suggester for arrivals does not need
 * it afterwards, and so has no equivalence classes.  It is freed with the model.
 */
Suggester *
suggester_create(const RepairModel *model, CodedTable *table, bool for_arrivals,
				 double min_confidence)
{
	Budget *budget = model->budget;
	Suggester *suggester = budget_resize(budget, NULL, sizeof(Suggester));
	JudgedRow *judged = &suggester->judged;

	*suggester = (Suggester){{model, for_arrivals ? NULL : classes_create(table, model)},
							 .min_confidence = min_confidence};
	judged->predictions = budget_resize(budget, NULL, (model->nrules + 1) * sizeof(Prediction));
	judged->row = budget_resize(budget, NULL, (model->nfields + 1) * sizeof(Code));
	suggester->weights = budget_resize(budget, NULL, (model->nrules + 1) * sizeof(double));
	suggester->decided = budget_resize(budget, NULL, model->nfields + 1);
	suggester->circumstances = sample_table(suggester, table);
	suggester->circumstances.is_arrival = for_arrivals;
	return suggester;
}

/*
 * The sample cannot speak for rows that came after it.  Where a rule held only by accident so far,
 * many arrivals break it and none is clearly wrong, and that must count against the next.
 */
static void
note_arrival(Suggester *suggester, const Accusation *grounds)
{
	if (suggester->judged.model->rules[grounds->rule].origin != RULE_GIVEN)
		note_dirt(&suggester->circumstances, grounds,
				  confidence_in(&suggester->judged, grounds, &(Circumstances){.is_arrival = true}));
}

static RepairKind
kind_of_change(const Suggester *suggester, int field, Code found, Code suggested)
{
	const Coder *coder = encoder_coder(suggester->judged.model->encoder, field);
	bool is_json;

	if (found == NULL_CODE)
		return REPAIR_MISSING;
	if (coder_is_string(coder, found) && coder_is_string(coder, suggested) &&
		misspelling(coder_text(coder, found, &is_json), coder_text(coder, suggested, &is_json),
					false) > 0)
		return REPAIR_SPELLING;
	return REPAIR_VALUE;
}

static int
compare_fields(const ListCell *a, const ListCell *b)
{
	return ((const Suggestion *) lfirst(a))->field - ((const Suggestion *) lfirst(b))->field;
}

/*
 * Returns Suggestions, in field order, for a row that the model has counted.  "number" is its place
 * in the table, unless it is an arrival.  This needs a transaction, and leaks memory.
 */
List *
suggest_for_row(Suggester *suggester, const Code *row, RowId number)
{
	List *suggestions = NIL;
	double ceiling = 1;

	begin_row(suggester, row, number);
	while (predict_all(&suggester->judged))
	{
		Accusation grounds = {0};
		Suggestion surest = surest_suggestion(suggester, &grounds);

		if (surest.confidence > 0 && suggestions == NIL && suggester->circumstances.is_arrival)
			note_arrival(suggester, &grounds);
		if (surest.confidence == 0 || surest.confidence < suggester->min_confidence)
			break;

		/* A later repair may rest on the earlier ones, so it cannot be surer than they are. */
		ceiling = surest.confidence = Min(surest.confidence, ceiling);
		surest.kind = kind_of_change(suggester, surest.field, surest.found, surest.suggested);
		suggester->judged.row[surest.field] = surest.suggested;
		suggester->decided[surest.field] = true;
		suggestions = lappend(suggestions, flat_copy(&surest));
	}
	list_sort(suggestions, compare_fields);
	return suggestions;
}
