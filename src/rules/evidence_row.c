/*
 * evidence_row.c
 *	  What a watch shows of a row: its key and the rule's fields.
 *
 * Many rows are kept for the few that get shown, so a row is kept as a tuple and printed late.  The
 * same row always gives the same bytes.  Only the monitor's own fields are shown, since those are
 * what the readers of a verdict are known to have privileges on.
 */
#include "compat.h"

#include "access/htup_details.h"
#include "catalog/pg_type.h"

#include "fields/coder.h"
#include "rules/evidence_row.h"
#include "rules/rule_syntax.h"
#include "support/flat_copy.h"

/* In place of a key, so many of the first columns tell which row is meant. */
#define KEYLESS_COLUMNS 6

#define MAX_SHOWN_FIELDS 32
#define MAX_SHOWN_BYTES 500

/* An image leaves out the start of its tuple's header, which tells nothing about the values. */
#define IMAGE_START offsetof(HeapTupleHeaderData, t_infomask2)

struct EvidenceLayout
{
	Budget *budget;
	List *names;   /* FieldNames */
	List *columns; /* the ScopeColumn of each */

	/* Their values, paths as jsonb, and then a bit for each value that was too long to keep. */
	TupleDesc descriptor;
};

static void
add_field(EvidenceLayout *layout, const Scope *scope, FieldName *name)
{
	const ScopeColumn *column = scope_find_field(scope, name);

	if (column == NULL || rule_fields_include(layout->names, name) ||
		list_length(layout->names) == MAX_SHOWN_FIELDS)
		return;
	layout->names = lappend(layout->names, name);
	layout->columns = lappend(layout->columns, unconstify(ScopeColumn *, column));
}

static void
add_key(EvidenceLayout *layout, const Scope *scope)
{
	Bitmapset *key = relation_primary_key(scope->relid);
	Bitmapset *own = NULL;
	bool has_key;

	for (int i = 0; i < scope->ncolumns; i++)
		own = bms_add_member(own, scope->columns[i].attnum);
	has_key = key != NULL && bms_is_subset(key, own);

	for (int i = 0; i < scope->ncolumns; i++)
	{
		const ScopeColumn *column = &scope->columns[i];

		if (has_key ? bms_is_member(column->attnum, key)
					: !column->is_document && list_length(layout->names) < KEYLESS_COLUMNS)
			add_field(layout, scope, flat_copy(&(FieldName){column->name}));
	}
}

/* It is freed with the checker.  Where no evidence is wanted, it shows nothing. */
EvidenceLayout *
evidence_layout_create(const RuleChecker *checker)
{
	MemoryContext caller = MemoryContextSwitchTo(checker->budget->context);
	EvidenceLayout *layout = palloc0(sizeof(EvidenceLayout));
	int count;
	ListCell *cell;

	layout->budget = checker->budget;
	if (checker->options.wants_evidence)
	{
		add_key(layout, checker->scope);
		foreach(cell, checker->rule->fields)
			add_field(layout, checker->scope, lfirst(cell));
	}
	count = list_length(layout->columns);
	layout->descriptor = CreateTemplateTupleDesc(count + 1);
	for (int i = 0; i < count; i++)
	{
		const ScopeColumn *column = list_nth(layout->columns, i);

		TupleDescInitEntry(layout->descriptor, (AttrNumber) (i + 1), NULL,
						   column->is_document ? JSONBOID : column->type, -1, 0);
	}
	TupleDescInitEntry(layout->descriptor, (AttrNumber) (count + 1), NULL, INT4OID, -1, 0);
	MemoryContextSwitchTo(caller);
	return layout;
}

/* A large value around an array must not be copied for each element. */
static bool
is_plainly_too_long(const JsonbValue *leaf)
{
	return (leaf->type == jbvString && leaf->val.string.len > MAX_SHOWN_BYTES) ||
		   (leaf->type == jbvBinary && leaf->val.binary.len > MAX_SHOWN_BYTES);
}

