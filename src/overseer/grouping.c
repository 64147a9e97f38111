/*
 * grouping.c
 *	  The partial results of one query: each group's rows and measures in each pane.
 */
#include "compat.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "fields/json_text.h"
#include "overseer/group_summary.h"
#include "overseer/group_tally.h"
#include "overseer/grouping.h"
#include "support/scramble.h"

typedef struct QueryGroupSlot
{
	FieldLeaf **probe; /* the key, which means nothing once the slot is filled */
	QueryGroup *group;
	uint32 hash;
	char status;
} QueryGroupSlot;

static inline bool group_matches(const Grouping *grouping, const QueryGroup *group,
								 FieldLeaf **leaves);

#define SH_PREFIX groups
#define SH_ELEMENT_TYPE QueryGroupSlot
#define SH_KEY_TYPE FieldLeaf **
#define SH_KEY probe
#define SH_HASH_KEY(table, key) (pg_unreachable(), 0) /* callers always bring the hash */
#define SH_EQUAL(table, stored, leaves) \
	group_matches((table)->private_data, ((QueryGroupSlot *) &(stored))->group, leaves)
#define SH_STORE_HASH
#define SH_GET_HASH(table, slot) ((slot)->hash)
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

#define foreach_group(slot, iterator, grouping) \
	for (groups_start_iterate((grouping)->groups, &(iterator)); \
		 ((slot) = groups_iterate((grouping)->groups, &(iterator))) != NULL;)

static inline bool
group_matches(const Grouping *grouping, const QueryGroup *group, FieldLeaf **leaves)
{
	for (int i = 0; i < grouping->by.size; i++)
	{
		bool is_null = group->keys[i].image.bytes == NULL;

		if (is_null != (leaves[i] == NULL) ||
			(!is_null && !leaf_equals(leaves[i], &group->keys[i])))
			return false;
	}
	return true;
}

static void
reset_groups(Grouping *grouping, int64 since)
{
	MemoryContextReset(grouping->context);
	grouping->groups = groups_create(grouping->context, 16, grouping);
	grouping->sizes = (PaneMap){0};
	grouping->since = since;
}

/* The result counts against the budget of the fields, and is freed with that. */
Grouping *
grouping_create(const KnownFields *known, const GroupBy *by, int64 since)
{
	Grouping *grouping = budget_resize(known->budget, NULL, sizeof(Grouping));

	*grouping = (Grouping){AllocSetContextCreate(known->budget->context, "cod3 query", 0,
												 ALLOCSET_SMALL_INITSIZE, (Size) 64 * 1024),
						   known, *by};
	reset_groups(grouping, since);
	return grouping;
}

void
grouping_free(Grouping *grouping)
{
	MemoryContextDelete(grouping->context);
	pfree(grouping);
}

/* The bytes of a group's keys are stored after its array of keys, in the same allocation. */
static QueryGroup *
create_group(const Grouping *grouping, FieldLeaf **leaves)
{
	Size used = offsetof(QueryGroup, keys) + grouping->by.size * sizeof(LeafKey);
	Size size = used;
	StringInfoData values;
	QueryGroup *group;

	for (int i = 0; i < grouping->by.size; i++)
		size += leaves[i] != NULL ? MAXALIGN(leaves[i]->key.image.length) : 0;
	budget_check(grouping->fields->budget, size);
	group = MemoryContextAllocZero(grouping->context, size);

	initStringInfo(&values);
	appendStringInfoChar(&values, '{');
	for (int i = 0; i < grouping->by.size; i++)
	{
		Image *image = &group->keys[i].image;

		append_json_key(&values, known_field_name(grouping->fields, grouping->by.fields[i]));
		if (leaves[i] == NULL)
		{
			appendStringInfoString(&values, "null");
			continue;
		}
		leaf_append_json(&values, leaves[i]);
		group->keys[i] = leaves[i]->key;
		image->bytes = memcpy((char *) group + used, image->bytes, image->length);
		used += MAXALIGN(image->length);
	}
	appendStringInfoChar(&values, '}');
	group->values = MemoryContextStrdup(grouping->context, values.data);
	return group;
}

