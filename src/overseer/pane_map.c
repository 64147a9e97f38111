/*
 * pane_map.c
 *	  Keeps one item for each of some panes.
 */
#include "compat.h"

#include "overseer/pane_map.h"

/* Returns the position of the first slot at or after a pane.  Most rows are for the newest. */
int
pane_map_seek(const PaneMap *map, int64 pane)
{
	int low = 0;
	int high = map->count;

	if (high > 0 && map->slots[high - 1].pane == pane)
		return high - 1;
	while (low < high)
	{
		int middle = (low + high) / 2;

		if (map->slots[middle].pane < pane)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Returns a pane's item, which is all zero if it is new. */
void *
pane_map_enter(MemoryContext context, PaneMap *map, int64 pane, Size item_size)
{
	int at = pane_map_seek(map, pane);

	if (at < map->count && map->slots[at].pane == pane)
		return map->slots[at].item;
	if (map->count == map->capacity)
	{
		map->capacity = Max(2, map->capacity * 2);
		map->slots = map->slots != NULL
						 ? repalloc(map->slots, map->capacity * sizeof(PaneSlot))
						 : MemoryContextAlloc(context, map->capacity * sizeof(PaneSlot));
	}
	memmove(map->slots + at + 1, map->slots + at, (map->count++ - at) * sizeof(PaneSlot));
	map->slots[at] = (PaneSlot){pane, MemoryContextAllocZero(context, item_size)};
	return map->slots[at].item;
}

/* Frees the items of some panes, after "empty_item", if given, has freed what each points to. */
void
pane_map_drop(PaneMap *map, PaneRange range, void (*empty_item)(void *item))
{
	int first = pane_map_seek(map, range.from);
	int end = first;

	for (; end < map->count && map->slots[end].pane < range.to; end++)
	{
		if (empty_item != NULL)
			empty_item(map->slots[end].item);
		pfree(map->slots[end].item);
	}
	if (end == first)
		return;
	memmove(map->slots + first, map->slots + end, (map->count - end) * sizeof(PaneSlot));
	map->count -= end - first;
	if (map->count > 0)
		return;
	pfree(map->slots);
	*map = (PaneMap){0};
}
