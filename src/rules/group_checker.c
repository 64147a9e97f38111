/*
 * group_checker.c
 *	  Codes the fields of a dependency or a uniqueness, and counts the rows with a GroupCounter.
 *
 * To make such a rule hold, each group must lose all its rows but those of its commonest value.
 * Their share of the checked rows is the rule's error, which the literature calls g3.
 */
#include "compat.h"

#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"

#include "rules/group_checker.h"

/* Empty tallies are swept away when they exceed half of the others by this many. */
#define MIN_GARBAGE 256

static CheckedField
start_field(RuleChecker *base, Budget *counts, int index)
{
	CheckedField field = {list_nth(base->rule->fields, index)};

	if (base->options.expressions != NIL)
	{
		Node *expression = list_nth(base->options.expressions, index);

		field.position = scope_add_extra(base->scope, (Expr *) expression);
		field.coder =
			coder_for_type(counts, getBaseType(exprType(expression)), exprCollation(expression));
		return field;
	}
	field.column = scope_find_field(base->scope, field.name);
	Assert(field.column != NULL);
	field.position = field.column->position;
	field.is_path = field.column->is_document;
	field.coder = field.is_path
					  ? coder_for_json(counts)
					  : coder_for_type(counts, field.column->type, field.column->collation);
	return field;
}

/* The rule's first "nlhs" fields are its left side.  If there is another, it is the right side. */
void
group_checker_start(RuleChecker *base, int nlhs)
{
	GroupChecker *checker = (GroupChecker *) base;
	int nfields = list_length(base->rule->fields);

	Assert(nfields == nlhs || nfields == nlhs + 1);
	checker->counts = base->options.may_spill ? budget_within(base->budget) : base->budget;
	checker->nfields = nfields;
	checker->fields = budget_resize(base->budget, NULL, nfields * sizeof(CheckedField));
	checker->codes = budget_resize(base->budget, NULL, nfields * sizeof(Code));
	checker->rule = (CodedRule){nlhs, budget_resize(base->budget, NULL, nfields * sizeof(int)),
								nlhs < nfields ? nlhs : NO_FIELD};
	for (int i = 0; i < nfields; i++)
	{
		checker->fields[i] = start_field(base, checker->counts, i);
		checker->rule.lhs[i] = i;
	}
	checker->counter = group_counter_create(checker->counts, &checker->rule, base->options.nulls);
}

static inline bool
tally_stays(const GroupCounter *counter, Code number, const bool *stays)
{
	ValueTally tally = group_counter_tally(counter, number);

	return tally.rows != 0 && (stays == NULL || stays[tally.group]);
}

/* Drops the values that no tally will have from the dictionaries.  Returns new codes by field. */
static Code **
recode_fields(const GroupChecker *checker, const bool *stays)
{
	Code **new_codes = palloc(checker->nfields * sizeof(Code *));

	for (int i = 0; i < checker->nfields; i++)
	{
		Size size =
			(dictionary_size(coder_dictionary(checker->fields[i].coder)) + (Size) 1) * sizeof(Code);

		new_codes[i] = budget_zeroed(checker->base.budget, size);
	}
	for (Code tally = 1; tally <= group_counter_ntallies(checker->counter); tally++)
	{
		if (tally % WORK_PIECE == 0)
			budget_poll(checker->base.budget);
		if (!tally_stays(checker->counter, tally, stays))
			continue;
		group_counter_load_row(checker->counter, tally, checker->codes);
		for (int i = 0; i < checker->nfields; i++)
			new_codes[i][checker->codes[i]] = true;
	}
	for (int i = 0; i < checker->nfields; i++)
		dictionary_keep_marked(coder_dictionary(checker->fields[i].coder), new_codes[i]);
	return new_codes;
}

/*
 * Moves the tallies that have rows to a new counter, so that what has left takes no memory.  Unless
 * "stays" is NULL, it tells by group whether they are wanted.
 */
void
group_checker_sweep(GroupChecker *checker, const bool *stays)
{
	GroupCounter *old = checker->counter;
	Code **new_codes = recode_fields(checker, stays);
	Code last_conflict = checker->last_conflict;

	checker->counter =
		group_counter_create(checker->base.budget, &checker->rule, checker->base.options.nulls);
	checker->last_conflict = NULL_CODE;
	for (Code tally = 1; tally <= group_counter_ntallies(old); tally++)
	{
		ValueTally former = group_counter_tally(old, tally);

		if (tally % WORK_PIECE == 0)
			budget_poll(checker->base.budget);
		if (!tally_stays(old, tally, stays))
			continue;
		group_counter_load_row(old, tally, checker->codes);
		for (int i = 0; i < checker->nfields; i++)
			checker->codes[i] = new_codes[i][checker->codes[i]];
		group_counter_add(checker->counter, checker->codes, former.rows);
		if (former.group == last_conflict)
			checker->last_conflict = group_counter_find(checker->counter, checker->codes);
	}
	for (int i = 0; i < checker->nfields; i++)
		pfree(new_codes[i]);
	group_counter_free(old);
}

