/*
 * kinds.h
 *	  Finds the kinds of row in a table that holds several, and the keys of each.
 */
#ifndef COD3_KINDS_H
#define COD3_KINDS_H

#include "references/collection.h"

extern bool holds_labels(const Attribute *attribute);
extern const char *label_text(const SampledValue *label);
extern void add_keys_of_kinds(Vocabulary *vocabulary, Collection *collection);

#endif
