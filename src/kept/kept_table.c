/*
 * kept_table.c
 *	  Keeps the schema and the identifiers of a table as its rows come and go.
 *
 * The code that judges is that of a call.  It is given table_counts.c in place of a scan, and does
 * not know the difference.  Changes are only counted as they come.  To catch up is to:
 *
 * 1. Settle the counts, or learn them from the table if there are none or its maps have changed.
 * 2. Judge.  Whatever the judgement asks for that is not being counted yet is empty, and is noted.
 * 3. If anything was noted, here or in judging the references, read the table for it and go to 2.
 *
 * Each turn of that loop adds something to count, and takes nothing away, so it ends.  In steady
 * state nothing is noted, and the table is not read.
 */
#include "compat.h"

#include "access/relation.h"

#include "kept/kept_collection.h"
#include "kept/kept_field.h"
#include "kept/kept_identifiers.h"
#include "kept/kept_table.h"
#include "kept/table_signature.h"
#include "reports/identifier_report.h"
#include "reports/schema_report.h"

struct KeptTable
{
	Budget *budget;
	Source source;		 /* never scanned, and with a relation only while it is judged */
	TableCounts *counts; /* NULL until it first does */
	bool has_changed;	 /* since then */

	/* While the table is being read. */
	const TableReader *reader;
	RowSink receiver;

	uint64 version;
	uint64 signature;
	uint64 labels;
	Budget *report_budget;
	List *schema;
	List *identifiers;
	Collection *collection;
};

/* Versions are never reused in a process, so the greatest of some tables' changes when any does. */
static uint64 last_version = NEVER_JUDGED;

/* The scope must have all of the table's columns and rows.  It is freed with the budget. */
KeptTable *
kept_table_create(Budget *budget, Scope *scope)
{
	KeptTable *table = budget_resize(budget, NULL, sizeof(KeptTable));

	*table = (KeptTable){budget, {.scope = scope, .budget = budget}};
	return table;
}

static void
accept_row(void *arg, Row *row, int64 copies)
{
	KeptTable *table = arg;

	if (table->receiver.accept != NULL)
		sink_accept(table->receiver, row, copies);
	else
	{
		table_counts_accept(table->counts, row, copies);
		table->has_changed = true;
	}
}

/* Takes the changes after the table has first caught up, and the rows that its reader reads. */
RowSink
kept_table_sink(KeptTable *table)
{
	return (RowSink){accept_row, table};
}

static void
scan_table(void *arg, RowSink sink)
{
	KeptTable *table = arg;

	table->receiver = sink;
	table->reader->read(table->reader->arg, NULL);
	table->receiver = (RowSink){0};
}

static void
update_counts(KeptTable *table)
{
	uint64 labels = label_signature(table->source.rel);

	if (table->counts != NULL && labels == table->labels &&
		(!table->has_changed || table_counts_settle(table->counts)))
		return;
	if (table->counts != NULL)
		budget_release(table->counts->budget);
	table->counts =
		table_counts_learn(table->budget, &table->source, (ShapeScanner){scan_table, table});
	table->labels = labels;
}

static ValueFacts
kept_facts(const Shape *shape, const Field *field, const FieldFormat *format)
{
	return kept_field_of(field)->facts;
}

/* Returns the Identifiers, which are right unless something that was asked for is empty. */
static List *
ask_for_counts(TableCounts *counts, const Shape *view)
{
	/* The sample's rows come first, since they mostly serve the identifiers too. */
	kept_collection_rows(counts);
	return kept_identifiers(view);
}

static void
judge(KeptTable *table)
{
	Budget *scratch = budget_within(table->budget);
	MemoryContext caller = MemoryContextSwitchTo(scratch->context);
	Shape view = table_counts_view(table->counts, scratch, VIEW_WHOLE_ARRAYS);
	List *identifiers;

	do
		identifiers = ask_for_counts(table->counts, &view);
	while (table_counts_fill(table->counts));

	if (table->report_budget != NULL)
		budget_release(table->report_budget);
	table->report_budget = budget_within(table->budget);
	table->collection = kept_collection_describe(table->counts, table->report_budget);
	table_counts_end_judgement(table->counts);
	MemoryContextSwitchTo(table->report_budget->context);
	table->identifiers = report_cells(&identifier_report, identifiers, NULL);
	table->schema = report_cells(&schema_report, view.fields,
								 &(SchemaRequest){DEFAULT_MIN_SUPPORT, kept_facts, &view});
	MemoryContextSwitchTo(caller);
	budget_release(scratch);
	budget_poll(table->budget);
	table->version = ++last_version;
}

/*
 * The table must be locked, and the reader must see the rows as the changes so far have left them.
 * After an error, only the budget can be released.
 */
void
kept_table_catch_up(KeptTable *table, const TableReader *reader)
{
	Relation rel = relation_open(table->source.scope->relid, NoLock);
	uint64 signature = table_signature(rel);

	table->source.rel = rel;
	table->reader = reader;
	if (table->counts == NULL || table->has_changed || signature != table->signature)
	{
		update_counts(table);
		judge(table);
	}
	else
		table_counts_fill(table->counts);
	table->signature = signature;
	table->has_changed = false;
	table->source.rel = NULL;
	relation_close(rel, NoLock);
}

uint64
kept_table_version(const KeptTable *table)
{
	return table->version;
}

uint64
kept_table_signature(const KeptTable *table)
{
	return table->signature;
}

/* The cells of cod3_schema. */
List *
kept_table_schema(const KeptTable *table)
{
	return table->schema;
}

List *
kept_table_identifiers(const KeptTable *table)
{
	return table->identifiers;
}

Collection *
kept_table_collection(const KeptTable *table)
{
	Assert(!table->has_changed);
	return table->collection;
}