/* Moves all tallies to the spill, and starts afresh. */
static void
hand_over_counts(GroupChecker *checker)
{
	RuleChecker *base = &checker->base;
	TallyTable old = {.counter = checker->counter,
					  .coders = palloc(checker->nfields * sizeof(Coder *)),
					  .codes = checker->codes,
					  .tally.values = palloc(checker->nfields * sizeof(ValueImage)),
					  .words = palloc(checker->nfields * sizeof(uint64))};

	for (int i = 0; i < checker->nfields; i++)
		old.coders[i] = checker->fields[i].coder;
	if (checker->spill == NULL)
		checker->spill = group_spill_create(
			base->budget, checker->counts,
			&(TallyShape){checker->rule, base->options.nulls, checker->nfields, old.coders},
			base->options.will_list);
	old.shape = group_spill_shape(checker->spill);
	for (Code tally = 1; tally <= group_counter_ntallies(old.counter); tally++)
		group_spill_add(checker->spill, tally_table_get(&old, tally));

	budget_release(checker->counts);
	checker->counts = budget_within(base->budget);
	for (int i = 0; i < checker->nfields; i++)
		checker->fields[i].coder = coder_like(checker->counts, old.shape->models[i]);
	checker->counter = group_counter_create(checker->counts, &checker->rule, base->options.nulls);
	checker->size_seen = checker->counts->context->mem_allocated;
}

/*
 * Sets each field's code to whether the row has a value there.  Returns the first field that has
 * none, or else the number of fields.
 */
static int
find_values(GroupChecker *checker, Row *row, int64 copies)
{
	int first_null = checker->nfields;

	for (int i = checker->nfields - 1; i >= 0; i--)
	{
		CheckedField *field = &checker->fields[i];
		bool present = !row->nulls[field->position];

		if (present && field->is_path)
			present = row_leaf(row, field->column, field->name->steps, &field->leaf);
		checker->codes[i] = present;
		field->present += present ? copies : 0;
		first_null = present ? first_null : i;
	}
	return first_null;
}

static inline Code
code_value(const CheckedField *field, const Row *row)
{
	Datum datum = row->values[field->position];

	if (row->element != NULL)
		return coder_code_once(
			field->coder, row_element_at(row, count_steps_to_element(field->name->steps))->number,
			datum, field->is_path ? &field->leaf : NULL);
	return field->is_path ? coder_code_json(field->coder, &field->leaf)
						  : coder_code_datum(field->coder, datum);
}

static inline void
count_row(GroupChecker *checker, const Row *row, int64 copies)
{
	for (int i = 0; i < checker->nfields; i++)
		if (checker->codes[i] != NULL_CODE)
			checker->codes[i] = code_value(&checker->fields[i], row);
	group_counter_add(checker->counter, checker->codes, copies);
}

/* The values of a row that cannot conflict are not coded, so that they take no memory. */
void
group_checker_accept(RuleChecker *base, Row *row, int64 copies)
{
	GroupChecker *checker = (GroupChecker *) base;
	int first_null = find_values(checker, row, copies);
	Code nempty;

	if (base->options.nulls == NULLS_IGNORE && first_null < checker->nfields)
	{
		checker->rows_without_rhs += first_null == checker->rule.rhs ? copies : 0;
		return;
	}
	checker->rows_checked += copies;
	if (base->options.nulls == NULLS_DISTINCT && first_null < checker->rule.nlhs)
		return;

	if (checker->gate.accept != NULL)
		sink_accept(checker->gate, row, copies);
	else
		count_row(checker, row, copies);

	nempty = group_counter_nempty(checker->counter);
	if (nempty > MIN_GARBAGE &&
		nempty > (group_counter_ntallies(checker->counter) - nempty) / 2 + MIN_GARBAGE)
		group_checker_sweep(checker, NULL);
	if (base->options.may_spill && budget_has_grown(checker->counts, &checker->size_seen) &&
		counts_must_spill(checker->counts, checker->spill))
		hand_over_counts(checker);
}

static int64
rank_by_removals(void *all_offend, TallyTable *table, Code group)
{
	int64 removals = group_counter_group_totals(table->counter, group).removals;

	return removals > 0 || *(bool *) all_offend ? removals : UNRANKED;
}

