/*
 * row_locator.c
 *	  Names the row that a suggestion is for, and writes the UPDATE that makes the repair.
 *
 * A ctid alone cannot be relied on: the first of a row's repairs moves the row, and a vacuum gives
 * its place to another.  So without a primary key a statement matches the row's values, and uses
 * the ctid only if the table has ctids and no other statement will move the row.
 *
 * A row that has had some of its repairs may look just like another.  That is harmless if the other
 * needs the remaining ones too.  If it might not, one statement makes all the repairs at once.
 */
#include "compat.h"

#include "access/sysattr.h"
#include "catalog/heap.h"
#include "catalog/pg_inherits.h"
#include "nodes/makefuncs.h"
#include "utils/lsyscache.h"

#include "repairs/row_locator.h"
#include "rows/coded_value.h"
#include "support/storage.h"

/* A row with more repairs than this has too many subsets of them to try. */
#define MAX_REPAIRS_IN_ANY_ORDER 5

/* Returns the numbers of the columns that no repair may change. */
Bitmapset *
fixed_columns_of(Relation rel)
{
	Bitmapset *attnums = relation_primary_key(RelationGetRelid(rel));

	for (int i = 0; i < RelationGetNumberOfAttributes(rel); i++)
	{
		Form_pg_attribute column = TupleDescAttr(RelationGetDescr(rel), i);

		if (column->attgenerated != '\0' || column->attidentity == ATTRIBUTE_IDENTITY_ALWAYS)
			attnums = bms_add_member(attnums, column->attnum);
	}
	return attnums;
}

static void
add_column(RowLocator *locator, Scope *scope, const FormData_pg_attribute *column)
{
	Oid type = getBaseType(column->atttypid);

	locator->columns[locator->ncolumns++] = (ScopeColumn){.attnum = column->attnum,
														  .name = pstrdup(NameStr(column->attname)),
														  .type = type,
														  .has_domain = type != column->atttypid,
														  .collation = column->attcollation};
	scope_add_extra(scope, (Expr *) makeVar(1, column->attnum, column->atttypid, column->atttypmod,
											column->attcollation, 0));
}

/* A key does not extend to inheritance children. */
static bool
key_covers_all_rows(Relation rel)
{
	Oid relid = RelationGetRelid(rel);

	return rel->rd_rel->relkind == RELKIND_PARTITIONED_TABLE ||
		   find_inheritance_children(relid, NoLock) == NIL || relation_is_hypertable(relid);
}

/* Adds to the scope what names a row, as far as the current user may read that. */
RowLocator *
locator_create(Scope *scope, Relation rel, bool ctid_is_known)
{
	RowLocator *locator = palloc0(sizeof(RowLocator));
	Bitmapset *key = relation_primary_key(scope->relid);

	locator->columns = palloc((bms_num_members(key) + 2) * sizeof(ScopeColumn));
	locator->first_position = scope_width(scope);

	if (key != NULL && key_covers_all_rows(rel) && columns_are_readable(scope->relid, key))
	{
		for (int attnum = -1; (attnum = bms_next_member(key, attnum)) >= 0;)
			add_column(locator, scope, TupleDescAttr(RelationGetDescr(rel), attnum - 1));
	}
	else if (ctid_is_known && columns_are_readable(scope->relid, NULL) &&
			 relation_has_ctids(scope->relid))
	{
		locator->by_ctid = true;
		if (find_inheritance_children(scope->relid, NoLock) != NIL)
			add_column(locator, scope, SystemAttributeDefinition(TableOidAttributeNumber));
		add_column(locator, scope, SystemAttributeDefinition(SelfItemPointerAttributeNumber));
	}
	return locator;
}

/*
 * A locator may outlast its transaction.  If the key has been dropped since, rows are found by
 * their values from now on.
 */
void
locator_check_key(RowLocator *locator, Oid relid)
{
	Bitmapset *attnums = NULL;

	for (int i = 0; i < locator->ncolumns; i++)
		attnums = bms_add_member(attnums, locator->columns[i].attnum);
	if (attnums != NULL && !bms_equal(attnums, relation_primary_key(relid)))
		locator->ncolumns = 0;
}

