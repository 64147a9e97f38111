/*
 * query.c
 *	  Runs the queries that a design is checked with.
 */
#include "compat.h"

#include "access/htup_details.h"
#include "catalog/namespace.h"
#include "executor/spi.h"
#include "utils/guc.h"
#include "utils/memutils.h"

#include "design/query.h"
#include "support/pinned_settings.h"

/*
 * Queries run as the current user, under the source's snapshot.  They follow the rule of
 * safe_sql.c, and so need pg_catalog first on the search path.  The rest of the path stays for the
 * functions that a view may call.  The caller passes the result to AtEOXact_GUC.
 */
static int
put_catalog_first(void)
{
	int level = NewGUCNestLevel();

	if (namespace_search_path[strspn(namespace_search_path, " \t\r\n")] != '\0')
		set_nested_option("search_path", psprintf("pg_catalog, %s", namespace_search_path));
	return level;
}

/* Runs a query of one bigint.  "copy" is NULL, or rows that the query may name. */
int64
query_count(const char *sql, EphemeralNamedRelation copy)
{
	int level = put_catalog_first();
	int64 count;
	bool is_null;

	SPI_connect();
	if (copy != NULL)
		SPI_register_relation(copy);
	if (SPI_execute(sql, true, 0) != SPI_OK_SELECT || SPI_processed != 1)
		elog(ERROR, "could not execute \"%s\"", sql);
	count = DatumGetInt64(SPI_getbinval(SPI_tuptable->vals[0], SPI_tuptable->tupdesc, 1, &is_null));
	SPI_finish();
	AtEOXact_GUC(true, level);
	return count;
}

/* Feeds the sink the rows of a query, in a memory context that is reset after each. */
void
query_scan(const char *select, RowSink sink)
{
	int level = put_catalog_first();
	MemoryContext row_context;
	Portal cursor;

	SPI_connect();
	row_context = AllocSetContextCreate(CurrentMemoryContext, "cod3 row", ALLOCSET_DEFAULT_SIZES);
	cursor =
		SPI_cursor_open_with_args(NULL, select, 0, NULL, NULL, NULL, true, CURSOR_OPT_NO_SCROLL);
	for (SPI_cursor_fetch(cursor, true, 1); SPI_processed > 0; SPI_cursor_fetch(cursor, true, 1))
	{
		MemoryContext caller = MemoryContextSwitchTo(row_context);
		SPITupleTable *fetched = SPI_tuptable;
		Datum *values = palloc(fetched->tupdesc->natts * sizeof(Datum));
		bool *nulls = palloc(fetched->tupdesc->natts * sizeof(bool));

		heap_deform_tuple(fetched->vals[0], fetched->tupdesc, values, nulls);
		sink_accept(sink, &(Row){values, nulls}, 1);
		MemoryContextReset(MemoryContextSwitchTo(caller));
		SPI_freetuptable(fetched);
	}
	SPI_cursor_close(cursor);
	SPI_finish();
	AtEOXact_GUC(true, level);
}

bool
query_has_rows(const char *select)
{
	return query_count(psprintf("SELECT count(*) FROM (%s LIMIT 1) AS found", select), NULL) > 0;
}