/* Counts what has spilled, unless that is done.  See ViolationListing for "all_offend". */
void
group_checker_count_spill(GroupChecker *checker, bool all_offend)
{
	bool will_list = checker->base.options.will_list;
	GroupTotals totals;

	if (checker->spill == NULL || checker->is_counted)
		return;
	hand_over_counts(checker);
	totals = group_spill_count(checker->spill, will_list ? rank_by_removals : NULL, &all_offend);
	checker->settled.removals += totals.removals;
	checker->settled.violating_rows += totals.violating_rows;
	checker->is_counted = true;
	if (!will_list)
		group_checker_discard(&checker->base);
}

void
group_checker_discard(RuleChecker *base)
{
	GroupChecker *checker = (GroupChecker *) base;

	if (checker->spill != NULL)
		group_spill_close(checker->spill);
	checker->spill = NULL;
}

static GroupTotals
find_totals(GroupChecker *checker)
{
	GroupTotals totals;

	group_checker_count_spill(checker, false);
	totals = group_counter_totals(checker->counter);
	return (GroupTotals){totals.removals + checker->settled.removals,
						 totals.violating_rows + checker->settled.violating_rows};
}

/* A rule with a path that no row has is unknown, since a renamed key must not look healthy. */
Verdict
group_checker_verdict(RuleChecker *base, const MonitorFacts *facts)
{
	GroupChecker *checker = (GroupChecker *) base;
	GroupTotals totals = find_totals(checker);
	Verdict verdict = {.rows_checked = checker->rows_checked,
					   .violating_rows = totals.violating_rows};

	for (int i = checker->nfields - 1; i >= 0; i--)
		if (checker->fields[i].is_path && checker->fields[i].present == 0)
			verdict.absent_path = checker->fields[i].name;

	if (verdict.absent_path != NULL && base->rows_seen > 0)
		verdict.reason =
			psprintf("no row has a value in %s", field_name_format(verdict.absent_path));
	else if (verdict.absent_path != NULL || checker->rows_checked <= 0)
		verdict.reason = NO_ROW_TO_CHECK;
	else
	{
		verdict.known = verdict.has_error = true;
		verdict.error = (double) totals.removals / (double) checker->rows_checked;
		verdict.holds = verdict.error <= base->options.max_error;
		if (totals.removals > 0)
			verdict.reason =
				psprintf("%lld of %lld rows would have to go", (long long) totals.removals,
						 (long long) checker->rows_checked);
	}
	return verdict;
}

static void
append_row(StringInfo json, const GroupChecker *checker, Code tally)
{
	group_counter_load_row(checker->counter, tally, checker->codes);
	for (int i = 0; i < checker->nfields; i++)
		coder_append_member(json, i == 0, field_name_format(checker->fields[i].name),
							checker->fields[i].coder, checker->codes[i]);
	appendStringInfoChar(json, '}');
}

/* One group gives evidence for as long as it can, so that the stored verdict need not change. */
static Code
find_conflict(GroupChecker *checker)
{
	Code group = checker->last_conflict;

	if (group == NULL_CODE || group_counter_group_totals(checker->counter, group).removals <= 0)
		for (group = group_counter_ngroups(checker->counter);
			 group_counter_group_totals(checker->counter, group).removals <= 0;)
			group--;
	Assert(group != NULL_CODE);
	return checker->last_conflict = group;
}

/*
 * Returns two rows that break the rule, as a JSON array of two objects: one with a group's
 * commonest value, and one without.  Duplicates give the same row twice.  It is NULL if there is no
 * conflict.
 */
char *
group_checker_evidence(RuleChecker *base, const MonitorFacts *facts)
{
	GroupChecker *checker = (GroupChecker *) base;
	const GroupCounter *counter = checker->counter;
	StringInfoData json;
	Code commonest;
	Code group;
	Code other;

	if (group_counter_totals(checker->counter).removals <= 0)
		return NULL;
	group = find_conflict(checker);
	commonest = group_counter_leading_tally(counter, group);
	other = group_counter_last_tally(counter, group);
	while (other != NULL_CODE &&
		   (other == commonest || group_counter_tally(counter, other).rows <= 0))
		other = group_counter_tally(counter, other).previous;

	initStringInfo(&json);
	appendStringInfoChar(&json, '[');
	append_row(&json, checker, commonest);
	appendStringInfoString(&json, ", ");
	append_row(&json, checker, other != NULL_CODE ? other : commonest);
	appendStringInfoChar(&json, ']');
	return json.data;
}
