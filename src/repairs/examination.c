/*
 * examination.c
 *	  Judges all rows of a source in one go.
 *
 * The source is read once, since a view or a foreign table need not give the same rows twice.
 * What the caller wants of each row besides its codes waits in a tuplestore.
 */
#include "compat.h"

#include "executor/tuptable.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/guc.h"
#include "utils/memutils.h"
#include "utils/tuplestore.h"

#include "repairs/examination.h"
#include "rows/filter.h"
#include "rules/verifier.h"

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
spool_row(void *arg, Row *row, int64 copies)
{
	Spool *spool = arg;

	tuplestore_putvalues(spool->rows, spool->descriptor, (Datum *) row->values + spool->first,
						 (bool *) row->nulls + spool->first);
}

static Rulebook *
make_rulebook(const Examination *examination, Sheet *sheet)
{
	const Source *source = examination->source;
	RulebookOptions options = {examination->choice, source->options, fixed_columns_of(source->rel)};
	ListCell *cell;

	foreach(cell, examination->choice.rules)
	{
		const FieldName *absent = rule_encode(sheet->encoder, lfirst(cell), &(CodedRule){0});

		if (absent != NULL && sheet->columns.nrows > 0)
			report_unknown_path(source->scope->relid, absent, false);
	}
	return rulebook_create(source->budget, sheet, &options);
}

/* Without a judge, no row has suggestions. */
static void
visit_rows(const Spool *spool, const Sheet *sheet, const Rulebook *book, Judge *judge,
		   RowVisitor visit, void *arg)
{
	TupleTableSlot *slot = MakeSingleTupleTableSlot(spool->descriptor, &TTSOpsMinimalTuple);
	MemoryContext row_context =
		AllocSetContextCreate(CurrentMemoryContext, "cod3 row", ALLOCSET_DEFAULT_SIZES);
	Code row[MAX_FIELDS];

	tuplestore_rescan(spool->rows);
	for (RowId number = 0; tuplestore_gettupleslot(spool->rows, true, false, slot); number++)
	{
		MemoryContext caller = MemoryContextSwitchTo(row_context);
		Patient patient = {sheet->encoder, row, slot->tts_values, NIL, judge, number};

		CHECK_FOR_INTERRUPTS();
		slot_getallattrs(slot);
		sheet_get_row(sheet, number, row);
		if (judge != NULL && book->suspects[number])
			patient.suggestions = judge_row(judge, row, number);
		visit(arg, &patient, slot->tts_isnull);
		MemoryContextSwitchTo(caller);
		MemoryContextReset(row_context);
	}
	MemoryContextDelete(row_context);
	ExecDropSingleTupleTableSlot(slot);
}

/* The visitors run with the settings for expressions pinned. */
void
examine(const Examination *examination)
{
	Spool spool = spool_create(examination->source->scope, examination->first_kept);
	Sheet *sheet = sheet_read(examination->source, &(RowSink){spool_row, &spool});
	int level = pin_expression_settings();
	Rulebook *book = make_rulebook(examination, sheet);
	Judge *judge = judge_create(book, classes_create(sheet, book), examination->min_confidence);

	if (examination->preview != NULL)
		visit_rows(&spool, sheet, book, NULL, examination->preview, examination->arg);
	visit_rows(&spool, sheet, book, judge, examination->visit, examination->arg);
	tuplestore_end(spool.rows);
	AtEOXact_GUC(true, level);
}
