/*
 * path_search.c
 *	  Tells whether any row of a relation has a path, so that a mistyped one can be reported.
 *
 * A path that only a filter's rows lack is no mistake, so the scope's filter plays no part.  The
 * search ends soon after the first row that has the path.
 */
#include "compat.h"

#include "utils/lsyscache.h"

#include "rows/elements.h"
#include "rows/path_search.h"
#include "rows/scan.h"

#define ROWS_PER_STEP 16

typedef struct PathSearch
{
	ScopeColumn column;
	const List *steps;
	bool (*is_wanted)(const JsonbValue *value);
	int64 nrows;
	bool found;
	bool read_all;
} PathSearch;

static void
accept_element(void *arg, Row *row, int64 copies)
{
	PathSearch *search = arg;
	JsonbValue value;

	search->found |=
		row_find(row, &search->column, search->steps, &value) && search->is_wanted(&value);
}

static void
accept_row(void *arg, Row *row, int64 copies)
{
	PathSearch *search = arg;

	search->nrows++;
	if (!search->found)
		row_open_arrays(row, &search->column, search->steps, (RowSink){accept_element, search}, 1);
}

/* Returns true if there are rows, and none of those that were read has what is wanted. */
static bool
search_in_vain(PathSearch *search, Oid relid, Budget *budget, int64 max_rows)
{
	Scope scope = {.relid = relid, .ncolumns = 1, .columns = &search->column};
	RowScan *scan;

	search->column.position = 0;
	scan = scan_open(&scope, &(ScanRequest){budget}, (RowSink){accept_row, search});
	while (!search->found && !search->read_all && search->nrows < max_rows)
		search->read_all = !scan_more(scan, ROWS_PER_STEP);
	scan_close(scan);
	return !search->found && search->nrows > 0;
}

/* For one of a scope's fields.  It is false for a column, and if the relation is empty. */
bool
no_row_has_value(const Scope *scope, Budget *budget, const FieldName *name)
{
	PathSearch search = {*scope_find_field(scope, name), name->steps, is_json_leaf};

	return search.column.is_document &&
		   search_in_vain(&search, scope->relid, budget, ALL_TABLE_ROWS);
}

/*
 * Raises an error if the relation has rows, and none has the array that the scope opens.  If it has
 * more than "max_rows" and those lack the array, this only warns.
 */
void
require_some_array(const Scope *scope, Budget *budget, int64 max_rows)
{
	FieldName array = {scope->each->column, list_delete_last(list_copy(scope->each->steps))};
	PathSearch search = {*scope_each_column(scope), array.steps, is_json_array};

	if (search_in_vain(&search, scope->relid, budget, max_rows))
		ereport(search.read_all ? ERROR : WARNING, errcode(ERRCODE_UNDEFINED_COLUMN),
				search.read_all
					? errmsg("no row of relation \"%s\" has an array in %s",
							 get_rel_name(scope->relid), field_name_format(&array))
					: errmsg("none of the first %lld rows of relation \"%s\" has an array in %s",
							 (long long) search.nrows, get_rel_name(scope->relid),
							 field_name_format(&array)),
				errhint("cod3_schema() lists the paths of a column, with [*] after each array."));
}
