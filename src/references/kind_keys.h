/*
 * kind_keys.h
 *	  Finds the keys of each kind of row, in a table that holds several.
 */
#ifndef COD3_KIND_KEYS_H
#define COD3_KIND_KEYS_H

#include "references/collection.h"

extern bool holds_labels(const Attribute *attribute);
extern const char *label_text(const SampledValue *label);
extern void add_keys_of_kinds(Vocabulary *vocabulary, Collection *collection);

#endif
