/*
 * watch_indexes.h
 *	  Tells whoever watches a large table which index would let the watch hold less.
 */
#ifndef COD3_WATCH_INDEXES_H
#define COD3_WATCH_INDEXES_H

#include "store/definition.h"
#include "store/watch.h"

extern void recommend_watch_indexes(const Watch *watch, const Rule *rule,
									const Definition *definition, Relation rel);

#endif