/* Writes the key as JSON, and returns the conditions that select its row. */
static List *
describe_key(Budget *budget, const RowLocator *locator, const Datum *key, StringInfo json)
{
	List *conditions = NIL;

	for (int i = 0; i < locator->ncolumns; i++)
	{
		const ScopeColumn *column = &locator->columns[i];
		Coder *coder = coder_for_type(budget, column->type, column->collation);
		CodedValue cell = {column->name, column, NIL, coder, coder_code_datum(coder, key[i])};

		coder_append_member(json, i == 0, column->name, coder, cell.code);
		conditions = lappend(conditions, coded_value_match_sql(&cell));
		coder_free(coder);
	}
	return conditions;
}

/*
 * Does the same for the row's values, with one condition for each field.  A document may lack
 * hundreds of paths.  Their conditions are left NULL if the ctid tells the row from those that have
 * them.
 */
static List *
describe_values(const SuggestedRow *target, bool has_ctid, StringInfo json)
{
	List *conditions = NIL;

	for (int field = 0; field < encoder_width(target->encoder); field++)
	{
		CodedValue cell = coded_value_of(target->encoder, field, target->row[field]);
		bool lacking = cell.code == NULL_CODE && cell.column->is_document;

		if (!lacking && json != NULL)
			coder_append_member(json, json->len == 0, cell.name, cell.coder, cell.code);
		conditions = lappend(conditions, lacking && has_ctid ? NULL : coded_value_match_sql(&cell));
	}
	return conditions;
}

/* Writes into a row those Suggestions whose bits are set. */
static void
apply_subset(Code *row, const List *suggestions, int subset)
{
	ListCell *cell;

	foreach(cell, suggestions)
	{
		const Suggestion *suggestion = lfirst(cell);

		if (subset & 1 << foreach_current_index(cell))
			row[suggestion->field] = suggestion->suggested;
	}
}

/* Is each of them made for its value alone, and so in any row that has that? */
static bool
are_independent(const List *suggestions)
{
	ListCell *cell;

	foreach(cell, suggestions)
	{
		RepairKind kind = ((const Suggestion *) lfirst(cell))->kind;

		if (((const Suggestion *) lfirst(cell))->rule != NULL ||
			(kind != REPAIR_FORMAT && kind != REPAIR_PLACEHOLDER))
			return false;
	}
	return true;
}

/* Would a row that looks like this one after some of its repairs get just the remaining ones? */
static bool
allows_any_order(const SuggestedRow *target)
{
	Size size = encoder_width(target->encoder) * sizeof(Code);
	Code wholly[MAX_FIELDS];
	Code partly[MAX_FIELDS];

	if (list_length(target->suggestions) > MAX_REPAIRS_IN_ANY_ORDER)
		return false;
	if (are_independent(target->suggestions))
		return true;
	apply_subset(memcpy(wholly, target->row, size), target->suggestions, ~0);
	for (int subset = 1; subset < (1 << list_length(target->suggestions)) - 1; subset++)
	{
		List *rest;

		apply_subset(memcpy(partly, target->row, size), target->suggestions, subset);
		rest = repairer_suggest(target->repairer, partly, target->number);
		if (list_length(rest) > MAX_REPAIRS_IN_ANY_ORDER)
			return false;
		apply_subset(partly, rest, ~0);
		if (memcmp(partly, wholly, size) != 0)
			return false;
	}
	return true;
}

static CodedValue
suggested_value(const SuggestedRow *target, const Suggestion *suggestion)
{
	return coded_value_of(target->encoder, suggestion->field, suggestion->suggested);
}

