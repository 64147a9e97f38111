/*
 * equivalence_classes.c
 *	  Finds the connected parts of the violation graph.
 *
 * The graph has a node for each cell of a field, and joins two cells whose rows are in one group
 * under any rule for that field.  One wrong left side is enough to join two classes that have
 * nothing to do with each other, so a class votes only when a cell's own group is tied.
 */
#include "compat.h"

#include "repairs/equivalence_classes.h"
#include "repairs/repair_weights.h"

typedef struct FieldClasses
{
	RowId *parents;		   /* a union-find forest; in the end, each row's root */
	GroupCounter *counter; /* of the rule "class -> field" */
} FieldClasses;

struct EquivalenceClasses
{
	const CodedTable *table;
	FieldClasses fields[FLEXIBLE_ARRAY_MEMBER];
};

static RowId
find_root(RowId *parents, RowId row)
{
	while (parents[row] != row)
		row = parents[row] = parents[parents[row]];
	return row;
}

/* Merges the classes of the rows that are in one group under a rule. */
static void
join_groups(CodedTable *table, const RepairRule *rule, RowId *parents)
{
	/* By group: one of its rows, plus one. */
	RowId *members = runtime_zeroed(&table->runtime,
									(Size) group_counter_ngroups(rule->counter) + 1, sizeof(RowId));
	Code row[MAX_FIELDS];

	for (RowId number = 0; number < table->columns.nrows; number++)
	{
		Code group;

		coded_table_get_row(table, number, row);
		spend(&table->runtime, 40 + table->columns.nfields);
		group = group_counter_vote(rule->counter, row).group;
		if (group == NULL_CODE)
			continue;
		if (members[group] == 0)
			members[group] = number + 1;
		else
		{
			RowId root = find_root(parents, members[group] - 1);

			parents[find_root(parents, number)] = root;
		}
	}
	pfree(members);
}

static FieldClasses
classify(CodedTable *table, const List *rules, int field)
{
	RowId nrows = table->columns.nrows;
	FieldClasses classes = {
		runtime_resize(&table->runtime, NULL, nrows, sizeof(RowId)),
		group_counter_create(table->budget, &(CodedRule){1, &(int){0}, 1}, NULLS_IGNORE)};
	ListCell *cell;

	for (RowId row = 0; row < nrows; row++)
		classes.parents[row] = row;
	foreach(cell, rules)
		join_groups(table, lfirst(cell), classes.parents);
	for (RowId row = 0; row < nrows; row++)
	{
		classes.parents[row] = find_root(classes.parents, row);
		group_counter_add(classes.counter,
						  (Code[]){classes.parents[row] + 1, table->columns.codes[field][row]}, 1);
		spend(&table->runtime, 40);
	}
	return classes;
}

static void
note_tie(void *arg, Code value, const Vote *vote)
{
	*(bool *) arg |= vote->leading > 0 && !vote_is_decided(vote);
}

/* Finds the classes of each field that needs them, which takes several trusted rules and a tie. */
EquivalenceClasses *
classes_create(CodedTable *table, const RepairModel *model)
{
	EquivalenceClasses *classes =
		palloc0(offsetof(EquivalenceClasses, fields) + model->nfields * sizeof(FieldClasses));

	classes->table = table;
	for (int i = 0; i < model->nrules;)
	{
		int field = model->rules[i].rule.rhs;
		List *rules = NIL;
		bool tied = false;

		for (; i < model->nrules && model->rules[i].rule.rhs == field; i++)
		{
			if (model->rules[i].origin != RULE_GIVEN &&
				Min(model->rules[i].strength, model->rules[i].scatter) < MIN_TRUST_TO_JOIN)
				continue;
			rules = lappend(rules, &model->rules[i]);
			group_counter_visit(model->rules[i].counter, note_tie, &tied);
		}
		if (tied && list_length(rules) > 1)
			classes->fields[field] = classify(table, rules, field);
	}
	return classes;
}

/* Returns the vote of a cell's class, which is undecided if the field has no classes. */
Vote
classes_vote(const EquivalenceClasses *classes, int field, RowId row)
{
	const FieldClasses *own = &classes->fields[field];

	if (own->counter == NULL)
		return (Vote){0};
	return group_counter_vote(
		own->counter, (Code[]){own->parents[row] + 1, classes->table->columns.codes[field][row]});
}
