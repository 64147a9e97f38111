/*
 * report.c
 *	  The results of cod3_schema, cod3_identifiers and cod3_references, to return or to store.
 */
#include "compat.h"

#include "catalog/pg_type.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/json.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "fields/json_text.h"
#include "reports/report.h"
#include "support/pinned_settings.h"

StringInfo
object_begin(void)
{
	StringInfo object = makeStringInfo();

	appendStringInfoChar(object, '{');
	return object;
}

void
object_add_count(StringInfo object, const char *key, int64 count)
{
	append_json_key(object, key);
	appendStringInfo(object, "%lld", (long long) count);
}

void
object_add_share(StringInfo object, const char *key, double share)
{
	append_json_key(object, key);
	appendStringInfo(object, "%.4g", share);
}

void
object_add_string(StringInfo object, const char *key, const char *string)
{
	append_json_key(object, key);
	escape_json(object, string);
}

void
results_put_object(Results *results, StringInfo object)
{
	appendStringInfoChar(object, '}');
	results_put_json(results, object->data);
}

void
results_put_field_names(Results *results, Field *const *fields, int count)
{
	Datum names[INDEX_MAX_KEYS];

	for (int i = 0; i < count; i++)
		names[i] = CStringGetTextDatum(fields[i]->base.name);
	results_put(results,
				PointerGetDatum(construct_array(names, count, TEXTOID, -1, false, TYPALIGN_INT)));
}

/* Puts a row for each item, and frees what that took. */
void
results_put_report(Results *results, const Report *report, const List *items, const void *arg)
{
	MemoryContext row_context =
		AllocSetContextCreate(CurrentMemoryContext, "cod3 result", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(row_context);
	ListCell *cell;

	foreach(cell, items)
	{
		report->put_row(results, lfirst(cell), arg);
		MemoryContextReset(row_context);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(row_context);
}

typedef struct CellWriter
{
	Results results;
	FmgrInfo *outputs; /* by column */
	MemoryContext context;
	List *cells;
} CellWriter;

static void
write_cells(Results *results)
{
	CellWriter *writer = (CellWriter *) results;

	for (int column = 0; column < results->width; column++)
	{
		char *text = results->nulls[column]
						 ? NULL
						 : OutputFunctionCall(&writer->outputs[column], results->values[column]);
		MemoryContext caller = MemoryContextSwitchTo(writer->context);

		writer->cells = lappend(writer->cells, text != NULL ? pstrdup(text) : NULL);
		MemoryContextSwitchTo(caller);
	}
}

/* The cells are the same whatever the session's settings, and lie in the current memory context. */
List *
report_cells(const Report *report, const List *items, const void *arg)
{
	CellWriter writer = {.outputs = palloc(report->width * sizeof(FmgrInfo)),
						 .context = CurrentMemoryContext};
	int level = pin_filter_settings();

	for (int column = 0; column < report->width; column++)
	{
		Oid function;

		getTypeOutputInfo(report->types[column], &function, &(bool){false});
		fmgr_info(function, &writer.outputs[column]);
	}
	results_init(&writer.results, report->width, write_cells);
	results_put_report(&writer.results, report, items, arg);
	MemoryContextDelete(writer.results.row_context);
	AtEOXact_GUC(true, level);
	return writer.cells;
}

void
results_put_cells(Results *results, const Report *report, const List *cells)
{
	FmgrInfo *inputs = palloc(report->width * sizeof(FmgrInfo));
	Oid *parameters = palloc(report->width * sizeof(Oid));
	MemoryContext caller;
	ListCell *cell;

	if (list_length(cells) % report->width != 0)
		ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED), errmsg("stored report is cut short"),
				errhint("Have its monitor built again by calling cod3_alter()."));
	for (int column = 0; column < report->width; column++)
	{
		Oid function;

		getTypeInputInfo(report->types[column], &function, &parameters[column]);
		fmgr_info(function, &inputs[column]);
	}
	caller = MemoryContextSwitchTo(results->row_context);
	foreach(cell, cells)
	{
		int column = results->column;

		results_put_nullable(
			results, InputFunctionCall(&inputs[column], lfirst(cell), parameters[column], -1),
			lfirst(cell) == NULL);
	}
	MemoryContextSwitchTo(caller);
}
