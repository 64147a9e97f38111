/*
 * normal_form.c
 *	  The tables into which a relation's columns would be split, with their names and keys.
 */
#include "compat.h"

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "common/keywords.h"
#include "utils/builtins.h"

#include "design/lookup_weights.h"
#include "design/main_key.h"
#include "design/normal_form.h"
#include "repairs/table_loader.h"

/* The statements add a row's number and one more column to the relation's own. */
#define MAX_COLUMNS (MaxHeapAttributeNumber - 2)

static void
check_columns(Relation rel, const Scope *whole)
{
	if (whole->ncolumns == 0 || whole->ncolumns > MAX_COLUMNS)
		ereport(ERROR,
				errcode(whole->ncolumns > 0 ? ERRCODE_PROGRAM_LIMIT_EXCEEDED
											: ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("cannot normalize relation \"%s\", which has %d columns",
					   RelationGetRelationName(rel), whole->ncolumns),
				errhint("Pass a table or a view with 1 to %d columns.", MAX_COLUMNS));
	for (int i = 0; i < whole->ncolumns; i++)
		require_storable_column(whole->columns[i].name, whole->columns[i].type);
}

/* A document moves as a whole or not at all, so its paths are no fields here. */
static CodedTable *
read_columns(Source *source)
{
	for (int i = 0; i < source->scope->ncolumns; i++)
	{
		ScopeColumn *column = &source->scope->columns[i];

		if (column->dropped != NIL)
			ereport(
				ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("cannot exclude a path of column \"%s\"", column->name),
				errhint(
					"Exclude the whole column, or make columns of its paths with cod3_flatten()."));
		column->is_document = false;
	}
	return coded_table_read(source, NULL);
}

static List *
columns_of(const NormalForm *form, const CodedTable *table, const List *fields)
{
	List *columns = NIL;
	ListCell *field;
	ListCell *cell;

	foreach(field, fields)
		foreach(cell, form->columns)
			if (((const ScopeColumn *) lfirst(cell))->attnum ==
				encoder_field(table->encoder, lfirst_int(field))->column->attnum)
				columns = lappend(columns, lfirst(cell));
	return columns;
}

/*
 * A table is named for what its key identifies, or else for the first other column whose name says
 * more than "id" or "no".  A reserved word would need quotes ever after, and its plural does not.
 */
static char *
name_lookup(NormalForm *form, const KeyJudge *judge, const NormalTable *table)
{
	StringInfo name = makeStringInfo();
	ListCell *cell;
	ListCell *column;

	foreach(cell, table->lookup->key)
	{
		const char *entity = name_of_entity(judge, lfirst_int(cell));

		if (entity != NULL)
			appendStringInfo(name, "%s%s", name->len > 0 ? "_" : "", entity);
	}
	forboth(cell, table->lookup->dependents, column, table->dependents)
		if (name->len == 0 && name_of_entity(judge, lfirst_int(cell)) != NULL)
			appendStringInfoString(name,
								   readable_name(((const ScopeColumn *) lfirst(column))->name, ""));
	if (name->len == 0)
		appendStringInfoString(name, "lookup");
	if (ScanKeywordLookup(name->data, &ScanKeywords) >= 0 &&
		ScanKeywordCategories[ScanKeywordLookup(name->data, &ScanKeywords)] != UNRESERVED_KEYWORD)
		appendStringInfoChar(name, 's');
	return name_set_choose(form->table_names, name->data, NULL,
						   strcmp(name->data, form->main->name) == 0 ? "lookup" : NULL);
}

static void
add_lookup(NormalForm *form, const CodedTable *coded, const KeyJudge *judge, const Lookup *lookup)
{
	NormalTable *table = palloc(sizeof(NormalTable));
	ListCell *cell;

	*table = (NormalTable){NULL,
						   columns_of(form, coded, lookup->key),
						   columns_of(form, coded, lookup->dependents),
						   form->main,
						   lookup,
						   columns_of(form, coded, lookup->near_misses)};
	table->name = name_lookup(form, judge, table);
	foreach(cell, form->lookups)
		if (((const NormalTable *) lfirst(cell))->lookup == lookup->parent)
			table->parent = lfirst(cell);
	form->main->dependents = list_difference_ptr(form->main->dependents, table->dependents);
	form->lookups = lappend(form->lookups, table);
}

/* Returns a form whose main table has all the columns, and as yet no key. */
static NormalForm *
begin_form(Relation rel)
{
	Scope *whole = scope_create(rel, &(ScopeOptions){0});
	NormalForm *form = palloc(sizeof(NormalForm));

	check_columns(rel, whole);
	require_readable_columns(whole->relid, scope_attnums(whole));
	*form = (NormalForm){rel, .main = palloc0(sizeof(NormalTable)),
						 .row_number = palloc(sizeof(ScopeColumn)),
						 .table_names = name_set_create(), .column_names = name_set_for_columns()};
	for (int i = 0; i < whole->ncolumns; i++)
	{
		form->columns = lappend(form->columns, &whole->columns[i]);
		name_set_claim(form->column_names, whole->columns[i].name);
	}
	*form->row_number = (ScopeColumn){
		.name = name_set_choose(form->column_names, "row_id", NULL, NULL), .type = INT8OID};
	form->main->name = name_set_choose(form->table_names, RelationGetRelationName(rel), NULL, NULL);
	form->main->dependents = form->columns;
	return form;
}

/* The columns that the source leaves out stay in the main table. */
NormalForm *
find_normal_form(Source *source, double max_error)
{
	NormalForm *form;
	CodedTable *coded;
	KeyJudge *judge;
	LookupOptions options = {
		.max_error = max_error, .max_share = MAX_KEY_SHARE, .is_lossless = true};
	List *lookups;
	ListCell *cell;

	refuse_under_row_security(RelationGetRelid(source->rel), "normalize a table");
	form = begin_form(source->rel);
	coded = read_columns(source);
	form->nrows = coded->columns.nrows;
	judge = key_judge_create(coded, coded_reading_create(source->budget, coded));
	for (int field = 0; field < coded->columns.nfields; field++)
		options.fields = lappend_int(options.fields, field);
	options.fixed = declared_main_key(source->rel, coded);

	lookups = plan_lookups(coded, judge, &options);
	if (lookups == NIL && max_error < DIRTY_ERROR)
	{
		options.max_error = DIRTY_ERROR;
		options.single_keys = true;
		form->is_too_dirty = plan_lookups(coded, judge, &options) != NIL;
	}
	foreach(cell, lookups)
		add_lookup(form, coded, judge, lfirst(cell));
	form->main->key = columns_of(
		form, coded, options.fixed != NIL ? options.fixed : find_main_key(coded, judge, lookups));
	if (form->main->key == NIL)
		form->main->key = list_make1(form->row_number);
	form->main->dependents = list_difference_ptr(form->main->dependents, form->main->key);
	return form;
}
