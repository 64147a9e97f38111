/*
 * estimate.c
 *	  Guesses a monitor's size from the planner's statistics.
 */
#include "compat.h"

#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/pg_statistic.h"
#include "optimizer/plancat.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "worker/estimate.h"

/* While a monitor builds: a path with its partitions, a code with its copy, a distinct value. */
#define BYTES_PER_ROW 48
#define BYTES_PER_CELL 6
#define BYTES_PER_VALUE 32

TableSize
estimate_size(const Layout *layout)
{
	TableSize total = {0};
	ListCell *cell;

	foreach(cell, layout->members)
	{
		Relation member = table_open(lfirst_oid(cell), NoLock);
		BlockNumber pages = 0;
		double visible;
		double rows = 0;

		if (member->rd_rel->relkind == RELKIND_RELATION)
			estimate_rel_size(member, NULL, &pages, &rows, &visible);
		total.rows += rows;
		total.pages += pages;
		table_close(member, NoLock);
	}
	return total;
}

/* The table's rows, whatever a filter leaves of them, but no more than a window by count. */
double
estimate_rows(const Layout *layout, int64 window_rows)
{
	double total = estimate_size(layout).rows;

	return window_rows > 0 ? Min(total, (double) window_rows) : total;
}

/* 0 if the column has never been analyzed. */
static double
dictionary_bytes(Oid relid, AttrNumber attnum, double rows)
{
	bool inherited = get_rel_relkind(relid) == RELKIND_PARTITIONED_TABLE;
	HeapTuple tuple = SearchSysCache3(STATRELATTINH, ObjectIdGetDatum(relid), Int16GetDatum(attnum),
									  BoolGetDatum(inherited));
	Form_pg_statistic statistics;
	double values;
	double bytes;

	if (!HeapTupleIsValid(tuple))
		return 0;
	statistics = (Form_pg_statistic) GETSTRUCT(tuple);
	values =
		statistics->stadistinct < 0 ? -statistics->stadistinct * rows : statistics->stadistinct;
	bytes = Min(values, rows) *
			(BYTES_PER_VALUE + (statistics->stawidth > 8 ? statistics->stawidth : 0));
	ReleaseSysCache(tuple);
	return bytes;
}

/* The peak bytes of a monitor on so many rows, if they are all different. */
double
estimate_memory(const Scope *scope, double rows)
{
	double bytes = rows * (BYTES_PER_ROW + BYTES_PER_CELL * scope->ncolumns);

	for (int i = 0; i < scope->ncolumns; i++)
		bytes += dictionary_bytes(scope->relid, scope->columns[i].attnum, rows);
	return bytes;
}