static QueryGroup *
group_of(Grouping *grouping, const FlatRow *row)
{
	FieldLeaf *leaves[MAX_GROUP_SIZE] = {0};
	uint64 hash = 0;
	QueryGroupSlot *slot;
	bool found;

	for (int i = 0; i < grouping->by.size; i++)
	{
		leaves[i] = flat_row_leaf(row, grouping->by.fields[i]);
		hash = scramble(hash + (leaves[i] != NULL ? leaf_key(leaves[i])->hash : 1));
	}
	slot = groups_insert_hash(grouping->groups, leaves, (uint32) hash, &found);
	if (!found)
		slot->group = create_group(grouping, leaves);
	return slot->group;
}

static void
insert_measure(MemoryContext context, PartialResult *partial, int at, FieldId field)
{
	Size size = (partial->nmeasures + 1) * sizeof(FieldMeasure);

	partial->measures = partial->measures != NULL ? repalloc(partial->measures, size)
												  : MemoryContextAlloc(context, size);
	memmove(partial->measures + at + 1, partial->measures + at,
			(partial->nmeasures++ - at) * sizeof(FieldMeasure));
	partial->measures[at] = (FieldMeasure){field};
}

static void
add_amounts(MemoryContext context, PartialResult *partial, const FlatRow *row)
{
	int at = 0;

	for (int i = 0; i < row->namounts; i++)
	{
		while (at < partial->nmeasures && partial->measures[at].field < row->measured[i])
			at++;
		if (at == partial->nmeasures || partial->measures[at].field != row->measured[i])
			insert_measure(context, partial, at, row->measured[i]);
		if (!measure_add(context, &partial->measures[at].measure, &row->amounts[i], row->copies))
			partial->damaged = true;
	}
}

static int64 *
size_of_pane(Grouping *grouping, int64 pane)
{
	return pane_map_enter(grouping->context, &grouping->sizes, pane, sizeof(int64));
}

/*
 * Adds a row to its group.  If its pane then has more than "most_groups", this drops all results.
 */
void
grouping_add(Grouping *grouping, FlatRow *row, int64 most_groups)
{
	PartialResult *partial;
	QueryGroup *group;
	int npartials;

	if (row->pane < grouping->since)
		return;
	group = group_of(grouping, row);
	npartials = group->partials.count;
	partial = pane_map_enter(grouping->context, &group->partials, row->pane, sizeof(PartialResult));
	if (group->partials.count > npartials && ++*size_of_pane(grouping, row->pane) > most_groups)
	{
		reset_groups(grouping, AFTER_ALL_PANES);
		return;
	}
	partial->rows += row->copies;
	flat_row_measure(grouping->fields, row);
	add_amounts(grouping->context, partial, row);
}

/* Could the hash table still double? */
static bool
has_room(Grouping *grouping)
{
	if (grouping->context->mem_allocated == grouping->measured)
		return true;
	grouping->measured = grouping->context->mem_allocated;
	return budget_left(grouping->fields->budget) >
		   2 * grouping->groups->size * sizeof(QueryGroupSlot);
}

/* Hands the groups so far to the tally. */
static void
keep_only_sizes(Grouping *grouping)
{
	groups_iterator iterator;
	QueryGroupSlot *slot;

	foreach_group(slot, iterator, grouping)
	{
		foreach_pane(part, &slot->group->partials, ALL_PANES)
			group_tally_add(grouping->tally, part->pane, slot->group->keys);
		CHECK_FOR_INTERRUPTS();
	}
	reset_groups(grouping, grouping->since);
	grouping->has_only_sizes = true;
}

/* Like grouping_add for a row read from the table, but past memory it only counts groups. */
void
grouping_fill(Grouping *grouping, FlatRow *row, int64 most_groups)
{
	LeafKey keys[MAX_GROUP_SIZE];

	if (row->pane < grouping->since)
		return;
	if (!grouping->has_only_sizes && has_room(grouping))
	{
		grouping_add(grouping, row, most_groups);
		return;
	}
	if (grouping->tally == NULL)
		grouping->tally =
			group_tally_create(grouping->fields, grouping->by.fields, grouping->by.size);
	if (!grouping->has_only_sizes)
		keep_only_sizes(grouping);
	for (int i = 0; i < grouping->by.size; i++)
	{
		FieldLeaf *leaf = flat_row_leaf(row, grouping->by.fields[i]);

		keys[i] = leaf != NULL ? *leaf_key(leaf) : (LeafKey){0};
	}
	group_tally_add(grouping->tally, row->pane, keys);
}

