/*
 * row_store.c
 *	  The rows that a window holds, in the order of their keys.
 *
 * Rows are kept as they came, not as codes, so that whatever is downstream sees an expiry as an
 * ordinary delete.  They are grouped by key in a tree, and found for a delete by their bytes.
 */
#include "compat.h"

#include "access/htup_details.h"
#include "common/hashfn.h"
#include "executor/tuptable.h"
#include "lib/ilist.h"
#include "lib/rbtree.h"
#include "utils/datum.h"
#include "utils/memutils.h"

#include "rows/scan.h"
#include "window/row_store.h"

/* Rows move to new memory once they fill under a quarter of the old, if that frees this much. */
#define MIN_FREED_BYTES ((Size) 1 << 20)

/* The budget is asked whenever the rows have grown by this much. */
#define BYTES_PER_CHECK ((Size) 16 << 10)

/* The rows that have one key. */
typedef struct KeyGroup
{
	Datum key;
	int64 nrows;
	dlist_head rows;
} KeyGroup;

/* The tree moves its nodes' contents about, so they only point to the groups. */
typedef struct GroupNode
{
	RBTNode node;
	KeyGroup *group;
} GroupNode;

typedef struct StoredRow
{
	dlist_node link;
	KeyGroup *group;
	int64 copies; /* negative while a delete waits for its insert */
	MinimalTuple tuple;
} StoredRow;

