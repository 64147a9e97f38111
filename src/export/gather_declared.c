/*
 * gather_declared.c
 *	  Adds to a model the constraints that its tables declare, as rules.
 *
 * A rule is about all the rows that a query of the table returns.  So a constraint is none if it
 * has not been validated, or does not reach the table's inheritance children.  It is also left out
 * if the user may not read one of its columns.  A foreign key with a period is none either, since
 * it does not compare by equality.
 */
#include "compat.h"

#include "access/htup_details.h"
#include "access/relation.h"
#include "access/table.h"
#include "catalog/pg_constraint.h"
#include "catalog/pg_inherits.h"
#include "commands/comment.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "export/gather_declared.h"
#include "export/gather_rules.h"
#include "references/foreign_key.h"
#include "rows/filter.h"
#include "rules/check_rule.h"
#include "schema/unique_indexes.h"
#include "support/catalog_scan.h"
#include "support/pinned_settings.h"

typedef struct Declarations
{
	const Model *model;
	ModelTable *table;
	Relation rel;
	bool has_children; /* by inheritance, which need not have its keys or its NOT NULLs */
} Declarations;

/* The names of some columns as fields, or NIL unless the user may read them all. */
static List *
readable_names(Oid relid, const List *attnums)
{
	List *names = NIL;
	ListCell *cell;

	foreach(cell, attnums)
	{
		AttrNumber attnum = (AttrNumber) lfirst_int(cell);

		if (attnum <= 0 || !columns_are_readable(relid, bms_make_singleton(attnum)))
			return NIL;
		names = lappend(names, field_name_format(&(FieldName){get_attname(relid, attnum, false)}));
	}
	return names;
}

/* The same for a column of pg_constraint that lists column numbers. */
static List *
listed_columns(Oid relid, HeapTuple constraint, AttrNumber list)
{
	bool is_null;
	Datum datum = SysCacheGetAttr(CONSTROID, constraint, list, &is_null);
	List *attnums = NIL;

	if (!is_null)
	{
		ArrayType *array = DatumGetArrayTypeP(datum);

		for (int i = 0; i < ARR_DIMS(array)[0]; i++)
			attnums = lappend_int(attnums, ((const int16 *) ARR_DATA_PTR(array))[i]);
	}
	return readable_names(relid, attnums);
}

static ModelRule
declared_rule(const char *text)
{
	return (ModelRule){ORIGIN_DECLARED, .text = text, .nulls = NULLS_IGNORE,
					   .parsed = rule_parse(NULL, text)};
}

/* Nothing keeps a table from declaring the same twice.  The second time, this returns NULL. */
static ModelRule *
add_once(const Declarations *declarations, ModelRule rule)
{
	ListCell *cell;

	foreach(cell, declarations->table->rules)
		if (strcmp(((ModelRule *) lfirst(cell))->text, rule.text) == 0)
			return NULL;
	return model_add_rule(declarations->model, declarations->table, rule);
}

static void
add_not_nulls(const Declarations *declarations)
{
	ListCell *cell;

	foreach(cell, declarations->table->columns)
	{
		ModelField *column = lfirst(cell);
		AttrNumber attnum = get_attnum(declarations->table->relid, column->key);
		ModelRule *rule;

		if (!has_valid_not_null(RelationGetDescr(declarations->rel), attnum - 1))
			continue;
		rule = add_once(declarations, declared_rule(psprintf("not_null(%s)", column->name)));

		/* Unlike the rule, the constraint takes a JSON null for a value, as IS NULL does. */
		if (!type_is_rowtype(column->base_type))
		{
			rule->form = FORM_NOT_NULL;
			rule->column = column;
		}
	}
}

static void
add_unique_indexes(const Declarations *declarations)
{
	ListCell *cell;

	foreach(cell, list_unique_columns(declarations->rel))
	{
		List *attnums = NIL;
		List *names;

		for (int i = -1; (i = bms_next_member(((UniqueColumns *) lfirst(cell))->attnums, i)) >= 0;)
			attnums = lappend_int(attnums, i);
		names = readable_names(declarations->table->relid, attnums);
		if (names != NIL)
			add_once(declarations, declared_rule(rule_text(names, NULL)));
	}
}

