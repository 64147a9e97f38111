/*
 * classes.c
 *	  Finds the connected parts of the violation graph.
 *
 * The graph has a node for each cell of a field, and joins two cells whose rows are in one group
 * under any rule for that field.  One wrong left side is enough to join two classes that have
 * nothing to do with each other, so a class is only asked when a cell's own group is tied.
 */
#include "compat.h"

#include "repairs/classes.h"

/* A discovered rule joins nothing unless it is this strong, and its exceptions this scattered. */
#define MIN_TRUST 0.8

typedef struct FieldClasses
{
	RowId *parents;		   /* a union-find forest; in the end, each row's root */
	GroupCounter *counter; /* of the rule "class -> field" */
} FieldClasses;

struct Classes
{
	const Sheet *sheet;
	FieldClasses fields[FLEXIBLE_ARRAY_MEMBER];
};

static RowId
find_root(RowId *parents, RowId row)
{
	while (parents[row] != row)
		row = parents[row] = parents[parents[row]];
	return row;
}

static void
join_groups(Sheet *sheet, const RepairRule *rule, RowId *parents)
{
	/* By group: one of its rows, plus one. */
	RowId *members = runtime_zeroed(&sheet->runtime,
									(Size) group_counter_ngroups(rule->counter) + 1, sizeof(RowId));
	Code row[MAX_FIELDS];

	for (RowId number = 0; number < sheet->columns.nrows; number++)
	{
		Code group;

		sheet_get_row(sheet, number, row);
		spend(&sheet->runtime, 40 + sheet->columns.nfields);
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
classify(Sheet *sheet, const List *rules, int field)
{
	RowId nrows = sheet->columns.nrows;
	FieldClasses classes = {
		runtime_resize(&sheet->runtime, NULL, nrows, sizeof(RowId)),
		group_counter_create(sheet->budget, &(CodedRule){1, &(int){0}, 1}, NULLS_IGNORE)};
	ListCell *cell;

	for (RowId row = 0; row < nrows; row++)
		classes.parents[row] = row;
	foreach(cell, rules)
		join_groups(sheet, lfirst(cell), classes.parents);
	for (RowId row = 0; row < nrows; row++)
	{
		classes.parents[row] = find_root(classes.parents, row);
		group_counter_add(classes.counter,
						  (Code[]){classes.parents[row] + 1, sheet->columns.codes[field][row]}, 1);
		spend(&sheet->runtime, 40);
	}
	return classes;
}

static void
note_tie(void *arg, Code value, const Vote *vote)
{
	*(bool *) arg |= vote->leading > 0 && !vote_is_decided(vote);
}

/* Only a field with several rules and a tie needs its classes. */
Classes *
classes_create(Sheet *sheet, const Rulebook *book)
{
	Classes *classes = palloc0(offsetof(Classes, fields) + book->nfields * sizeof(FieldClasses));

	classes->sheet = sheet;
	for (int i = 0; i < book->nrules;)
	{
		int field = book->rules[i].rule.rhs;
		List *rules = NIL;
		bool tied = false;

		for (; i < book->nrules && book->rules[i].rule.rhs == field; i++)
		{
			if (book->rules[i].kind != RULE_GIVEN &&
				Min(book->rules[i].strength, book->rules[i].scatter) < MIN_TRUST)
				continue;
			rules = lappend(rules, &book->rules[i]);
			group_counter_visit(book->rules[i].counter, note_tie, &tied);
		}
		if (tied && list_length(rules) > 1)
			classes->fields[field] = classify(sheet, rules, field);
	}
	return classes;
}

/* How the class of one of the sheet's cells votes.  It is undecided where there is none. */
Vote
classes_vote(const Classes *classes, int field, RowId row)
{
	const FieldClasses *own = &classes->fields[field];

	if (own->counter == NULL)
		return (Vote){0};
	return group_counter_vote(
		own->counter, (Code[]){own->parents[row] + 1, classes->sheet->columns.codes[field][row]});
}