typedef struct RowSlot
{
	MinimalTuple tuple;
	StoredRow *row;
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

struct RowStore
{
	Budget *budget;
	KeyOrder order;
	TupleTableSlot *slot;
	MemoryContext scratch;

	MemoryContext context; /* holds the tree, the table and the rows */
	RBTree *groups;
	rows_hash *rows;
	int64 nrows;
	Size bytes; /* of the Rows and their tuples */
	Size peak_bytes;
};

int
row_store_compare(RowStore *store, Datum a, Datum b)
{
	return key_order_compare(&store->order, a, b);
}

static KeyGroup *
group_of(const RBTNode *node)
{
	return node != NULL ? ((const GroupNode *) node)->group : NULL;
}

static int
compare_nodes(const RBTNode *a, const RBTNode *b, void *arg)
{
	return row_store_compare(arg, ((const GroupNode *) a)->group->key,
							 ((const GroupNode *) b)->group->key);
}

static void
keep_existing_node(RBTNode *existing, const RBTNode *newdata, void *arg)
{
}

static RBTNode *
allocate_node(void *arg)
{
	return MemoryContextAlloc(((RowStore *) arg)->context, sizeof(GroupNode));
}

static void
free_node(RBTNode *node, void *arg)
{
	pfree(node);
}

static void
start_empty(RowStore *store)
{
	MemoryContext caller;

	store->context =
		AllocSetContextCreate(store->budget->context, "cod3 window", ALLOCSET_START_SMALL_SIZES);
	caller = MemoryContextSwitchTo(store->context);
	store->groups = rbt_create(sizeof(GroupNode), compare_nodes, keep_existing_node, allocate_node,
							   free_node, store);
	store->rows = rows_create(store->context, 16, NULL);
	store->nrows = 0;
	store->bytes = store->peak_bytes = 0;
	MemoryContextSwitchTo(caller);
}

/* It is freed with the budget. */
RowStore *
row_store_create(Budget *budget, const Scope *scope)
{
	MemoryContext caller = MemoryContextSwitchTo(budget->context);
	RowStore *store = palloc(sizeof(RowStore));

	*store = (RowStore){
		.budget = budget,
		.slot = MakeSingleTupleTableSlot(scope_row_descriptor(scope), &TTSOpsMinimalTuple),
		.scratch = AllocSetContextCreate(budget->context, "cod3 expiry", ALLOCSET_SMALL_SIZES),
	};
	key_order_init(&store->order, scope->window, budget->context);
	start_empty(store);
	MemoryContextSwitchTo(caller);
	return store;
}

static Datum
copy_key(const RowStore *store, Datum key, MemoryContext context)
{
	MemoryContext caller = MemoryContextSwitchTo(context);

	key = datumCopy(key, store->order.typbyval, store->order.typlen);
	MemoryContextSwitchTo(caller);
	return key;
}

static void
free_key(const RowStore *store, Datum key)
{
	if (!store->order.typbyval)
		pfree(DatumGetPointer(key));
}

/* Assigns to a bound that owns its key. */
void
row_store_set_bound(const RowStore *store, Bound *bound, Bound value)
{
	if (value.kind == AT_KEY)
		value.key = copy_key(store, value.key, store->budget->context);
	if (bound->kind == AT_KEY)
		free_key(store, bound->key);
	*bound = value;
}

static KeyGroup *
group_for(RowStore *store, Datum key)
{
	GroupNode probe = {.group = &(KeyGroup){key}};
	bool is_new;
	GroupNode *node = (GroupNode *) rbt_insert(store->groups, &probe.node, &is_new);

	if (is_new)
	{
		node->group = MemoryContextAllocZero(store->context, sizeof(KeyGroup));
		node->group->key = copy_key(store, key, store->context);
		dlist_init(&node->group->rows);
	}
	return node->group;
}

static Size
row_bytes(const StoredRow *row)
{
	return sizeof(StoredRow) + row->tuple->t_len;
}

/* Nearly every group that goes is the lowest, which takes no comparison to find. */
static RBTNode *
node_of(RowStore *store, KeyGroup *group)
{
	RBTNode *lowest = rbt_leftmost(store->groups);
	GroupNode probe = {.group = group};

	return group_of(lowest) == group ? lowest : rbt_find(store->groups, &probe.node);
}

/* Frees a row, and its group if that was its last. */
static void
forget_row(RowStore *store, StoredRow *row)
{
	KeyGroup *group = row->group;

	store->nrows -= row->copies;
	store->bytes -= row_bytes(row);
	group->nrows -= row->copies;
	dlist_delete(&row->link);
	rows_delete(store->rows, row->tuple);
	pfree(row->tuple);
	pfree(row);
	if (!dlist_is_empty(&group->rows))
		return;
	rbt_delete(store->groups, node_of(store, group));
	free_key(store, group->key);
	pfree(group);
}

static StoredRow *
add_row(RowStore *store, Datum key, MinimalTuple tuple)
{
	StoredRow *row = MemoryContextAlloc(store->context, sizeof(StoredRow));

	*row = (StoredRow){.group = group_for(store, key), .tuple = tuple};
	dlist_push_tail(&row->group->rows, &row->link);
	store->bytes += row_bytes(row);
	if (store->bytes / BYTES_PER_CHECK != (store->bytes - row_bytes(row)) / BYTES_PER_CHECK)
		budget_check(store->budget, 0);
	store->peak_bytes = Max(store->peak_bytes, store->bytes);
	return row;
}

/* Takes over a tuple that is in the store's context. */
static void
count_tuple(RowStore *store, Datum key, MinimalTuple tuple, int64 copies)
{
	bool found;
	RowSlot *slot = rows_insert(store->rows, tuple, &found);
	StoredRow *row;

	if (found)
		pfree(tuple);
	else
		slot->row = add_row(store, key, tuple);
	row = slot->row;
	row->copies += copies;
	row->group->nrows += copies;
	store->nrows += copies;
	if (row->copies == 0)
		forget_row(store, row);
}

/* The values must be detoasted, so that the same row always makes the same bytes. */
void
row_store_change(RowStore *store, Datum key, const Datum *values, const bool *nulls, int64 copies)
{
	MemoryContext caller = MemoryContextSwitchTo(store->context);
	MinimalTuple tuple =
		form_minimal_tuple(store->slot->tts_tupleDescriptor, (Datum *) values, (bool *) nulls);

	MemoryContextSwitchTo(caller);
	count_tuple(store, key, tuple, copies);
}

static void
send_row(RowStore *store, const StoredRow *row, int64 copies, RowSink sink)
{
	slot_getallattrs(ExecStoreMinimalTuple(row->tuple, store->slot, false));
	sink_accept(sink, &(Row){store->slot->tts_values, store->slot->tts_isnull}, copies);
}

/* Sends the rows with the lowest key to a sink as negative tuples.  There must be some. */
void
row_store_evict_lowest(RowStore *store, RowSink sink)
{
	MemoryContext caller = MemoryContextSwitchTo(store->scratch);
	KeyGroup *group = ((GroupNode *) rbt_leftmost(store->groups))->group;

	for (bool last = false; !last;)
	{
		StoredRow *row = dlist_head_element(StoredRow, link, &group->rows);

		last = !dlist_has_next(&group->rows, &row->link);
		send_row(store, row, -row->copies, sink);
		forget_row(store, row);
		MemoryContextReset(store->scratch);
		budget_poll(store->budget);
	}
	MemoryContextSwitchTo(caller);
}

/* Visits rows in the order of their keys.  "visit" may remove its row, if the group has another. */
static void
visit_rows(RowStore *store, RBTree *groups,
		   void (*visit)(RowStore *store, StoredRow *row, void *arg), void *arg)
{
	MemoryContext caller = MemoryContextSwitchTo(store->scratch);
	RBTreeIterator iterator;
	KeyGroup *group;

	rbt_begin_iterate(groups, LeftRightWalk, &iterator);
	while ((group = group_of(rbt_iterate(&iterator))) != NULL)
	{
		dlist_mutable_iter at;

		dlist_foreach_modify(at, &group->rows)
		{
			visit(store, dlist_container(StoredRow, link, at.cur), arg);
			MemoryContextReset(store->scratch);
			budget_poll(store->budget);
		}
	}
	MemoryContextSwitchTo(caller);
}

static void
send_copies(RowStore *store, StoredRow *row, void *sink)
{
	send_row(store, row, row->copies, *(RowSink *) sink);
}

void
row_store_send_all(RowStore *store, RowSink sink)
{
	visit_rows(store, store->groups, send_copies, &sink);
}

/* How to take some values out of each row. */
typedef struct Narrowing
{
	TupleDesc descriptor; /* of what is left */
	int position;
	int count;
} Narrowing;

/* A narrowed tuple has another number of attributes, so it never equals one that is yet to come. */
static void
narrow_row(RowStore *store, StoredRow *row, void *arg)
{
	const Narrowing *narrowing = arg;
	TupleTableSlot *slot = ExecStoreMinimalTuple(row->tuple, store->slot, false);
	MinimalTuple tuple;
	RowSlot *entry;
	bool found;

	slot_getallattrs(slot);
	for (int i = narrowing->position; i < narrowing->descriptor->natts; i++)
	{
		slot->tts_values[i] = slot->tts_values[i + narrowing->count];
		slot->tts_isnull[i] = slot->tts_isnull[i + narrowing->count];
	}
	MemoryContextSwitchTo(store->context);
	tuple = form_minimal_tuple(narrowing->descriptor, slot->tts_values, slot->tts_isnull);
	MemoryContextSwitchTo(store->scratch);

	entry = rows_insert(store->rows, tuple, &found);
	if (found)
	{
		/* It differed from an earlier row of its group only in the values that have gone. */
		entry->row->copies += row->copies;
		row->copies = 0;
		forget_row(store, row);
		pfree(tuple);
		return;
	}
	entry->row = row;
	rows_delete(store->rows, row->tuple);
	store->bytes -= row->tuple->t_len - tuple->t_len;
	pfree(row->tuple);
	row->tuple = tuple;
}

/* A delete that waited for its insert may have met it, now that the two no longer differ. */
static void
forget_cancelled_rows(RowStore *store)
{
	rows_iterator iterator;
	RowSlot *slot;

	rows_start_iterate(store->rows, &iterator);
	while ((slot = rows_iterate(store->rows, &iterator)) != NULL)
		if (slot->row->copies == 0)
			forget_row(store, slot->row);
}

/* Takes some values out of every row, in place.  After an error the store is of no use. */
void
row_store_drop_values(RowStore *store, int position, int count)
{
	MemoryContext caller = MemoryContextSwitchTo(store->budget->context);
	TupleDesc wide = row_store_descriptor(store);
	TupleDesc narrow = CreateTemplateTupleDesc(wide->natts - count);

	Assert(position + count <= wide->natts);
	for (int i = 0; i < narrow->natts; i++)
		TupleDescCopyEntry(narrow, (AttrNumber) (i + 1), wide,
						   (AttrNumber) (i + 1 + (i < position ? 0 : count)));
	visit_rows(store, store->groups, narrow_row, &(Narrowing){narrow, position, count});
	forget_cancelled_rows(store);
	ExecDropSingleTupleTableSlot(store->slot);
	FreeTupleDesc(wide);
	store->slot = MakeSingleTupleTableSlot(narrow, &TTSOpsMinimalTuple);
	MemoryContextSwitchTo(caller);
}

static void
copy_row(RowStore *store, StoredRow *row, void *arg)
{
	Size length = row->tuple->t_len;

	count_tuple(store, row->group->key,
				memcpy(MemoryContextAlloc(store->context, length), row->tuple, length),
				row->copies);
}

/*
 * Gives back the memory of a burst that has left the window.  The old copy is about to go, so it
 * stops counting against the budget before the new one is made.
 */
void
row_store_shrink(RowStore *store)
{
	MemoryContext old = store->context;
	RBTree *groups = store->groups;

	if (store->bytes > store->peak_bytes / 4 || store->peak_bytes - store->bytes < MIN_FREED_BYTES)
		return;
	MemoryContextSetParent(old, CurrentMemoryContext);
	start_empty(store);
	visit_rows(store, groups, copy_row, NULL);
	MemoryContextDelete(old);
}

TupleDesc
row_store_descriptor(const RowStore *store)
{
	return store->slot->tts_tupleDescriptor;
}

int64
row_store_size(const RowStore *store)
{
	return store->nrows;
}

/* The lowest key, and how many rows have it.  False if there is none. */
bool
row_store_lowest(const RowStore *store, Datum *key, int64 *nrows)
{
	const KeyGroup *group = group_of(rbt_leftmost(store->groups));

	if (group == NULL)
		return false;
	*key = group->key;
	*nrows = group->nrows;
	return true;
}

/*
 * The greatest key that is not above a limit.  The tree is descended by hand, since rbt_find_less
 * is newer than PostgreSQL 15; its leaves point to themselves.
 */
bool
row_store_greatest_up_to(RowStore *store, Datum limit, Datum *key)
{
	const RBTNode *node = rbt_leftmost(store->groups);
	bool found = false;

	if (node == NULL)
		return false;
	while (node->parent != NULL)
		node = node->parent;
	while (node->left != node)
	{
		Datum candidate = ((const GroupNode *) node)->group->key;
		bool within = row_store_compare(store, candidate, limit) <= 0;

		if (within)
			*key = candidate;
		found |= within;
		node = within ? node->right : node->left;
	}
	return found;
}
