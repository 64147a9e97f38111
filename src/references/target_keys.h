/*
 * target_keys.h
 *	  Chooses the keys of a table that references may lead to.
 */
#ifndef COD3_TARGET_KEYS_H
#define COD3_TARGET_KEYS_H

#include "references/row_sample.h"

extern void choose_target_keys(Collection *collection, Vocabulary *vocabulary,
							   const RowSample *sample, double min_support);

#endif
