/*
 * sample_method.c
 *	  A method for TABLESAMPLE that reads only the pages of the rows that it picks.
 *
 * BERNOULLI reads every page, and SYSTEM takes whole pages, whose rows are often alike.  This picks
 * each row by an independent chance, as the first does.  It numbers all places that a row could
 * have, as many on each page as any can hold, and jumps from one pick to the next.  Many picks find
 * no row, which is the price of not knowing how full a page is.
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
#include "utils/fmgroids.h"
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

	share = share > 0 && share < 1 ? share : 0;
	*pages = (BlockNumber) (rel->pages * (1 - pow(1 - share, PLACES_PER_PAGE)));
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
	pick_from(picker, 0);

	/* It is cheaper to test the visibility of the few picks than of a whole page. */
	node->use_pagemode = false;
}

static BlockNumber
next_page(SampleScanState *node, BlockNumber npages)
{
	Picker *picker = node->tsm_state;
	BlockNumber page = (BlockNumber) (picker->next / PLACES_PER_PAGE);

	picker->page_begins = (uint64) page * PLACES_PER_PAGE;
	return page < npages ? page : InvalidBlockNumber;
}

static OffsetNumber
next_row(SampleScanState *node, BlockNumber page, OffsetNumber last)
{
	Picker *picker = node->tsm_state;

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

	method->parameterTypes = list_make1_oid(FLOAT8OID);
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

/* "TABLESAMPLE cod3.scattered_rows (share) REPEATABLE (0)". */
TableSampleClause *
sample_method_clause(double share)
{
	TableSampleClause *clause = makeNode(TableSampleClause);

	clause->tsmhandler = extension_private_function("scattered_rows", &(Oid){INTERNALOID}, 1);
	clause->args = list_make1(make_float(share));
	clause->repeatable = make_float(0);
	return clause;
}

/* "TABLESAMPLE SYSTEM (100 * share) REPEATABLE (0)". */
TableSampleClause *
page_sample_clause(double share)
{
	TableSampleClause *clause = makeNode(TableSampleClause);

	clause->tsmhandler = F_SYSTEM;
	clause->args = list_make1(makeConst(FLOAT4OID, -1, InvalidOid, sizeof(float4),
										Float4GetDatum((float4) (100 * share)), false, true));
	clause->repeatable = make_float(0);
	return clause;
}