static void
count_group(void *grouping, int64 pane)
{
	++*size_of_pane(grouping, pane);
}

void
grouping_end_filling(Grouping *grouping)
{
	if (grouping->tally != NULL)
		group_tally_finish(grouping->tally, count_group, grouping);
	grouping->tally = NULL;
}

static void
empty_partial(void *item)
{
	PartialResult *partial = item;

	for (int i = 0; i < partial->nmeasures; i++)
		measure_empty(&partial->measures[i].measure);
	if (partial->measures != NULL)
		pfree(partial->measures);
}

static void
remove_if_empty(Grouping *grouping, QueryGroupSlot *slot)
{
	if (slot->group->partials.count > 0)
		return;
	pfree(slot->group->values);
	pfree(slot->group);
	groups_delete_item(grouping->groups, slot);
}

void
grouping_forget(Grouping *grouping, PaneRange range)
{
	groups_iterator iterator;
	QueryGroupSlot *slot;

	pane_map_drop(&grouping->sizes, range, NULL);
	foreach_group(slot, iterator, grouping)
	{
		CHECK_FOR_INTERRUPTS();
		pane_map_drop(&slot->group->partials, range, empty_partial);
		remove_if_empty(grouping, slot);
	}
}

/*
 * Between batches, removes the groups that deletes have emptied.  Returns the panes that must be
 * forgotten and read again before the window can be reported.
 */
PaneRange
grouping_gaps(Grouping *grouping, PaneRange window)
{
	PaneRange gaps = NO_PANES;
	groups_iterator iterator;
	QueryGroupSlot *slot;

	if (grouping->since > window.from)
		gaps = (PaneRange){window.from, grouping->since};
	foreach_group(slot, iterator, grouping)
	{
		PaneMap *partials = &slot->group->partials;

		CHECK_FOR_INTERRUPTS();
		for (int i = partials->count - 1; i >= 0; i--)
		{
			const PartialResult *partial = partials->slots[i].item;
			int64 pane = partials->slots[i].pane;

			if (partial->rows == 0)
			{
				--*size_of_pane(grouping, pane);
				pane_map_drop(partials, (PaneRange){pane, pane + 1}, empty_partial);
			}
			else if (partial->damaged && range_has_pane(window, pane))
				gaps = range_with_pane(gaps, pane);
		}
		remove_if_empty(grouping, slot);
	}
	return gaps;
}

/* Returns the number of groups in the pane that has most. */
int64
grouping_size(const Grouping *grouping, PaneRange window)
{
	int64 most = 0;

	foreach_pane(slot, &grouping->sizes, window)
		most = Max(most, *(const int64 *) slot->item);
	return most;
}

/* Adds a record's lines for cod3_summary. */
void
grouping_report(const Grouping *grouping, PaneRange window, SlideRecord *record)
{
	const KnownFields *known = grouping->fields;
	GroupTotal *totals = palloc((grouping->groups->members + 1) * sizeof(GroupTotal));
	groups_iterator iterator;
	QueryGroupSlot *slot;
	int ntotals = 0;

	if (grouping->has_only_sizes)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("cannot hold a summary of %lld groups within %d kB of memory",
					   (long long) grouping_size(grouping, window), *known->budget->max_memory),
				errhint("Lower a monitor's \"state_capacity\" or \"group_size\", or raise \"%s\".",
						known->budget->memory_setting));
	foreach_group(slot, iterator, grouping)
	{
		CHECK_FOR_INTERRUPTS();
		totals[ntotals] = (GroupTotal){slot->group};
		foreach_pane(part, &slot->group->partials, window)
			totals[ntotals].rows += ((const PartialResult *) part->item)->rows;
		ntotals += totals[ntotals].rows > 0;
	}
	summarize_groups(known, totals, ntotals, window, record);
}
