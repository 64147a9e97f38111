/*
 * latest_rows.c
 *	  Decides what makes a row the latest of its business key.
 *
 * A wrong key drops rows.  So a notice names each key that was not given, and where business_key.c
 * finds none the call fails.
 */
#include "compat.h"

#include "fields/field_sql.h"
#include "fields/format_choice.h"
#include "flatten/business_key.h"
#include "flatten/latest_rows.h"
#include "flatten/path_column.h"
#include "flatten/scalar_sql.h"

#define MAX_CANDIDATES 3

#define TYPED_VIEW_HINT \
	"Flatten a view that reads it into a column of its type, and pass that column as latest_by."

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

/* Such a field has no one format, and as numbers any milliseconds would be after all seconds. */
static bool
mixes_epoch_units(const Field *field)
{
	const SpellingTally *tally = &field->tally.spellings;
	int64 epochs = 0;
	int nunits = 0;

	for (TimeFormat unit = TIME_EPOCH_SECONDS; unit < NUM_TIME_FORMATS; unit++)
	{
		int64 count = spelling_tally_sum(tally, SORT_NUMBER, SPELLED_EPOCH(unit), 0);

		epochs += count;
		nunits += count > 0;
	}
	return nunits > 1 && nearly_all(epochs, spelling_tally_sum(tally, SORT_NUMBER, 0, AMOUNT_ZERO));
}

/* Bytes order "2024-05" and a ULID rightly, but not "May 2024" or "1.10.0". */
static char *
text_recency_sql(const PathNode *path, const char *sql)
{
	ereport(NOTICE, errmsg("ordering rows by the text of field %s", path_format(path)),
			errdetail("Too few of its values are times or numbers. As text, \"v9\" is later than "
					  "\"v10\"."),
			errhint(TYPED_VIEW_HINT));
	return psprintf("%s COLLATE \"C\"", sql);
}

/* Times and numbers go by their values however they are written, and other text by its bytes. */
static const char *
recency_sql(const FlatPlan *plan, const PathNode *path)
{
	const Field *field = field_at(plan->shape, path);
	const ScopeColumn *column = path->column;
	FieldName name = path_field_name(path);
	FieldFormat format =
		column->is_document ? column_for_path(plan->shape, path)->format : field_format(field);
	Operand value;

	if (is_number_type(format.type) && mixes_epoch_units(field))
		format = (FieldFormat){HIDDEN_TIMESTAMP, .any_year = true, .is_hidden = true};
	else if (!column->is_document && (field->type.kind != VALUE_STRING || field->type.is_enum))
		return field_comparable_sql(plan->source->rel, &name);
	format.is_unpadded = false;
	if (is_ambiguous(&format))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("cannot order rows by field %s", path_format(path)),
				errdetail("Its format is \"%s\".", format_description(&format)),
				errhint(TYPED_VIEW_HINT));
	if (!column->is_document)
		value = lenient_read_sql(&format, column_operand(column, NULL), &field->type);
	else
	{
		value = typed_scalar_sql(field_sql_column(column, NULL, ARROWS_SPACED).sql, name.steps,
								 &format);

		/* That keeps the placeholders of text, and N/A would be later than any digit. */
		if (format.type == HIDDEN_NONE)
			value = lenient_read_sql(&format, value, &(ColumnType){0});
	}
	return format.type == HIDDEN_NONE ? text_recency_sql(path, value.sql) : value.sql;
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

/*
 * Returns false unless most rows are of kinds that have one.  Otherwise they are a log of events.
 */
static bool
find_keys_of_kinds(const FlatPlan *plan, const List *relations, const FieldName *recency)
{
	List *keyless = NIL;
	int64 keyed_rows = 0;
	ListCell *cell;

	for_each_from(cell, relations, 1)
	{
		FlatRelation *relation = lfirst(cell);
		FieldName *field = find_business_key(plan, relation->kind, recency).field;

		if (field == NULL)
			continue;
		relation->business_key = list_make1(field);
		keyed_rows += relation->kind->shape->nrows;
	}
	if (keyed_rows * 2 <= plan->shape->nrows)
		return false;
	for_each_from(cell, relations, 1)
	{
		const FlatRelation *relation = lfirst(cell);

		if (relation->business_key != NIL)
			mention_key(relation->business_key, relation->kind);
		else
			keyless = lappend(keyless, relation->kind->value);
	}
	if (keyless != NIL)
		ereport(NOTICE, errmsg("keeping all rows of the kinds that have no clear key"),
				errdetail("These are %s.", join_names(keyless)));
	return true;
}

static void
refuse_without_key(const FlatPlan *plan, List *candidates)
{
	List *names = field_names_format(list_truncate(candidates, MAX_CANDIDATES));

	ereport(
		ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		errmsg("cannot tell which rows of relation \"%s\" are versions of each other",
			   RelationGetRelationName(plan->source->rel)),
		errdetail("No field clearly identifies a record, and a wrong key would drop rows."),
		names != NIL
			? errhint("Pass the fields that identify a record as key. Candidates, best first: %s.",
					  join_names(names))
			: errhint("Pass the fields that identify a record as key."));
}

/* The relations are the root and then the kinds. */
void
plan_latest_rows(FlatPlan *plan, const List *relations)
{
	const PathNode *path = resolve_field(plan, plan->options.latest_by, "latest_by");
	FieldName recency = path_field_name(path);
	List *key = NIL;
	ListCell *cell;

	plan->recency_sql = recency_sql(plan, path);
	foreach(cell, plan->options.key)
		key = lappend(key, path_copy_name(resolve_field(plan, lfirst(cell), "key")));
	if (key == NIL)
	{
		BusinessKey found = find_business_key(plan, NULL, &recency);

		if (found.field == NULL && find_keys_of_kinds(plan, relations, &recency))
			return;
		if (found.field == NULL)
			refuse_without_key(plan, found.candidates);
		key = list_make1(found.field);
		if (plan->kinds != NULL && !found.repeats_often)
			key = with_discriminator(plan, key);
		mention_key(key, NULL);
	}
	plan->key_spans_kinds = true;
	foreach(cell, relations)
		((FlatRelation *) lfirst(cell))->business_key = key;
}
