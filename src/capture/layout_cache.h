/*
 * layout_cache.h
 *	  Keeps a table's partitions from round to round, so that a round locks only those it reads.
 */
#ifndef COD3_LAYOUT_CACHE_H
#define COD3_LAYOUT_CACHE_H

#include "capture/layout.h"

typedef struct LayoutCache LayoutCache;

extern LayoutCache *layout_cache_create(MemoryContext parent);
extern Layout *layout_cache_lock(LayoutCache *cache, Channel channel, Oid function);
extern void layout_cache_forget(LayoutCache *cache);

/* These take any layout, unless its cache has given out a later one. */
extern bool layout_lock_members(const Layout *layout, const List *members);
extern bool layout_lock_all(const Layout *layout);
extern bool layout_is_all_locked(const Layout *layout);
extern bool layout_is_known_to_stand(const Layout *layout);

#endif
