/*
 * scope.c
 *	  Resolves the arguments fields, exclude, each and filter against a relation.
 */
#include "compat.h"

#include "access/htup_details.h"
#include "access/relation.h"
#include "access/sysattr.h"
#include "catalog/objectaddress.h"
#include "catalog/pg_constraint.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_namespace.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "optimizer/optimizer.h"
#include "utils/acl.h"
#include "utils/lsyscache.h"

#include "rows/filter.h"
#include "rows/scope.h"
#include "support/hint.h"

void
report_missing_relation(Oid relid)
{
	ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
			errmsg("relation with OID %u does not exist", relid),
			errhint("Pass the name of a table or view."));
}

/* Opens a relation that has rows. */
Relation
scope_open_alone(Oid relid)
{
	Relation rel = try_relation_open(relid, AccessShareLock);
	char kind;

	if (rel == NULL)
		report_missing_relation(relid);
	kind = rel->rd_rel->relkind;
	if (kind != RELKIND_RELATION && kind != RELKIND_PARTITIONED_TABLE && kind != RELKIND_VIEW &&
		kind != RELKIND_MATVIEW && kind != RELKIND_FOREIGN_TABLE)
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("cannot analyze relation \"%s\"", RelationGetRelationName(rel)),
				errdetail_relkind_not_supported(kind),
				errhint("Pass a table, view, materialized view or foreign table."));
	return rel;
}

/* A snapshot that is taken afterwards is not older than a rewrite of one of them. */
void
scope_lock_partitions(Relation rel)
{
	if (rel->rd_rel->relhassubclass)
		find_all_inheritors(RelationGetRelid(rel), AccessShareLock, NULL);
}

Relation
scope_open_relation(Oid relid)
{
	Relation rel = scope_open_alone(relid);

	scope_lock_partitions(rel);
	return rel;
}

/* The numbers of the key's columns, or NULL if there is no key. */
Bitmapset *
relation_primary_key(Oid relid)
{
	Oid constraint;
	Bitmapset *members = get_primary_key_attnos(relid, true, &constraint);
	Bitmapset *attnums = NULL;

	for (int member = -1; (member = bms_next_member(members, member)) >= 0;)
		attnums = bms_add_member(attnums, member + FirstLowInvalidHeapAttributeNumber);
	return attnums;
}

/* Returns the FieldNames that some texts stand for. */
static List *
resolve_names(Relation rel, const List *texts, bool missing_ok)
{
	List *names = NIL;
	ListCell *cell;

	foreach(cell, texts)
	{
		FieldName *name = palloc(sizeof(FieldName));

		if (scope_resolve_name(rel, lfirst(cell), missing_ok, name))
			names = lappend(names, name);
	}
	return names;
}

/* Returns, for each attribute, the list of paths in it that some FieldNames give. */
static List **
paths_by_attribute(Relation rel, const List *names, const FieldName *each)
{
	List **paths = palloc0((RelationGetNumberOfAttributes(rel) + 1) * sizeof(List *));
	ListCell *cell;

	foreach(cell, names)
	{
		const FieldName *name = lfirst(cell);
		Form_pg_attribute attribute = relation_find_column(rel, name->column);

		require_single_value(each, name);
		if (attribute != NULL)
			paths[attribute->attnum - 1] = lappend(paths[attribute->attnum - 1], name->steps);
	}
	return paths;
}

/* Checks no privileges.  The result holds no reference to the relation. */
Scope *
scope_create(Relation rel, const ScopeOptions *options)
{
	TupleDesc descriptor = RelationGetDescr(rel);
	bool keeps_all = options->fields == NIL && options->resolved == NIL && !options->may_be_empty;
	const FieldName *each = options->each != NULL ? scope_resolve_each(rel, options->each) : NULL;
	List **kept = paths_by_attribute(
		rel,
		list_concat(resolve_names(rel, options->fields, options->missing_ok), options->resolved),
		each);
	List **dropped =
		paths_by_attribute(rel, resolve_names(rel, options->exclude, options->missing_ok), each);
	Scope *scope = palloc0(sizeof(Scope));

	scope->relid = RelationGetRelid(rel);
	scope->each = each;
	scope->columns = palloc((descriptor->natts + 1) * sizeof(ScopeColumn));
	for (int i = 0; i < descriptor->natts; i++)
	{
		Form_pg_attribute attribute = TupleDescAttr(descriptor, i);
		ScopeColumn column;

		if (attribute->attisdropped)
			continue;
		column = (ScopeColumn){
			.attnum = attribute->attnum,
			.position = scope->ncolumns,
			.name = pstrdup(NameStr(attribute->attname)),
			.type = getBaseType(attribute->atttypid),
			.has_domain = getBaseType(attribute->atttypid) != attribute->atttypid,
			.collation = attribute->attcollation,
			.is_document = column_is_document(attribute),
			.kept = keeps_all ? list_make1(NIL) : kept[i],
			.dropped = dropped[i],
		};
		if (each != NULL && strcmp(each->column, column.name) == 0)
			column.each = each->steps;
		if (column_judge_path(&column, NIL) != PATH_DROPPED)
			scope->columns[scope->ncolumns++] = column;
	}
	if (scope->ncolumns == 0 && !options->may_be_empty && (!keeps_all || options->exclude != NIL))
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("no field of relation \"%s\" is left to analyze", RelationGetRelationName(rel)),
			hint_can_name(hint_called_function(), "fields")
				? errhint("Name more columns in \"fields\", or fewer in \"exclude\".")
				: hint_left_out());

	if (options->filter != NULL)
		scope->filter = filter_parse(rel, options->filter);
	return scope;
}

