/*
 * latest_rows.c
 *	  Decides what makes a row the latest of its business key.
 *
 * A wrong key drops rows, so a notice names each key that was not given, and where there is doubt
 * the key is the one that keeps more.
 */
#include "compat.h"

#include "fields/field_sql.h"
#include "flatten/latest_rows.h"
#include "flatten/path_column.h"
#include "flatten/scalar_sql.h"
#include "reports/identifier_report.h"
#include "rows/filter.h"
#include "schema/identifiers.h"

/* So few repeats may as well be rows of different kinds whose keys are the same by chance. */
#define FEW_REPEATS 0.1

/* Among fewer records, a field that is not named as a key may be unique by chance. */
#define MIN_UNMARKED_RECORDS 50

/* Returns the path of a field that the caller has named, which must have values. */
static const PathNode *
resolve_field(const FlatPlan *plan, const char *text, const char *argument)
{
	FieldName name;
	const PathNode *path;

	scope_resolve_value(plan->source->rel, text, &name);
	path = path_find(plan->shape->table->tree, &name);
	if (path == NULL || (path->column->is_document && column_for_path(plan->shape, path) == NULL))
		ereport(
			ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
			errmsg("field %s in argument \"%s\" has no string, number or boolean", text, argument),
			errhint("cod3_schema() lists the fields."));
	return path_outside_wrappers(path);
}

static bool
is_ambiguous(const FieldFormat *format)
{
	return format->doubt != DOUBT_NONE && format->doubt != DOUBT_PADDING;
}

/* Times and numbers go by their values however they are written, and other text by its bytes. */
static const char *
recency_sql(const FlatPlan *plan, const PathNode *path)
{
	const Field *field = field_at(plan->shape, path);
	const ScopeColumn *column = path->column;
	FieldName name = path_field_name(path);
	FieldFormat format;
	const char *sql;

	if (!column->is_document && (field->type.kind != VALUE_STRING || field->type.is_enum))
		return field_comparable_sql(plan->source->rel, &name);
	format = column->is_document ? column_for_path(plan->shape, path)->format : field_format(field);
	format.is_unpadded = false;
	if (is_ambiguous(&format))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("cannot order rows by field %s", path_format(path)),
				errdetail("Its format is \"%s\".", format_description(&format)),
				errhint("Flatten a view that reads it into a column of its type, and pass that "
						"column as latest_by."));
	sql = column->is_document
			  ? typed_scalar_sql(field_sql_column(column, NULL, ARROWS_SPACED).sql, name.steps,
								 &format)
					.sql
			  : lenient_read_sql(&format, column_operand(column, NULL), &field->type).sql;
	return format.type == HIDDEN_NONE ? psprintf("%s COLLATE \"C\"", sql) : sql;
}

/* Every table has a best identifier, if only a price that has not yet come twice. */
static bool
is_convincing(const Identifier *identifier)
{
	return !identifier->has_amount &&
		   (identifier->traits[TRAIT_NAME] > 0 ||
			(identifier->traits[TRAIT_TYPE] > 0 &&
			 identifier->rows - identifier->duplicates >= MIN_UNMARKED_RECORDS));
}

/* A key with the time of its version is unique, so the time is left out.  May return NIL. */
static List *
business_key_of(const Identifier *identifier, const FieldName *recency)
{
	List *key = NIL;

	for (int i = 0; i < identifier->size; i++)
	{
		const Field *field = identifier->fields[i];
		FieldName *name;

		if (identifier->group != NULL || field->group != NULL)
			return NIL;
		name = path_copy_name(path_outside_wrappers(field->base.path));
		if (field_name_equals(name, recency))
			continue;
		if (!field_in_document(field))
			return NIL;
		key = lappend(key, name);
	}
	return key;
}

/*
 * Returns the best identifier inside the documents of the rows that meet a condition, or NIL.  One
 * that repeats comes before one that does not, by which no row would be dropped.
 */
