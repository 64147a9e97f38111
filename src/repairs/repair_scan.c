/*
 * repair_scan.c
 *	  Suggests repairs for all rows of a source.
 *
 * The source is read once, since a view or a foreign table need not give the same rows twice.
 * The values that the caller wants back with each row wait in a tuplestore meanwhile.
 */
#include "compat.h"

#include "executor/tuptable.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/guc.h"
#include "utils/memutils.h"
#include "utils/tuplestore.h"

#include "repairs/repair_scan.h"
#include "repairs/table_loader.h"
#include "rules/verifier.h"
#include "support/pinned_settings.h"
#include "support/progress.h"

/* Relevance takes a discovery, beside which the table may keep only this part of the memory. */
#define SHARE_BESIDE_DISCOVERY 6

typedef struct RowSpool
{
	int first;
	TupleDesc descriptor;
	Tuplestorestate *rows;
} RowSpool;

static RowSpool
spool_create(const Scope *scope, int first)
{
	RowSpool spool = {first, CreateTemplateTupleDesc(scope_width(scope) - first),
					  tuplestore_begin_heap(false, false, work_mem)};

	for (int i = 0; i < spool.descriptor->natts; i++)
		TupleDescInitEntry(spool.descriptor, (AttrNumber) (i + 1), NULL,
						   exprType(list_nth(scope->extras, first + i - scope->ncolumns)), -1, 0);
	return spool;
}

static void
spool_row(void *arg, Row *row, int64 copies)
{
	RowSpool *spool = arg;

	tuplestore_putvalues(spool->rows, spool->descriptor, (Datum *) row->values + spool->first,
						 (bool *) row->nulls + spool->first);
}

static Repairer *
make_repairer(const RepairScan *scan, CodedTable *table)
{
	const Source *source = scan->source;
	RepairerOptions options = {{scan->choice, source->options, fixed_columns_of(source->rel)},
							   scan->min_confidence,
							   scan->kinds};
	ListCell *cell;

	foreach(cell, scan->choice.rules)
	{
		const FieldName *absent = rule_encode(table->encoder, lfirst(cell), &(CodedRule){0});

		if (absent != NULL && table->columns.nrows > 0)
			report_unknown_path(source->scope->relid, absent, false);
	}
	if (scan->choice.relevance &&
		budget_used(source->budget) > budget_limit(source->budget) / SHARE_BESIDE_DISCOVERY)
		coded_table_leave_memory(table);
	return repairer_create(source->budget, table, &options);
}

/* If "repairer" is NULL, no row has suggestions. */
static void
visit_rows(const RowSpool *spool, const CodedTable *table, Repairer *repairer, RowVisitor visit,
		   void *arg)
{
	TupleTableSlot *slot = MakeSingleTupleTableSlot(spool->descriptor, &TTSOpsMinimalTuple);
	MemoryContext row_context =
		AllocSetContextCreate(CurrentMemoryContext, "cod3 row", ALLOCSET_DEFAULT_SIZES);
	Code row[MAX_FIELDS];

	progress_phase("judging rows", table->columns.nrows);
	tuplestore_rescan(spool->rows);
	for (RowId number = 0; tuplestore_gettupleslot(spool->rows, true, false, slot); number++)
	{
		MemoryContext caller = MemoryContextSwitchTo(row_context);
		SuggestedRow target = {table->encoder, row,	   slot->tts_values, NIL,
							   repairer,	   number, table->pager};

		CHECK_FOR_INTERRUPTS();
		if (number % WORK_PIECE == 0)
			progress_set(number);
		slot_getallattrs(slot);
		coded_table_get_row(table, number, row);
		if (repairer != NULL)
			target.suggestions = repairer_suggest(repairer, row, number);
		visit(arg, &target, slot->tts_isnull);
		MemoryContextSwitchTo(caller);
		MemoryContextReset(row_context);
	}
	MemoryContextDelete(row_context);
	ExecDropSingleTupleTableSlot(slot);
}

/* The visitors run with the settings for expressions pinned. */
void
run_repair_scan(const RepairScan *scan)
{
	RowSpool spool = spool_create(scan->source->scope, scan->first_kept);
	CodedTable *table = coded_table_read(scan->source, &(RowSink){spool_row, &spool});
	int level = pin_expression_settings();
	Repairer *repairer = make_repairer(scan, table);

	if (scan->preview != NULL)
		visit_rows(&spool, table, NULL, scan->preview, scan->arg);
	visit_rows(&spool, table, repairer, scan->visit, scan->arg);
	tuplestore_end(spool.rows);
	AtEOXact_GUC(true, level);
}
