/*
 * row_assembly.c
 *	  Gathers the codes of a row's values, in whatever order they are visited, into KeptRows.
 *
 * Each field that is wanted has a slot in the members of its own group.  A member of an array
 * repeats the values of what holds it, which may be visited after it, so nothing is passed on until
 * the row ends.  As in distinct_values.c, a member that holds no scalar has no values at all, and
 * so needs no row.
 */
#include "compat.h"

#include "miscadmin.h"

#include "kept/row_assembly.h"

/* It lies in the row's memory context. */
typedef struct CodedMember
{
	struct CodedMember *earlier; /* of its group */
	struct CodedMember *outer;	 /* that holds it; NULL for the row itself */
	int64 visit;
	Code codes[FLEXIBLE_ARRAY_MEMBER]; /* by slot */
} CodedMember;

static inline CodedGroup *
coded_group(RowAssembly *assembly, const Field *group)
{
	return group != NULL ? &kept_field_of(group)->as_group : &assembly->rows;
}

static void
add_target(RowAssembly *assembly, KeptRows *rows)
{
	assembly->targets = lappend(assembly->targets, rows);
	for (const Field *group = rows->group; group != NULL; group = group->outer_group)
	{
		coded_group(assembly, group)->is_coded = true;
		assembly->groups = list_append_unique_ptr(assembly->groups, coded_group(assembly, group));
	}
	for (int i = 0; i < rows->ncolumns; i++)
	{
		const Field *field = rows->columns[i].field;

		if (kept_field_of(field)->slot == NO_SLOT)
			kept_field_of(field)->slot = coded_group(assembly, field->group)->nslots++;
	}
}

/* Between rows.  The fields and groups of the targets must have their KeptFields. */
void
row_assembly_set_targets(RowAssembly *assembly, const List *targets, const FieldTable *fields)
{
	MemoryContext caller = MemoryContextSwitchTo(assembly->budget->context);
	ListCell *cell;

	list_free(assembly->targets);
	list_free(assembly->groups);
	*assembly = (RowAssembly){assembly->budget};
	for (int number = 0; number < fields->nfields; number++)
	{
		KeptField *kept = kept_field_of((const Field *) fields->fields[number]);

		if (kept == NULL)
			continue;
		kept->slot = NO_SLOT;
		kept->as_group = (CodedGroup){0};
	}
	foreach(cell, targets)
		add_target(assembly, lfirst(cell));
	MemoryContextSwitchTo(caller);
}

/* The member of a coded group that is being visited. */
static CodedMember *
present_member(RowAssembly *assembly, const Field *group)
{
	CodedGroup *coded = coded_group(assembly, group);
	int64 visit = group != NULL ? group->visits : 0;
	CodedMember *member;

	if (coded->members != NULL && coded->members->visit == visit)
		return coded->members;
	member = palloc0(offsetof(CodedMember, codes) + coded->nslots * sizeof(Code));
	member->earlier = coded->members;
	member->outer = group != NULL ? present_member(assembly, group->outer_group) : NULL;
	member->visit = visit;
	return coded->members = member;
}

/* To be called for every scalar, with NULL_CODE if it is not wanted or is a placeholder. */
void
row_assembly_note(RowAssembly *assembly, const Field *field, Code code)
{
	const Field *group = field->group;

	if (code != NULL_CODE)
	{
		present_member(assembly, group)->codes[kept_field_of(field)->slot] = code;
		return;
	}
	while (group != NULL && (group->state == NULL || !coded_group(assembly, group)->is_coded))
		group = group->outer_group;
	if (group != NULL)
		present_member(assembly, group);
}

static void
send_members(RowAssembly *assembly, KeptRows *rows, int64 copies)
{
	Code *row = palloc(rows->ncolumns * sizeof(Code));

	for (const CodedMember *member = coded_group(assembly, rows->group)->members; member != NULL;
		 member = member->earlier)
	{
		CHECK_FOR_INTERRUPTS();
		for (int i = 0; i < rows->ncolumns; i++)
		{
			const Field *field = rows->columns[i].field;
			const CodedMember *holder = member;

			for (const Field *group = rows->group; group != field->group;
				 group = group->outer_group)
				holder = holder->outer;
			row[i] = holder->codes[kept_field_of(field)->slot];
		}
		kept_rows_add(rows, row, copies);
	}
}

void
row_assembly_end_row(RowAssembly *assembly, int64 copies)
{
	ListCell *cell;

	present_member(assembly, NULL);
	foreach(cell, assembly->targets)
		send_members(assembly, lfirst(cell), copies);
	assembly->rows.members = NULL;
	foreach(cell, assembly->groups)
		((CodedGroup *) lfirst(cell))->members = NULL;
}