/* Returns the position of its value in a row. */
int
scope_add_extra(Scope *scope, Expr *expression)
{
	scope->extras = lappend(scope->extras, expression);
	if (scope_width(scope) >= MaxTupleAttributeNumber)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("cannot read more than %d columns and filters at once",
					   MaxTupleAttributeNumber - 1),
				errhint("Name fewer fields, or spread the watches over several monitors."));
	return scope_width(scope) - 1;
}

/* The column that holds a field, or NULL if the scope leaves the field out. */
const ScopeColumn *
scope_find_field(const Scope *scope, const FieldName *name)
{
	if (!has_single_value(scope->each, name))
		return NULL;
	for (const ScopeColumn *column = scope->columns; column < scope->columns + scope->ncolumns;
		 column++)
		if (strcmp(column->name, name->column) == 0 &&
			(column->is_document || name->steps == NIL) &&
			column_judge_path(column, name->steps) == PATH_KEPT)
			return column;
	return NULL;
}

/* The column that has the elements of a scope with "each". */
const ScopeColumn *
scope_each_column(const Scope *scope)
{
	const ScopeColumn *column = scope->columns;

	Assert(scope->each != NULL);
	while (column->each == NIL)
		column++;
	return column;
}

bool
scope_has_documents(const Scope *scope)
{
	for (int i = 0; i < scope->ncolumns; i++)
		if (scope->columns[i].is_document)
			return true;
	return false;
}

/* What yields each value of a row, as an expression whose Vars have varno 1. */
List *
scope_expressions(const Scope *scope, Relation rel)
{
	List *expressions = NIL;

	for (int i = 0; i < scope->ncolumns; i++)
	{
		Form_pg_attribute column =
			TupleDescAttr(RelationGetDescr(rel), scope->columns[i].attnum - 1);

		expressions = lappend(expressions, makeVar(1, column->attnum, column->atttypid,
												   column->atttypmod, column->attcollation, 0));
	}
	return list_concat(expressions, scope->extras);
}

/* Adds the numbers of the columns that an expression, or a list of them, reads. */
Bitmapset *
expression_attnums(Bitmapset *attnums, Node *expression)
{
	ListCell *cell;

	foreach(cell, pull_var_clause(expression, 0))
		attnums = bms_add_member(attnums, lfirst_node(Var, cell)->varattno);
	return attnums;
}

/* The numbers of all columns that the scope reads, its expressions' included. */
Bitmapset *
scope_attnums(const Scope *scope)
{
	Bitmapset *attnums =
		expression_attnums(NULL, (Node *) list_make2(scope->filter, scope->extras));

	for (int i = 0; i < scope->ncolumns; i++)
		attnums = bms_add_member(attnums, scope->columns[i].attnum);
	return attnums;
}

/* The server checks this only when it looks a name up, which an OID or a stored answer evades. */
static bool
schema_is_usable(Oid relid)
{
	Oid schema = get_rel_namespace(relid);

	return OidIsValid(schema) && may_use_schema(schema, GetUserId());
}

/*
 * May the current user select these columns?  One that has been dropped takes SELECT on the whole
 * table, and even then its values must be withheld; see redaction.h.
 */
bool
columns_are_readable(Oid relid, const Bitmapset *attnums)
{
	bool missing = false;
	int attnum = -1;

	if (!schema_is_usable(relid))
		return false;
	if (pg_class_aclcheck_ext(relid, GetUserId(), ACL_SELECT, &missing) == ACLCHECK_OK)
		return true;
	while (!missing && (attnum = bms_next_member(attnums, attnum)) >= 0)
		if (pg_attribute_aclcheck_ext(relid, (AttrNumber) attnum, GetUserId(), ACL_SELECT,
									  &missing) != ACLCHECK_OK)
			return false;
	return !missing && !bms_is_empty(attnums);
}

static void
deny_reading(Oid relid)
{
	ereport(
		ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
		errmsg("permission denied for relation \"%s\"", get_rel_name(relid)),
		errhint(
			"An answer needs SELECT on every column that it or its filter covers. Ask for that privilege, or name the columns you may read in \"fields\" of cod3_discover()."));
}

void
require_readable_columns(Oid relid, const Bitmapset *attnums)
{
	if (!columns_are_readable(relid, attnums))
		deny_reading(relid);
}

/* A first check, which needs no lock on the relation. */
void
require_some_readable_column(Oid relid)
{
	if (get_rel_name(relid) == NULL)
		report_missing_relation(relid);
	if (!schema_is_usable(relid))
		ereport(
			ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
			errmsg("permission denied for schema %s", get_namespace_name(get_rel_namespace(relid))),
			errhint("An answer about a relation needs USAGE on its schema."));
	if (!columns_are_readable(relid, NULL) &&
		pg_attribute_aclcheck_all(relid, GetUserId(), ACL_SELECT, ACLMASK_ANY) != ACLCHECK_OK)
		deny_reading(relid);
}
