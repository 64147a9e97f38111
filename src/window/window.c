/*
 * window.c
 *	  Holds a window's rows, and sends them on as they enter and, as negative tuples, leave.
 *
 * The invariant is that the window holds exactly the table's rows from its floor up.  Changes
 * below the floor are ignored.  Raising the floor evicts rows and is always safe, since a floor
 * that turns out too high is lowered again by reading the gap from the table.
 *
 * Rows are kept as they came, not as codes, so that whatever is downstream sees an expiry as an
 * ordinary delete.  They are grouped by key in a tree, and found for a delete by their bytes.
 */
#include "compat.h"

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "common/hashfn.h"
#include "executor/tuptable.h"
#include "lib/ilist.h"
#include "lib/rbtree.h"
#include "nodes/nodeFuncs.h"
#include "utils/datum.h"
#include "utils/memutils.h"
#include "utils/sortsupport.h"
#include "utils/timestamp.h"
#include "utils/typcache.h"

#include "rows/scan.h"
#include "window/window.h"

/* A long batch evicts this often, keeping a quarter more than needed in case of deletes. */
#define ROWS_PER_TRIM 1024

/* The rows that have one key. */
typedef struct Group
{
	Datum key;
	int64 nrows;
	dlist_head rows;
} Group;

/* The tree moves its nodes' contents about, so they only point to the groups. */
typedef struct GroupNode
{
	RBTNode node;
	Group *group;
} GroupNode;

typedef struct Row
{
	dlist_node link;
	Group *group;
	int64 copies; /* negative while a delete waits for its insert */
	MinimalTuple tuple;
} Row;

typedef struct RowSlot
{
	MinimalTuple tuple;
	Row *row;
	uint32 hash;
	char status;
} RowSlot;

#define SH_PREFIX rows
#define SH_ELEMENT_TYPE RowSlot
#define SH_KEY_TYPE MinimalTuple
#define SH_KEY tuple
#define SH_HASH_KEY(table, key) hash_bytes((const unsigned char *) (key), (int) (key)->t_len)
#define SH_EQUAL(table, a, b) ((a)->t_len == (b)->t_len && memcmp(a, b, (a)->t_len) == 0)
#define SH_STORE_HASH
#define SH_GET_HASH(table, slot) ((slot)->hash)
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

struct Window
{
	Budget *budget;
	const Scope *scope;
	const WindowSpec *spec;
	RowSink downstream;
	TypeCacheEntry *key_type; /* of the keys in groups and bounds */
	SortSupportData order;

	Bound floor;
	Bound ceiling; /* during a refill, where the rows already held begin */
	RBTree *groups;
	rows_hash *rows;
	int64 nrows;
	int since_trim;
	bool refilling; /* if so, a batch evicts nothing by itself */

	TupleTableSlot *slot;
	Datum *values;
	MemoryContext scratch;
};

static int
compare(Window *window, Datum a, Datum b)
{
	if (window->spec->options.has_size)
		return (DatumGetInt64(a) > DatumGetInt64(b)) - (DatumGetInt64(a) < DatumGetInt64(b));
	return ApplySortComparator(a, false, b, false, &window->order);
}

static Datum
group_key(const Window *window, Datum key)
{
	return window->spec->options.has_size ? Int64GetDatum(window_time_of(window->spec, key)) : key;
}

/* Compares two keys as rows have them. */
int
window_compare_keys(Window *window, Datum a, Datum b)
{
	return compare(window, group_key(window, a), group_key(window, b));
}

static bool
is_below(Window *window, Datum key, Bound bound)
{
	return bound.kind == AT_KEY ? compare(window, key, bound.key) < 0 : bound.kind == ABOVE_ALL;
}

static int
compare_nodes(const RBTNode *a, const RBTNode *b, void *arg)
{
	return compare(arg, ((const GroupNode *) a)->group->key, ((const GroupNode *) b)->group->key);
}

static void
keep_existing_node(RBTNode *existing, const RBTNode *newdata, void *arg)
{
}

static RBTNode *
allocate_node(void *arg)
{
	return MemoryContextAlloc(((Window *) arg)->budget->context, sizeof(GroupNode));
}

static void
free_node(RBTNode *node, void *arg)
{
	pfree(node);
}

/* The window begins above all keys, so that its first advance fills it.  It is freed with the
 * budget. */
