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
	CodedTable *cells; /* each row's class and value; NULL if the field has no classes */
	CodedRule rule;	   /* from the one to the other */
	RuleVotes votes;
} FieldClasses;

struct EquivalenceClasses
{
	FieldClasses *fields;
};

/*
 * The classes are a union-find forest.  Each row has the number of its parent plus one, which is
 * also the code of a root's class.  Parents come before their children.
 */
static RowId
find_root(PagedArray *parents, RowId row)
{
	for (RowId parent; (parent = paged_word(parents, row) - 1) != row;)
	{
		Code grandparent = paged_word(parents, parent);

		if (grandparent != parent + 1)
			paged_set_word(parents, row, grandparent);
		row = grandparent - 1;
	}
	return row;
}

/* Merges the classes of the rows that are in one group under a rule. */
static void
join_groups(CodedTable *table, const RepairRule *rule, PagedArray *parents)
{
	PagedArray *groups = rule_votes_groups(&rule->votes, table);

	/* By group: one of its rows, plus one. */
	PagedArray *members = paged_array_create(table->pager, sizeof(RowId),
											 (Size) rule_votes_ngroups(&rule->votes) + 1);

	for (RowId row = 0; row < table->columns.nrows; row++)
	{
		Code group = paged_word(groups, row);
		RowId member = paged_word(members, group);

		spend(&table->runtime, 20);
		if (member != 0)
		{
			RowId own = find_root(parents, row);
			RowId other = find_root(parents, member - 1);

			if (own != other)
				paged_set_word(parents, Max(own, other), Min(own, other) + 1);
		}
		else if (group != NULL_CODE)
			paged_set_word(members, group, row + 1);
	}
	paged_array_free(members);
	paged_array_free(groups);
}

static void
classify(FieldClasses *classes, CodedTable *table, const List *rules, int field)
{
	RowId nrows = table->columns.nrows;
	PagedArray *parents = paged_array_create(table->pager, sizeof(RowId), nrows);
	ListCell *cell;

	for (RowId row = 0; row < nrows; row++)
		paged_set_word(parents, row, row + 1);
	foreach(cell, rules)
		join_groups(table, lfirst(cell), parents);
	for (RowId row = 0; row < nrows; row++)
	{
		paged_set_word(parents, row, find_root(parents, row) + 1);
		spend(&table->runtime, 10);
	}
	classes->cells = coded_table_of_columns(
		table->budget, table, 2, nrows, (PagedArray *[]){parents, table->columns.arrays[field]});
	classes->cells->columns.ncodes = Max(table->columns.ncodes, nrows + (Size) 1);
	classes->rule = coded_rule_copy(table->budget, &(CodedRule){1, &(int){0}, 1});
	classes->votes = rule_votes_count(table->budget, classes->cells, &classes->rule, NULL);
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
	EquivalenceClasses *classes = palloc(sizeof(EquivalenceClasses));

	classes->fields = palloc0(model->nfields * sizeof(FieldClasses));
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
			rule_votes_visit(&model->rules[i].votes, note_tie, &tied);
		}
		if (tied && list_length(rules) > 1)
			classify(&classes->fields[field], table, rules, field);
	}
	return classes;
}

/* Returns the vote of a cell's class, which is undecided if the field has no classes. */
Vote
classes_vote(const EquivalenceClasses *classes, int field, RowId row)
{
	const FieldClasses *own = &classes->fields[field];
	Code cells[2];

	if (own->cells == NULL)
		return (Vote){0};
	coded_table_get_row(own->cells, row, cells);
	return rule_votes_vote(&own->votes, cells);
}
