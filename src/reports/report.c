/*
 * report.c
 *	  The results of cod3_schema, cod3_identifiers and cod3_references, for a caller or for the
 *store.
 */
#include "compat.h"

#include "catalog/pg_type.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/json.h"
#include "utils/memutils.h"

#include "fields/json_text.h"
#include "reports/report.h"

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