Window *
window_create(Budget *budget, const Scope *scope, RowSink downstream)
{
	MemoryContext caller = MemoryContextSwitchTo(budget->context);
	const WindowSpec *spec = scope->window;
	Window *window = palloc(sizeof(Window));

	*window = (Window){
		.budget = budget,
		.scope = scope,
		.spec = spec,
		.downstream = downstream,
		.key_type =
			lookup_type_cache(spec->options.has_size ? INT8OID : spec->key_type, TYPECACHE_LT_OPR),
		.order = {.ssup_cxt = budget->context, .ssup_collation = exprCollation((Node *) spec->key)},
		.floor = {ABOVE_ALL},
		.ceiling = {ABOVE_ALL},
		.groups = rbt_create(sizeof(GroupNode), compare_nodes, keep_existing_node, allocate_node,
							 free_node, window),
		.rows = rows_create(budget->context, 16, NULL),
		.slot = MakeSingleTupleTableSlot(scope_row_descriptor(scope), &TTSOpsMinimalTuple),
		.values = palloc(scope_width(scope) * sizeof(Datum)),
		.scratch = AllocSetContextCreate(budget->context, "cod3 expiry", ALLOCSET_SMALL_SIZES),
	};
	PrepareSortSupportFromOrderingOp(window->key_type->lt_opr, &window->order);
	MemoryContextSwitchTo(caller);
	return window;
}

static Datum
keep_key(const Window *window, Datum key)
{
	MemoryContext caller = MemoryContextSwitchTo(window->budget->context);

	key = datumCopy(key, window->key_type->typbyval, window->key_type->typlen);
	MemoryContextSwitchTo(caller);
	return key;
}

static void
free_key(const Window *window, Datum key)
{
	if (!window->key_type->typbyval)
		pfree(DatumGetPointer(key));
}

static void
set_bound(const Window *window, Bound *bound, Bound value)
{
	if (value.kind == AT_KEY)
		value.key = keep_key(window, value.key);
	if (bound->kind == AT_KEY)
		free_key(window, bound->key);
	*bound = value;
}

static Group *
group_for(Window *window, Datum key)
{
	GroupNode probe = {.group = &(Group){key}};
	bool is_new;
	GroupNode *node = (GroupNode *) rbt_insert(window->groups, &probe.node, &is_new);

	if (is_new)
	{
		node->group = MemoryContextAllocZero(window->budget->context, sizeof(Group));
		node->group->key = keep_key(window, key);
		dlist_init(&node->group->rows);
	}
	return node->group;
}

/* Frees a row, and its group if that was its last. */
static void
forget_row(Window *window, Row *row)
{
	Group *group = row->group;

	window->nrows -= row->copies;
	group->nrows -= row->copies;
	dlist_delete(&row->link);
	rows_delete(window->rows, row->tuple);
	pfree(row->tuple);
	pfree(row);
	if (!dlist_is_empty(&group->rows))
		return;
	rbt_delete(window->groups, rbt_find(window->groups, &(&(GroupNode){.group = group})->node));
	free_key(window, group->key);
	pfree(group);
}

/* The values are detoasted, so the same row always makes the same bytes. */
static void
store_row(Window *window, const bool *nulls, Datum key, int64 copies)
{
	MemoryContext caller = MemoryContextSwitchTo(window->budget->context);
	MinimalTuple tuple =
		form_minimal_tuple(window->slot->tts_tupleDescriptor, window->values, (bool *) nulls);
	bool found;
	RowSlot *slot = rows_insert(window->rows, tuple, &found);
	Row *row = found ? slot->row : palloc(sizeof(Row));

	MemoryContextSwitchTo(caller);
	if (found)
		pfree(tuple);
	else
	{
		*row = (Row){.group = group_for(window, key), .tuple = tuple};
		dlist_push_tail(&row->group->rows, &row->link);
		slot->row = row;
		budget_check(window->budget, 0);
	}
	row->copies += copies;
	row->group->nrows += copies;
	window->nrows += copies;
	if (row->copies == 0)
		forget_row(window, row);
}

static Group *
lowest_group(const Window *window)
{
	GroupNode *node = (GroupNode *) rbt_leftmost(window->groups);

	return node != NULL ? node->group : NULL;
}

static void
evict_group(Window *window, Group *group)
{
	MemoryContext caller = MemoryContextSwitchTo(window->scratch);

	for (bool last = false; !last;)
	{
		Row *row = dlist_head_element(Row, link, &group->rows);

		last = !dlist_has_next(&group->rows, &row->link);
		slot_getallattrs(ExecStoreMinimalTuple(row->tuple, window->slot, false));
		window->downstream.accept(window->downstream.arg, window->slot->tts_values,
								  window->slot->tts_isnull, -row->copies);
		forget_row(window, row);
		MemoryContextReset(window->scratch);
		budget_poll(window->budget);
	}
	MemoryContextSwitchTo(caller);
}

/* Evicts whole groups while at least "keep" rows stay. */
static void
trim_to_count(Window *window, int64 keep)
{
	Group *lowest;
	bool evicted = false;

	while ((lowest = lowest_group(window)) != NULL && window->nrows - lowest->nrows >= keep)
	{
		evict_group(window, lowest);
		evicted = true;
	}
	if (evicted && lowest != NULL)
		set_bound(window, &window->floor, (Bound){AT_KEY, lowest->key});
}

