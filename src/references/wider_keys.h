/*
 * wider_keys.h
 *	  Finds the keys that an undeclared key may be only a part of.
 */
#ifndef COD3_WIDER_KEYS_H
#define COD3_WIDER_KEYS_H

#include "references/row_sample.h"

extern void find_wider_keys(const RowSample *sample, const List *parts, Key *key);

#endif
