/*
 * cleaned_rows.c
 *	  A source's rows as they would be after their repairs.
 *
 * A suggested value is made from its text, except for an array, a composite or a range.  The input
 * function of such a type runs the checks of the domains inside it, which are their owner's code,
 * and reading a table runs no such code.  A suggestion for such a type is a value that some row has
 * in the same field, so those are copied from there.
 */
#include "compat.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"

#include "fields/json_text.h"
#include "fields/odd_json.h"
#include "repairs/cleaned_rows.h"
#include "rows/coded_value.h"

typedef struct CleanedRows
{
	TupleDesc descriptor;
	RowSink sink;
	int *positions;			 /* by attribute, of its value among the kept ones */
	PagedValues **originals; /* by attribute, or NULL unless it is a container; then by code */
} CleanedRows;

/* The values of all these types are varlenas. */
static bool
is_container(Oid type)
{
	return type_is_array(type) || type_is_rowtype(type) || type_is_range(type) ||
		   type_is_multirange(type);
}

static int
attribute_of(const Encoder *encoder, int field)
{
	return encoder_field(encoder, field)->column->attnum - 1;
}

/* Codes ascend as their values first occur, so each is its value's number among the originals. */
static void
keep_originals(void *arg, const SuggestedRow *target, const bool *nulls)
{
	CleanedRows *rows = arg;

	for (int field = 0; field < encoder_width(target->encoder); field++)
	{
		int attribute = attribute_of(target->encoder, field);
		PagedValues **originals = &rows->originals[attribute];
		const char *value;

		if (target->number == 0 &&
			is_container(encoder_field(target->encoder, field)->column->type))
			*originals = paged_values_create(target->pager);
		if (*originals == NULL || target->row[field] <= paged_values_count(*originals))
			continue;
		value = DatumGetPointer(target->key[rows->positions[attribute]]);
		paged_values_add(*originals, (Image){value, VARSIZE_ANY(value)}, 0);
	}
}

static Datum
original_of(PagedValues *originals, Code code)
{
	return datumCopy(PointerGetDatum(paged_values_get(originals, code).bytes), false, -1);
}

/*
 * Returns a document with a path set, from the step at "depth" on.  A value that is in the way and
 * is not an object is replaced.
 */
static Jsonb *
with_path(Jsonb *document, const List *steps, int depth, Jsonb *leaf)
{
	JsonbParseState *state = NULL;
	JsonbValue key = {jbvString};
	JsonbValue value;
	bool is_object = document != NULL && JB_ROOT_IS_OBJECT(document);
	bool has_key;
	Jsonb *member;

	if (depth == list_length(steps))
		return leaf;
	key.val.string.val = list_nth(steps, depth);
	key.val.string.len = (int) strlen(key.val.string.val);
	has_key = is_object && getKeyJsonValueFromContainer(&document->root, key.val.string.val,
														key.val.string.len, &value) != NULL;
	jsonb_as_value(with_path(has_key ? JsonbValueToJsonb(&value) : NULL, steps, depth + 1, leaf),
				   &value);

	pushJsonbValue(&state, WJB_BEGIN_OBJECT, NULL);
	pushJsonbValue(&state, WJB_KEY, &key);
	pushJsonbValue(&state, WJB_VALUE, &value);
	member = JsonbValueToJsonb(pushJsonbValue(&state, WJB_END_OBJECT, NULL));
	return is_object ? DatumGetJsonbP(DirectFunctionCall2(jsonb_concat, JsonbPGetDatum(document),
														  JsonbPGetDatum(member)))
					 : member;
}

/*
 * Returns a column's value with one field in it changed.  It is read as the base type, so that no
 * domain's check runs.
 */
static Datum
with_value(Datum old, bool was_null, const CodedValue *cell, const FormData_pg_attribute *column)
{
	char *text = coded_value_text(cell);
	int32 typmod = column->atttypmod;
	Oid input;
	Oid parameter;

	if (cell->column->is_document)
	{
		Jsonb *document = with_path(was_null ? NULL : document_jsonb(cell->column, old),
									cell->steps, 0, json_string_to_jsonb(coded_value_json(cell)));

		text = cell->column->type == JSONOID
				   ? odd_json_from_jsonb(document)
				   : JsonbToCString(NULL, &document->root, (int) VARSIZE(document));
	}
	getTypeInputInfo(getBaseTypeAndTypmod(column->atttypid, &typmod), &input, &parameter);
	return OidInputFunctionCall(input, text, parameter, typmod);
}

static void
clean_row(void *arg, const SuggestedRow *target, const bool *kept_nulls)
{
	const CleanedRows *rows = arg;
	Datum *values = palloc0(rows->descriptor->natts * sizeof(Datum));
	bool *nulls = palloc(rows->descriptor->natts * sizeof(bool));
	ListCell *item;

	for (int i = 0; i < rows->descriptor->natts; i++)
	{
		nulls[i] =
			TupleDescAttr(rows->descriptor, i)->attisdropped || kept_nulls[rows->positions[i]];
		if (!nulls[i])
			values[i] = target->key[rows->positions[i]];
	}
	foreach(item, target->suggestions)
	{
		const Suggestion *suggestion = lfirst(item);
		CodedValue cell = coded_value_of(target->encoder, suggestion->field, suggestion->suggested);
		int i = cell.column->attnum - 1;

		if (cell.code == NULL_CODE && !cell.column->is_document)
		{
			nulls[i] = true;
			continue;
		}
		values[i] = rows->originals[i] != NULL ? original_of(rows->originals[i], cell.code)
											   : with_value(values[i], nulls[i], &cell,
															TupleDescAttr(rows->descriptor, i));
		nulls[i] = false;
	}
	sink_accept(rows->sink, &(Row){values, nulls}, 1);
}

/* The result has every column, whether or not it is among the fields. */
void
read_cleaned_rows(RepairScan scan, RowSink sink)
{
	Source *source = scan.source;
	Scope *whole = scope_create(source->rel, &(ScopeOptions){0});
	List *columns = scope_expressions(whole, source->rel);
	CleanedRows rows = {RelationGetDescr(source->rel), sink};
	ListCell *cell;

	if (columns != NIL)
		require_readable_columns(whole->relid, scope_attnums(whole));
	rows.positions = palloc(rows.descriptor->natts * sizeof(int));
	rows.originals = palloc0(rows.descriptor->natts * sizeof(PagedValues *));
	foreach(cell, columns)
	{
		const ScopeColumn *column = &whole->columns[foreach_current_index(cell)];

		rows.positions[column->attnum - 1] =
			scope_add_extra(source->scope, lfirst(cell)) - scan.first_kept;
		if (is_container(column->type))
			scan.preview = keep_originals;
	}
	scan.visit = clean_row;
	scan.arg = &rows;
	run_repair_scan(&scan);
}