static void
add_foreign_key(const Declarations *declarations, HeapTuple constraint, List *from, char *comment)
{
	Oid parent = ((Form_pg_constraint) GETSTRUCT(constraint))->confrelid;
	List *to = listed_columns(parent, constraint, Anum_pg_constraint_confkey);
	ForeignKey key = {{&foreign_key_rule_kind}, field_names_parse(from),
					  field_names_parse(to),	get_namespace_name(get_rel_namespace(parent)),
					  get_rel_name(parent),		parent};

	if (to != NIL && key.parent_name != NULL)
		add_once(declarations,
				 (ModelRule){ORIGIN_DECLARED, .text = rule_format(&key.rule), .nulls = NULLS_IGNORE,
							 .reason = comment, .parsed = flat_copy(&key)});
}

/* "names" is NIL if it reads no column, or the whole row, or a column that is not readable. */
static void
add_check(const Declarations *declarations, HeapTuple constraint, const List *names, char *comment)
{
	bool is_null;
	Datum tree = SysCacheGetAttr(CONSTROID, constraint, Anum_pg_constraint_conbin, &is_null);
	Expr *predicate = stringToNode(TextDatumGetCString(tree));
	ModelRule rule;

	if (names == NIL && !columns_are_readable(declarations->table->relid, NULL))
		return;
	rule = declared_rule(check_rule_text(expression_to_portable_sql(declarations->rel, predicate)));
	rule.reason = comment;
	if (names != NIL)
		check_rule_set_predicate(rule.parsed, declarations->rel, predicate);
	add_once(declarations, rule);
}

static void
add_constraint(const Declarations *declarations, HeapTuple tuple)
{
	Form_pg_constraint constraint = (Form_pg_constraint) GETSTRUCT(tuple);
	ModelTable *table = declarations->table;
	List *names = listed_columns(table->relid, tuple, Anum_pg_constraint_conkey);
	char *comment = GetComment(constraint->oid, ConstraintRelationId, 0);

	/* A foreign key to a partitioned table has such a copy for each partition. */
	bool is_copy =
		OidIsValid(constraint->conparentid) && !declarations->rel->rd_rel->relispartition;

	if (!constraint->convalidated || is_copy ||
		(declarations->has_children &&
		 (constraint->contype != CONSTRAINT_CHECK || constraint->connoinherit)))
		return;
	if (constraint->contype == CONSTRAINT_CHECK)
		add_check(declarations, tuple, names, comment);
	else if (constraint->contype == CONSTRAINT_FOREIGN && names != NIL &&
			 !constraint_has_period(constraint))
		add_foreign_key(declarations, tuple, names, comment);
	else if (constraint->contype == CONSTRAINT_PRIMARY && names != NIL)
	{
		table->identifier = model_find_fields(table, names);
		table->identifier_origin = ORIGIN_DECLARED;
	}
}

static void
add_constraints(const Declarations *declarations)
{
	Relation catalog = table_open(ConstraintRelationId, AccessShareLock);
	SysScanDesc scan;
	HeapTuple tuple;

	scan = scan_by_oid(catalog, ConstraintRelidTypidNameIndexId, Anum_pg_constraint_conrelid,
					   declarations->table->relid, NULL);
	while (HeapTupleIsValid(tuple = systable_getnext(scan)))
		add_constraint(declarations, tuple);
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
}

/* A primary key replaces the identifier that the rows showed. */
void
gather_declared_rules(const Model *model)
{
	int level = pin_filter_settings();
	ListCell *cell;

	foreach(cell, model->tables)
	{
		ModelTable *table = lfirst(cell);
		Declarations declarations = {model, table, relation_open(table->relid, NoLock)};

		declarations.has_children =
			declarations.rel->rd_rel->relkind != RELKIND_PARTITIONED_TABLE &&
			find_inheritance_children(table->relid, NoLock) != NIL;
		if (!declarations.has_children)
		{
			add_not_nulls(&declarations);
			add_unique_indexes(&declarations);
		}
		add_constraints(&declarations);
		if (table->identifier != NIL)
			table->keys = lappend(table->keys, table->identifier);
		relation_close(declarations.rel, NoLock);
	}
	AtEOXact_GUC(true, level);
}