static List *
find_business_key(const FlatPlan *plan, const char *condition, const FieldName *recency,
				  bool *repeats_often)
{
	Source rows = *plan->source;
	List *key = NIL;
	ListCell *cell;

	rows.budget = budget_within(plan->source->budget);
	if (condition != NULL)
		rows.condition = filter_parse(rows.rel, condition);
	foreach(cell,
			find_identifiers(&rows, &(IdentifierOptions){DEFAULT_MIN_SUPPORT, DEFAULT_MAX_SIZE}))
	{
		const Identifier *identifier = lfirst(cell);
		List *candidate = business_key_of(identifier, recency);
		bool repeats = identifier->repeats != REPEATS_STRAY;

		if (candidate == NIL || !is_convincing(identifier) || (key != NIL && !repeats))
			continue;
		key = candidate;
		*repeats_often = (double) identifier->duplicates > FEW_REPEATS * (double) identifier->rows;
		if (repeats)
			break;
	}
	budget_release(rows.budget);
	return key;
}

static List *
with_discriminator(const FlatPlan *plan, List *key)
{
	FieldName *name = path_copy_name(path_outside_wrappers(plan->kinds->discriminator->base.path));
	ListCell *cell;

	foreach(cell, key)
		if (field_name_equals(lfirst(cell), name))
			return key;
	return lcons(name, key);
}

/* The kind is NULL if the key is that of all rows. */
static void
mention_key(const List *key, const Kind *kind)
{
	char *fields = join_names(field_names_format(key));

	ereport(NOTICE,
			kind != NULL
				? errmsg("keeping the latest row of each %s in kind %s", fields, kind->value)
				: errmsg("keeping the latest row of each %s", fields),
			errhint("To go by other fields, pass them as key."));
}

/* Returns false if no kind has one. */
static bool
find_keys_of_kinds(const FlatPlan *plan, const List *relations, const FieldName *recency)
{
	List *keyless = NIL;
	bool repeats_often;

	for (int i = 1; i < list_length(relations); i++)
	{
		FlatRelation *relation = list_nth(relations, i);

		relation->business_key =
			find_business_key(plan, relation->kind->filter, recency, &repeats_often);
		if (relation->business_key != NIL)
			mention_key(relation->business_key, relation->kind);
		else
			keyless = lappend(keyless, relation->kind->value);
	}
	if (list_length(keyless) == list_length(relations) - 1)
		return false;
	if (keyless != NIL)
		ereport(NOTICE, errmsg("keeping all rows of the kinds that have no identifier"),
				errdetail("These are %s.", join_names(keyless)));
	return true;
}

/* The relations are the root and then the kinds. */
void
plan_latest_rows(FlatPlan *plan, const List *relations)
{
	const PathNode *path = resolve_field(plan, plan->options.latest_by, "latest_by");
	FieldName recency = path_field_name(path);
	bool repeats_often = false;
	List *key = NIL;
	ListCell *cell;

	plan->recency_sql = recency_sql(plan, path);
	foreach(cell, plan->options.key)
		key = lappend(key, path_copy_name(resolve_field(plan, lfirst(cell), "key")));
	if (key == NIL)
	{
		key = find_business_key(plan, NULL, &recency, &repeats_often);
		if (key == NIL && find_keys_of_kinds(plan, relations, &recency))
			return;
		if (key == NIL)
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("cannot tell which rows of relation \"%s\" are versions of each other",
						   RelationGetRelationName(plan->source->rel)),
					errdetail("Its documents have no identifier."),
					errhint("Pass the fields that identify a record as key."));
		if (plan->kinds != NULL && !repeats_often)
			key = with_discriminator(plan, key);
		mention_key(key, NULL);
	}
	plan->key_spans_kinds = true;
	foreach(cell, relations)
		((FlatRelation *) lfirst(cell))->business_key = key;
}
