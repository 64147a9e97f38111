/*
 * examination.c
 *	  Judges all rows of a source in one go, and applies suggestions to values.
 *
 * The source is read once, since a view or a foreign table need not give the same rows twice.
 * What the caller wants of each row besides its codes waits in a tuplestore.
 */
#include "compat.h"

#include "catalog/pg_type.h"
#include "executor/tuptable.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/tuplestore.h"

#include "cleaning/cell.h"
#include "cleaning/examination.h"
#include "rows/filter.h"

typedef struct Spool
{
	int first;
	TupleDesc descriptor;
	Tuplestorestate *rows;
} Spool;

static Spool
spool_create(const Scope *scope, int first)
{
	Spool spool = {first, CreateTemplateTupleDesc(scope_width(scope) - first),
				   tuplestore_begin_heap(false, false, work_mem)};

	for (int i = 0; i < spool.descriptor->natts; i++)
		TupleDescInitEntry(spool.descriptor, (AttrNumber) (i + 1), NULL,
						   exprType(list_nth(scope->extras, first + i - scope->ncolumns)), -1, 0);
	return spool;
}

static void
spool_row(void *arg, const Datum *values, const bool *nulls, int64 copies)
{
	Spool *spool = arg;

	tuplestore_putvalues(spool->rows, spool->descriptor, (Datum *) values + spool->first,
						 (bool *) nulls + spool->first);
}

static Rulebook *
make_rulebook(const Examination *examination, Sheet *sheet)
{
	const Source *source = examination->source;
	RulebookOptions options = {examination->choice, definition_options(source->definition),
							   fixed_columns_of(source->rel)};
	ListCell *cell;

	foreach(cell, examination->choice.rules)
		rule_encode_for_sheet(sheet, lfirst(cell), &(CodedRule){0});
	return rulebook_create(source->budget, sheet, &options);
}

/* The visitor runs with the settings for expressions pinned. */
void
examine(const Examination *examination)
{
	Spool spool = spool_create(examination->source->scope, examination->first_kept);
	Sheet *sheet = sheet_read(examination->source, &(RowSink){spool_row, &spool});
	int level = pin_expression_settings();
	Rulebook *book = make_rulebook(examination, sheet);
	Judge *judge = judge_create(book, classes_create(sheet, book), examination->min_confidence);
	TupleTableSlot *slot = MakeSingleTupleTableSlot(spool.descriptor, &TTSOpsMinimalTuple);
	MemoryContext row_context =
		AllocSetContextCreate(CurrentMemoryContext, "cod3 row", ALLOCSET_DEFAULT_SIZES);
	Code row[MAX_FIELDS];

	for (RowId number = 0; tuplestore_gettupleslot(spool.rows, true, false, slot); number++)
	{
		MemoryContext caller = MemoryContextSwitchTo(row_context);

		CHECK_FOR_INTERRUPTS();
		slot_getallattrs(slot);
		sheet_get_row(sheet, number, row);
		examination->visit(examination->arg,
						   &(Patient){sheet->encoder, row, slot->tts_values,
									  book->suspects[number] ? judge_row(judge, row, number) : NIL,
									  judge, number},
						   slot->tts_isnull);
		MemoryContextSwitchTo(caller);
		MemoryContextReset(row_context);
	}
	MemoryContextDelete(row_context);
	ExecDropSingleTupleTableSlot(slot);
	tuplestore_end(spool.rows);
	AtEOXact_GUC(true, level);
}

/* A document with a path set, from the step at "depth" on.  Anything but an object gives way. */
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

/* A column's value once a suggestion for it, or for a path in it, has been followed. */
Datum
cell_applied(Datum old, bool was_null, const Patient *patient, const Suggestion *suggestion,
			 const FormData_pg_attribute *column)
{
	Cell cell = cell_of(patient->encoder, suggestion->field, suggestion->suggested);
	char *text = cell_text(&cell);
	int32 typmod = column->atttypmod;
	Oid input;
	Oid parameter;

	if (cell.column->is_document)
	{
		Jsonb *document = with_path(
			was_null ? NULL : document_jsonb(cell.column, old), cell_steps(&cell), 0,
			DatumGetJsonbP(DirectFunctionCall1(jsonb_in, CStringGetDatum(cell_json(&cell)))));

		text = JsonbToCString(NULL, &document->root, (int) VARSIZE(document));
	}

	/* A domain's checks are its owner's code, which reading a table does not run. */
	getTypeInputInfo(getBaseTypeAndTypmod(column->atttypid, &typmod), &input, &parameter);
	return OidInputFunctionCall(input, text, parameter, typmod);
}
