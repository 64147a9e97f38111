/*
 * sample.c
 *	  Draws a seeded random sample of a scope's rows.
 *
 * Every set of that many rows is as likely as any other, so rows that share a page are no likelier
 * to be drawn together.  A reservoir chooses among the rows that a scan offers it.  Of a large
 * table the scan offers only a share, each row by the same independent chance (sample_method.c).
 * If that gives too few, as under a filter, it starts again with a larger share.
 */
#include "compat.h"

#include <math.h>

#include "access/relation.h"
#include "catalog/pg_am.h"
#include "catalog/pg_inherits.h"
#include "common/pg_prng.h"
#include "optimizer/plancat.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "rows/row_spool.h"
#include "rows/sample.h"
#include "support/storage.h"

#define SAMPLE_SEED 3

/* A smaller table is read in a moment, and then its rows are counted exactly. */
#define MIN_FRAME_SIZE 250000

/* A larger share saves little over all rows. */
#define MAX_SHARE 0.2

/* A share allows for an estimate that is this much too high. */
#define ESTIMATE_MARGIN 1.1

typedef struct Reservoir
{
	Budget *budget;
	int64 size;
	int64 noffered;
	pg_prng_state random;
	int64 *places; /* for each row of the sample, its number in the spool */
	Size places_capacity;

	/* All rows that were ever in the sample, in the order of the table. */
	RowSpool *spool;
	int64 nspooled;
	bool *evicted;
	Size evicted_capacity;

	RowSink sink;
	int64 nfed;
} Reservoir;

/*
 * Estimates the rows of a relation whose pages can be sampled, and returns 0 for any other.  That
 * leaves out tables with children by inheritance, which an extension may keep in a form of its own,
 * and those of Citus, whose local pages are stale and whose nodes may lack cod3.
 */
double
sample_frame_size(Oid relid)
{
	double total = 0;
	ListCell *cell;

	if ((get_rel_relkind(relid) != RELKIND_PARTITIONED_TABLE && has_subclass(relid)) ||
		relation_is_distributed(relid))
		return 0;
	foreach(cell, find_all_inheritors(relid, AccessShareLock, NULL))
	{
		Relation rel = relation_open(lfirst_oid(cell), NoLock);
		bool is_parent = rel->rd_rel->relkind == RELKIND_PARTITIONED_TABLE;
		bool is_heap = !is_parent && rel->rd_rel->relam == HEAP_TABLE_AM_OID;
		BlockNumber pages;
		double rows = 0;
		double all_visible;

		if (is_heap)
			estimate_rel_size(rel, NULL, &pages, &rows, &all_visible);
		relation_close(rel, NoLock);
		if (!is_heap && !is_parent)
			return 0;
		total += rows;
	}
	return total;
}

static void
offer_row(void *arg, Row *row, int64 copies)
{
	Reservoir *reservoir = arg;
	int64 at = reservoir->noffered++;

	if (at < reservoir->size)
		reservoir->places = budget_reserve(reservoir->budget, reservoir->places,
										   &reservoir->places_capacity, at + 1, sizeof(int64));
	else if ((at = (int64) pg_prng_uint64_range(&reservoir->random, 0, at)) < reservoir->size)
		reservoir->evicted[reservoir->places[at]] = true;
	else
		return;
	reservoir->evicted =
		budget_reserve(reservoir->budget, reservoir->evicted, &reservoir->evicted_capacity,
					   reservoir->nspooled + 1, sizeof(bool));
	reservoir->evicted[reservoir->nspooled] = false;
	reservoir->places[at] = reservoir->nspooled++;
	row_spool_add(reservoir->spool, row);
}

static void
feed_unless_evicted(void *arg, Row *row, int64 copies)
{
	Reservoir *reservoir = arg;

	if (!reservoir->evicted[reservoir->nfed++])
		sink_accept(reservoir->sink, row, copies);
}

static void
fill_reservoir(Reservoir *reservoir, const Scope *scope, const ScanRequest *request, int64 size)
{
	*reservoir = (Reservoir){budget_within(request->budget), size};
	reservoir->spool = row_spool_create(reservoir->budget, scope);
	pg_prng_seed(&reservoir->random, SAMPLE_SEED);
	scan_rows(scope, request, (RowSink){offer_row, reservoir});
}

static void
release_reservoir(Reservoir *reservoir)
{
	row_spool_close(reservoir->spool);
	budget_release(reservoir->budget);
}

/* The share of so many rows that is all but sure to hold the sample, or EVERY_ROW. */
static double
share_for(int64 size, double nrows)
{
	double wanted = ESTIMATE_MARGIN * (double) size + 4 * sqrt((double) size) + 8;

	return wanted <= MAX_SHARE * nrows ? wanted / nrows : EVERY_ROW;
}

static void
announce(const Scope *scope, int64 size, int64 noffered, double share)
{
	const char *name = get_rel_name(scope->relid);

	ereport(NOTICE,
			share == EVERY_ROW
				? errmsg("using a random sample of %lld of the %lld rows of \"%s\"",
						 (long long) size, (long long) noffered, name)
				: errmsg("using a random sample of %lld of about %.0f rows of \"%s\"",
						 (long long) size, (double) noffered / share, name),
			size < noffered || share != EVERY_ROW
				? errdetail("What holds in a sample need not hold in all rows.")
				: 0);
}

/*
 * Like scan_rows, for at most "size" of the rows, in the order of the table.  Under one snapshot
 * the same "frame_size" gives the same sample, even if the table has grown meanwhile.
 */
int64
sample_scan(const Scope *scope, const ScanRequest *request, int64 size, double frame_size,
			RowSink sink)
{
	ScanRequest offer = *request;
	Reservoir reservoir;

	offer.share = frame_size >= MIN_FRAME_SIZE ? share_for(size, frame_size) : EVERY_ROW;
	fill_reservoir(&reservoir, scope, &offer, size);
	while (reservoir.noffered < size && offer.share != EVERY_ROW)
	{
		offer.share = share_for(size, (double) reservoir.noffered / offer.share);
		release_reservoir(&reservoir);
		fill_reservoir(&reservoir, scope, &offer, size);
	}
	size = Min(size, reservoir.noffered);
	announce(scope, size, reservoir.noffered, offer.share);
	reservoir.places = budget_resize(reservoir.budget, reservoir.places, 0);
	reservoir.sink = sink;
	row_spool_feed(reservoir.spool, (RowSink){feed_unless_evicted, &reservoir});
	release_reservoir(&reservoir);
	return size;
}
