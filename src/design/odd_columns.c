/*
 * odd_columns.c
 *	  Keeps advice away from json columns on which the server's own operators fail.
 *
 * One odd value, as odd_json.c has them, would stop the building of an index on any of the column's
 * paths, and statistics on one would stop every ANALYZE.  So all rows count, whatever the filter.
 */
#include "compat.h"

#include "catalog/pg_type.h"

#include "design/odd_columns.h"
#include "fields/field_sql.h"
#include "fields/odd_json.h"
#include "rows/scan.h"

static void
look_at_row(void *arg, Row *row, int64 copies)
{
	bool *is_odd = arg;

	if (!*is_odd && !row->nulls[0])
		*is_odd = json_is_odd(varlena_image(DatumGetPointer(row_detoasted(row, 0))));
}

static bool
has_odd_value(const Source *source, const ScopeColumn *column)
{
	Expr *value = field_index_expression(source->rel, &(FieldName){column->name});
	bool is_odd = false;

	scan_rows(&(Scope){.relid = source->scope->relid, .extras = list_make1(value)},
			  &(ScanRequest){source->budget}, (RowSink){look_at_row, &is_odd});
	return is_odd;
}

/* For a source that has not been scanned. */
void
leave_out_odd_columns(Source *source)
{
	for (int i = 0; i < source->scope->ncolumns; i++)
	{
		ScopeColumn *column = &source->scope->columns[i];

		if (column->type != JSONOID || !has_odd_value(source, column))
			continue;
		column->dropped = lappend(column->dropped, NIL);
		ereport(NOTICE, errmsg("cannot advise on the paths of column \"%s\"", column->name),
				errdetail(
					"It has a value that jsonb cannot hold, on which operators such as ->> fail."),
				errhint("Change its type to jsonb, using cod3_jsonb()."));
	}
}