/* This leaks into the current memory context, where the image lies. */
Image
evidence_row_image(const EvidenceLayout *layout, Row *row)
{
	int count = list_length(layout->columns);
	Datum values[MAX_SHOWN_FIELDS + 1];
	bool nulls[MAX_SHOWN_FIELDS + 1];
	uint32 too_long = 0;
	HeapTuple tuple;

	for (int i = 0; i < count; i++)
	{
		const ScopeColumn *column = list_nth(layout->columns, i);
		const FieldName *name = list_nth(layout->names, i);
		JsonbValue leaf;

		values[i] = row->values[column->position];
		nulls[i] = column->is_document ? !row_leaf(row, column, name->steps, &leaf)
									   : row->nulls[column->position];
		if (nulls[i] || TupleDescAttr(layout->descriptor, i)->attlen != -1)
			continue;
		if (column->is_document && is_plainly_too_long(&leaf))
			nulls[i] = true;
		else
		{
			values[i] = column->is_document ? JsonbPGetDatum(JsonbValueToJsonb(&leaf))
											: row_detoasted(row, column->position);
			nulls[i] = varlena_image(DatumGetPointer(values[i])).length > MAX_SHOWN_BYTES;
		}
		too_long |= (uint32) nulls[i] << i;
	}
	values[count] = UInt32GetDatum(too_long);
	nulls[count] = false;
	tuple = heap_form_tuple(layout->descriptor, values, nulls);
	return (Image){(const char *) tuple->t_data + IMAGE_START, tuple->t_len - IMAGE_START};
}

/* Values are printed by a coder, so that they look as they do in all other evidence. */
static void
append_value(StringInfo json, bool first, const EvidenceLayout *layout, int index, Datum value,
			 bool is_null)
{
	const ScopeColumn *column = list_nth(layout->columns, index);
	Budget *budget = budget_within(layout->budget);
	Coder *coder = column->is_document ? coder_for_json(budget)
									   : coder_for_type(budget, column->type, column->collation);
	Code code = NULL_CODE;

	if (!is_null && column->is_document)
	{
		JsonbValue leaf;

		jsonb_as_value(DatumGetJsonbP(value), &leaf);
		code = coder_code_json(coder, &leaf);
	}
	else if (!is_null)
		code = coder_code_datum(coder, value);
	coder_append_member(json, first, field_name_format(list_nth(layout->names, index)), coder,
						code);
	budget_release(budget);
}

char *
evidence_row_json(const EvidenceLayout *layout, Image image)
{
	HeapTupleData tuple = {.t_len = (uint32) (IMAGE_START + image.length),
						   .t_data = palloc0(IMAGE_START + image.length)};
	int count = list_length(layout->columns);
	Datum values[MAX_SHOWN_FIELDS + 1];
	bool nulls[MAX_SHOWN_FIELDS + 1];
	StringInfoData json;

	memcpy((char *) tuple.t_data + IMAGE_START, image.bytes, image.length);
	heap_deform_tuple(&tuple, layout->descriptor, values, nulls);
	initStringInfo(&json);
	for (int i = 0; i < count; i++)
		if ((DatumGetUInt32(values[count]) >> i & 1) == 0)
			append_value(&json, json.len == 0, layout, i, values[i], nulls[i]);
	appendStringInfoString(&json, json.len == 0 ? "{}" : "}");
	return json.data;
}

/* A JSON array with an object for each of the best rows, or NULL if there is none. */
char *
evidence_rows_json(const EvidenceLayout *layout, const TopRows *top, int most)
{
	RankedRow *rows = palloc(most * sizeof(RankedRow));
	int count = top_rows_best(top, rows, most);
	List *objects = NIL;

	for (int i = 0; i < count; i++)
		objects = lappend(objects, evidence_row_json(layout, rows[i].image));
	return objects != NIL ? psprintf("[%s]", join_names(objects)) : NULL;
}
