/*
 * pane_map.h
 *	  Keeps one item for each of some panes.
 *
 * A pane is known by its number, which is how many slides after the Unix epoch it starts.
 */
#ifndef COD3_PANE_MAP_H
#define COD3_PANE_MAP_H

/* From one pane up to, but not including, another. */
typedef struct PaneRange
{
	int64 from;
	int64 to;
} PaneRange;

#define BEFORE_ALL_PANES PG_INT64_MIN
#define AFTER_ALL_PANES PG_INT64_MAX
#define ALL_PANES ((PaneRange){BEFORE_ALL_PANES, AFTER_ALL_PANES})
#define NO_PANES ((PaneRange){AFTER_ALL_PANES, BEFORE_ALL_PANES})

static inline bool
range_has_pane(PaneRange range, int64 pane)
{
	return pane >= range.from && pane < range.to;
}

static inline PaneRange
range_with_pane(PaneRange range, int64 pane)
{
	return (PaneRange){Min(range.from, pane), Max(range.to, pane + 1)};
}

typedef struct PaneSlot
{
	int64 pane;
	void *item;
} PaneSlot;

/* All zero is an empty map. */
typedef struct PaneMap
{
	int count;
	int capacity;
	PaneSlot *slots; /* in the order of their panes */
} PaneMap;

extern int pane_map_seek(const PaneMap *map, int64 pane);
extern void *pane_map_enter(MemoryContext context, PaneMap *map, int64 pane, Size item_size);
extern void pane_map_drop(PaneMap *map, PaneRange range, void (*empty_item)(void *item));

/* The map must not change in the loop. */
#define foreach_pane(slot, map, range) \
	for (PaneSlot *slot = (map)->slots + pane_map_seek(map, (range).from); \
		 slot < (map)->slots + (map)->count && slot->pane < (range).to; slot++)

#endif
