/*
 * range.c
 *	  Asks the table where a window begins, and words ranges of keys as conditions for a scan.
 *
 * Every query here is one that an index on the key can answer without reading the rest.
 */
#include "compat.h"

#include "access/stratnum.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "rows/scan.h"
#include "window/range.h"

/* "key operator bound", where a date is bounded by a timestamp. */
static Expr *
compare_key(const WindowSpec *spec, StrategyNumber strategy, Datum bound)
{
	TypeCacheEntry *key = lookup_type_cache(spec->key_type, TYPECACHE_BTREE_OPFAMILY);
	bool mixed = spec->options.has_size && spec->key_type == DATEOID;
	TypeCacheEntry *type = mixed ? lookup_type_cache(TIMESTAMPOID, 0) : key;
	Oid opno = get_opfamily_member(key->btree_opf, key->btree_opintype,
								   mixed ? TIMESTAMPOID : key->btree_opintype, (int16) strategy);

	return make_opclause(opno, BOOLOID, false, spec->key,
						 (Expr *) makeConst(type->type_id, -1, type->typcollation, type->typlen,
											bound, false, type->typbyval),
						 InvalidOid, exprCollation((Node *) spec->key));
}

/* Holds for the keys from "floor" up to, but not including, "ceiling". */
Expr *
range_condition(const WindowSpec *spec, Bound floor, Bound ceiling)
{
	NullTest *present = makeNode(NullTest);
	Node *condition = (Node *) present;

	present->arg = spec->key;
	present->nulltesttype = IS_NOT_NULL;
	if (floor.kind == AT_KEY)
		condition = (Node *) compare_key(spec, BTGreaterEqualStrategyNumber, floor.key);
	if (ceiling.kind == AT_KEY)
		condition =
			make_and_qual(condition, (Node *) compare_key(spec, BTLessStrategyNumber, ceiling.key));
	return (Expr *) condition;
}

typedef struct FoundKey
{
	MemoryContext context;
	Oid type;
	Bound bound;
} FoundKey;

static void
keep_key(void *arg, Row *row, int64 copies)
{
	FoundKey *found = arg;
	MemoryContext caller = MemoryContextSwitchTo(found->context);
	TypeCacheEntry *type = lookup_type_cache(found->type, 0);
	Datum key =
		type->typlen == -1 ? PointerGetDatum(PG_DETOAST_DATUM(row->values[0])) : row->values[0];

	found->bound = (Bound){AT_KEY, datumCopy(key, type->typbyval, type->typlen)};
	MemoryContextSwitchTo(caller);
}

/* Of the window's rows that meet a condition, the key with so many above it; else BELOW_ALL. */
static Bound
find_key(const Scope *scope, Budget *budget, Expr *condition, int64 above)
{
	const WindowSpec *spec = scope->window;
	Scope keys = scope_of_expressions(scope, list_make1(spec->key));
	FoundKey found = {CurrentMemoryContext, spec->key_type, {BELOW_ALL}};
	ScanOrder order = {.descending = true, .limit = 1, .offset = above};

	scan_rows(&keys, &(ScanRequest){budget, .condition = condition, .order = &order},
			  (RowSink){keep_key, &found});
	return found.bound;
}

/*
 * The floor of a scope's window, given that the rows from "ceiling" up are "rows_held" in number
 * and do not fill it.  For a window that ends at the latest row, they lack such a row.
 */
Bound
range_find_floor(const Scope *scope, Budget *budget, Bound ceiling, int64 rows_held,
				 TimestampTz now)
{
	const WindowSpec *spec = scope->window;
	Bound latest;

	if (!spec->options.has_size)
		return find_key(scope, budget, range_condition(spec, (Bound){BELOW_ALL}, ceiling),
						spec->options.rows - rows_held - 1);
	if (!spec->options.latest)
		return time_bound(window_time_floor(spec, now));

	if (ceiling.kind != AT_KEY || DatumGetInt64(ceiling.key) > window_horizon(now))
		ceiling = time_bound(window_horizon(now) + 1);
	latest = find_key(scope, budget, range_condition(spec, time_bound(LOWEST_TIME), ceiling), 0);
	return time_bound(latest.kind == AT_KEY
						  ? window_time_floor(spec, window_time_of(spec, latest.key))
						  : LOWEST_TIME);
}
