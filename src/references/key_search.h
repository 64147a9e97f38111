/*
 * key_search.h
 *	  Seeks a foreign key's value in an index of one of its two tables.
 */
#ifndef COD3_KEY_SEARCH_H
#define COD3_KEY_SEARCH_H

#include "references/key_ends.h"
#include "rules/key_probe.h"

extern IndexSearch key_end_search(const KeyEnd *end);
extern bool key_end_can_be_sought(const KeyEnd *ends, KeySide side);
extern void key_end_add_to_probe(const KeyEnd *end, Image value, KeyProbe *probe);

#endif