/* Matches the row by the values that a statement leaves alone, whether repaired yet or not. */
static List *
match_values(const SuggestedRow *target, const List *values, const List *made)
{
	List *by_field = list_copy(values);
	List *conditions = NIL;
	ListCell *cell;

	foreach(cell, target->suggestions)
	{
		const Suggestion *other = lfirst(cell);
		CodedValue repaired = suggested_value(target, other);
		ListCell *condition = list_nth_cell(by_field, other->field);

		lfirst(condition) = list_member_ptr(made, other)
								? NULL
								: psprintf("(%s OR %s)", (char *) lfirst(condition),
										   coded_value_match_sql(&repaired));
	}
	foreach(cell, by_field)
		if (lfirst(cell) != NULL)
			conditions = lappend(conditions, lfirst(cell));
	return conditions;
}

/*
 * Returns the UPDATE, from SET on, that makes some repairs in the rows that meet the conditions.
 * One of them may be "needed" by another, and may then have been made already.
 */
static char *
change_sql(const SuggestedRow *target, const List *made, const Suggestion *needed, List *conditions)
{
	List *cells = NIL;
	ListCell *item;

	foreach(item, made)
	{
		const Suggestion *suggestion = lfirst(item);
		CodedValue found = coded_value_of(target->encoder, suggestion->field, suggestion->found);
		CodedValue *suggested = palloc(sizeof(CodedValue));

		*suggested = suggested_value(target, suggestion);
		cells = lappend(cells, suggested);
		conditions = lappend(conditions, suggestion != needed
											 ? coded_value_guard_sql(&found)
											 : psprintf("(%s OR %s)", coded_value_guard_sql(&found),
														coded_value_match_sql(suggested)));
	}
	return psprintf("SET %s WHERE %s", coded_values_assignment_sql(cells),
					join_conditions(conditions));
}

/* Returns a Repair for each suggestion.  The caller has pinned the settings for expressions. */
List *
describe_repairs(Budget *budget, const RowLocator *locator, const SuggestedRow *target)
{
	StringInfo row_key = makeStringInfo();
	bool by_values = locator_matches_values(locator);
	bool at_once = by_values && !allows_any_order(target);
	List *key = describe_key(budget, locator, target->key, row_key);
	bool has_ctid = locator->by_ctid && (at_once || list_length(target->suggestions) == 1);
	List *values = by_values ? describe_values(target, has_ctid, key == NIL ? row_key : NULL) : NIL;
	List *repairs = NIL;
	ListCell *cell;

	appendStringInfoString(row_key, row_key->len > 0 ? "}" : "{}");
	foreach(cell, target->suggestions)
	{
		Suggestion *suggestion = lfirst(cell);
		CodedValue found = coded_value_of(target->encoder, suggestion->field, suggestion->found);
		CodedValue suggested = suggested_value(target, suggestion);
		List *made = at_once ? target->suggestions : list_make1(suggestion);
		List *conditions = by_values && !has_ctid ? NIL : list_copy(key);
		Repair *repair = palloc(sizeof(Repair));

		if (suggestion->is_unlisted)
			continue;
		if (suggestion->needs != NULL && !at_once)
			made = lappend(made, suggestion->needs);
		if (by_values)
			conditions = list_concat(list_concat(conditions, match_values(target, values, made)),
									 locator->conditions);
		*repair = (Repair){
			.row_key = row_key->data,
			.field = pstrdup(found.name),
			.found = coded_value_text(&found),
			.suggested = coded_value_text(&suggested),
			.confidence = suggestion->confidence,
			.rule = suggestion->rule != NULL ? coded_rule_text(target->encoder, suggestion->rule)
											 : NULL,
			.change = change_sql(target, made, at_once ? NULL : suggestion->needs, conditions),
			.kind = pstrdup(repair_kind_names[suggestion->kind]),
		};
		if (repair->found != NULL && repair->suggested != NULL &&
			strcmp(repair->found, repair->suggested) == 0)
		{
			/* Only the quotes tell "2" from 2. */
			repair->found = coded_value_json(&found);
			repair->suggested = coded_value_json(&suggested);
		}
		repairs = lappend(repairs, repair);
	}
	return repairs;
}

/* "table" is quoted already.  Without one there is no statement. */
char *
repair_statement(const Repair *repair, const char *table)
{
	return table != NULL ? psprintf("UPDATE %s %s", table, repair->change) : NULL;
}
