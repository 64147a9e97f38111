/*
 * sample_method.c
 *	  A method for TABLESAMPLE that reads only the pages of the rows that it picks.
 *
 * BERNOULLI reads every page, and SYSTEM takes whole pages, whose rows are often alike.  This picks
 * each row by an independent chance, as the first does.  It numbers all places that a row could
 * have, as many on each page as any can hold, and jumps from one pick to the next.  Many picks find
 * no row, which is the price of not knowing how full a page is.
 *
 * With its second argument true, a page has one place, which stands for all its rows.  SYSTEM would
 * take the same pages of every partition, and often none of small ones.
 *
 * The picks depend only on the seed and the table's name, so pages that are added change none.
 */
#include "compat.h"

#include <math.h>

#include "access/htup_details.h"
#include "access/tsmapi.h"
#include "catalog/pg_type.h"
#include "common/hashfn.h"
#include "common/pg_prng.h"
#include "nodes/makefuncs.h"
#include "optimizer/optimizer.h"
#include "utils/rel.h"

#include "extension.h"
#include "rows/sample_method.h"

SQL_FUNCTION(cod3_scattered_rows);

#define PLACES_PER_PAGE MaxHeapTuplesPerPage

/* No table has a place with this number. */
#define NO_PLACE ((uint64) InvalidBlockNumber * PLACES_PER_PAGE)

typedef struct Picker
{
	pg_prng_state random;
	double log_miss;	/* the logarithm of the chance that a place is not picked */
	uint64 next;		/* the place of the next pick */
	uint64 page_begins; /* the first place of the page being read */
	bool whole_pages;
	OffsetNumber offset; /* with those, of the row that was last taken */
} Picker;

/* The gaps between independent picks have a geometric distribution. */
static void
pick_from(Picker *picker, uint64 first)
{
	double gap = floor(log(1 - pg_prng_double(&picker->random)) / picker->log_miss);

	picker->next = gap < (double) (NO_PLACE - first) ? first + (uint64) gap : NO_PLACE;
}

static void
estimate_size(PlannerInfo *root, RelOptInfo *rel, List *arguments, BlockNumber *pages,
			  double *tuples)
{
	Const *argument = linitial(arguments);
	double share =
		IsA(argument, Const) && !argument->constisnull ? DatumGetFloat8(argument->constvalue) : 0;
	Const *whole = lsecond(arguments);
	int places = IsA(whole, Const) && DatumGetBool(whole->constvalue) ? 1 : PLACES_PER_PAGE;

	share = share > 0 && share < 1 ? share : 0;
	*pages = (BlockNumber) (rel->pages * (1 - pow(1 - share, places)));
	*tuples = clamp_row_est(rel->tuples * share);
}

static void
begin_scan(SampleScanState *node, Datum *arguments, int count, uint32 seed)
{
	double share = DatumGetFloat8(arguments[0]);
	const char *name = RelationGetRelationName(node->ss.ss_currentRelation);
	Picker *picker = node->tsm_state;

	if (!(share > 0 && share < 1))
		ereport(ERROR, errcode(ERRCODE_INVALID_TABLESAMPLE_ARGUMENT),
				errmsg("invalid share of rows: %g", share),
				errhint("Pass a number above 0 and below 1."));

	/* Partitions must not all have their rows picked from the same places. */
	pg_prng_seed(&picker->random,
				 hash_bytes_extended((const unsigned char *) name, (int) strlen(name), seed));
	picker->log_miss = log1p(-share);
	picker->whole_pages = DatumGetBool(arguments[1]);
	pick_from(picker, 0);

	/* It is cheaper to test the visibility of the few picks than of a whole page. */
	node->use_pagemode = picker->whole_pages;
}

static BlockNumber
next_page(SampleScanState *node, BlockNumber npages)
{
	Picker *picker = node->tsm_state;
	uint64 page = picker->whole_pages ? picker->next : picker->next / PLACES_PER_PAGE;

	if (page >= npages)
		return InvalidBlockNumber;
	picker->page_begins = page * PLACES_PER_PAGE;
	picker->offset = InvalidOffsetNumber;
	if (picker->whole_pages)
		pick_from(picker, page + 1);
	return (BlockNumber) page;
}

static OffsetNumber
next_row(SampleScanState *node, BlockNumber page, OffsetNumber last)
{
	Picker *picker = node->tsm_state;

	if (picker->whole_pages)
		return ++picker->offset <= last ? picker->offset : InvalidOffsetNumber;
	while (picker->next - picker->page_begins < PLACES_PER_PAGE)
	{
		OffsetNumber offset = FirstOffsetNumber + (picker->next - picker->page_begins);

		pick_from(picker, picker->next + 1);
		if (offset <= last)
			return offset;
	}
	return InvalidOffsetNumber;
}

static void
initialize_scan(SampleScanState *node, int flags)
{
	node->tsm_state = palloc0(sizeof(Picker));
}

Datum
cod3_scattered_rows(PG_FUNCTION_ARGS)
{
	TsmRoutine *method = makeNode(TsmRoutine);

	method->parameterTypes = list_make2_oid(FLOAT8OID, BOOLOID);
	method->repeatable_across_queries = true;
	method->repeatable_across_scans = true;
	method->SampleScanGetSampleSize = estimate_size;
	method->InitSampleScan = initialize_scan;
	method->BeginSampleScan = begin_scan;
	method->NextSampleBlock = next_page;
	method->NextSampleTuple = next_row;
	PG_RETURN_POINTER(method);
}

static Expr *
make_float(double value)
{
	return (Expr *) makeConst(FLOAT8OID, -1, InvalidOid, sizeof(float8), Float8GetDatum(value),
							  false, FLOAT8PASSBYVAL);
}

/* "TABLESAMPLE cod3.scattered_rows (share, whole_pages) REPEATABLE (0)". */
TableSampleClause *
sample_method_clause(double share, bool whole_pages)
{
	TableSampleClause *clause = makeNode(TableSampleClause);

	clause->tsmhandler = extension_private_function("scattered_rows", &(Oid){INTERNALOID}, 1);
	clause->args = list_make2(make_float(share), makeBoolConst(whole_pages, false));
	clause->repeatable = make_float(0);
	return clause;
}