static void
trim_to_time(Window *window, int64 floor)
{
	Group *lowest;

	if (is_below(window, Int64GetDatum(floor), window->floor))
		return;
	window->floor = time_bound(floor);
	while ((lowest = lowest_group(window)) != NULL && DatumGetInt64(lowest->key) < floor)
		evict_group(window, lowest);
}

/*
 * Where the window ends, if it is by time.  False if no row held can be the latest.  The tree is
 * descended by hand, since rbt_find_less is newer than PostgreSQL 15; its leaves point to
 * themselves.
 */
static bool
find_end(const Window *window, TimestampTz now, int64 horizon, int64 *end)
{
	const RBTNode *node = rbt_leftmost(window->groups);
	bool found = !window->spec->options.latest;

	*end = now;
	if (found || node == NULL)
		return found;
	while (node->parent != NULL)
		node = node->parent;
	while (node->left != node)
	{
		int64 time = DatumGetInt64(((const GroupNode *) node)->group->key);

		if (time <= horizon)
			*end = time;
		found |= time <= horizon;
		node = time <= horizon ? node->right : node->left;
	}
	return found;
}

static void
trim_during_batch(Window *window)
{
	const WindowOptions *options = &window->spec->options;
	TimestampTz now = GetCurrentTimestamp();
	int64 end;

	window->since_trim = 0;
	if (!options->has_size)
		trim_to_count(window, options->rows + Min(options->rows / 4, PG_INT64_MAX - options->rows));
	else if (options->latest && find_end(window, now, window_horizon(now), &end))
		trim_to_time(window, window_time_floor(window->spec, end));
}

static void
accept_row(void *arg, const Datum *values, const bool *nulls, int64 copies)
{
	Window *window = arg;
	TupleDesc descriptor = window->slot->tts_tupleDescriptor;
	int position = window->spec->position;
	Datum key;

	if (nulls[position])
		return;
	key = group_key(window, values[position]);
	if (is_below(window, key, window->floor) || !is_below(window, key, window->ceiling))
		return;

	for (int i = 0; i < descriptor->natts; i++)
		window->values[i] = nulls[i] || TupleDescAttr(descriptor, i)->attlen != -1
								? values[i]
								: PointerGetDatum(PG_DETOAST_DATUM_PACKED(values[i]));
	window->downstream.accept(window->downstream.arg, window->values, nulls, copies);
	store_row(window, nulls, group_key(window, window->values[position]), copies);
	if (++window->since_trim >= ROWS_PER_TRIM && !window->refilling)
		trim_during_batch(window);
}

RowSink
window_sink(Window *window)
{
	return (RowSink){accept_row, window};
}

/* Evicts what is not in the window now, and returns the floor that it should have. */
static Bound
trim_and_find_floor(Window *window, TimestampTz now, bool *lower)
{
	const WindowOptions *options = &window->spec->options;
	int64 floor;
	int64 end;

	if (!options->has_size)
	{
		trim_to_count(window, options->rows);
		*lower = window->nrows < options->rows && window->floor.kind != BELOW_ALL;
	}
	else if (find_end(window, now, window_horizon(now), &end))
	{
		floor = window_time_floor(window->spec, end);
		trim_to_time(window, floor);
		*lower = is_below(window, Int64GetDatum(floor), window->floor);
		return time_bound(floor);
	}
	else
		*lower = is_below(window, Int64GetDatum(LOWEST_TIME), window->floor);
	return *lower ? range_find_floor(window->scope, window->floor, Max(window->nrows, 0), now)
				  : window->floor;
}

/*
 * Ends a batch of changes: evicts the rows that have left the window, and reads those that have
 * come back into it.  The table must be as the changes so far have left it.
 */
void
window_advance(Window *window, TimestampTz now, WindowRefill refill, void *arg)
{
	for (;;)
	{
		bool lower;
		Bound floor = trim_and_find_floor(window, now, &lower);

		if (!lower)
			break;
		set_bound(window, &window->ceiling, window->floor);
		set_bound(window, &window->floor, floor);
		window->refilling = true;
		refill(arg, range_condition(window->spec, window->floor, window->ceiling));
		window->refilling = false;
		set_bound(window, &window->ceiling, (Bound){ABOVE_ALL});
	}
	window->since_trim = 0;
}

/* For a caller who will feed it all the rows there are, in the order of their keys. */
void
window_start_empty(Window *window)
{
	window->floor = window->spec->options.has_size ? time_bound(LOWEST_TIME) : (Bound){BELOW_ALL};
	window->refilling = true;
}

/* Evicts what such a caller's last row has pushed out.  The clock plays no part. */
void
window_expire(Window *window)
{
	int64 end;

	if (!window->spec->options.has_size)
		trim_to_count(window, window->spec->options.rows);
	else if (find_end(window, 0, DT_NOEND - 1, &end))
		trim_to_time(window, window_time_floor(window->spec, end));
}

/* Holds for the table's rows that are in the window. */
Expr *
window_condition(const Window *window)
{
	return range_condition(window->spec, window->floor, (Bound){ABOVE_ALL});
}
