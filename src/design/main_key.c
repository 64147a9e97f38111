/*
 * main_key.c
 *	  Chooses the primary key of what is left of a table once its lookups are split off.
 *
 * A wrong key would refuse good rows later, and a row number is always at hand.  So as for advice
 * on unique constraints, being unique is not enough without a sign of design.
 */
#include "compat.h"

#include "utils/lsyscache.h"

#include "design/composite_keys.h"
#include "design/counted_columns.h"
#include "design/lookup_plan.h"
#include "design/lookup_weights.h"
#include "design/main_key.h"

/* SQL cannot test a composite value for NULL as an index does, so a key with one is passed over. */
List *
declared_main_key(Relation rel, const CodedTable *table)
{
	Bitmapset *attnums = relation_primary_key(RelationGetRelid(rel));
	List *key = NIL;

	for (int field = 0; field < table->columns.nfields; field++)
	{
		const ScopeColumn *column = encoder_field(table->encoder, field)->column;

		if (bms_is_member(column->attnum, attnums) && !type_is_rowtype(column->type))
			key = lappend_int(key, field);
	}
	return list_length(key) == bms_num_members(attnums) ? key : NIL;
}

/* Is it called an identifier, or does it come first and hold codes or serial numbers? */
static bool
is_own_key(CodedTable *table, KeyJudge *judge, int field)
{
	return encoder_count_values(table->encoder, field) == table->columns.nrows &&
		   (field == 0 || key_is_named(judge, list_make1_int(field))) &&
		   key_aptitude(judge, field) >= (field == 0 ? APT_SERIAL : APT_IDENTIFIER);
}

List *
find_main_key(CodedTable *table, KeyJudge *judge, const List *lookups)
{
	List *moved = NIL;
	List *references = NIL;
	List *parts = NIL;
	ListCell *cell;

	if (table->columns.nrows < 2)
		return NIL;
	foreach(cell, lookups)
	{
		moved = list_concat(moved, ((const Lookup *) lfirst(cell))->dependents);
		references = list_concat(references, ((const Lookup *) lfirst(cell))->key);
	}
	for (int field = 0; field < table->columns.nfields; field++)
	{
		if (list_member_int(moved, field))
			continue;
		if (is_own_key(table, judge, field))
			return list_make1_int(field);
		if (list_length(parts) < FIELDS_FOR_TRIPLES &&
			(list_member_int(references, field) || key_is_named(judge, list_make1_int(field)) ||
			 field < MAX_KEY_PARTS) &&
			key_aptitude(judge, field) != APT_NONE && count_nulls(&table->columns, field) == 0)
			parts = lappend_int(parts, field);
	}
	return find_composite_key(table->pager, &table->columns, parts);
}
