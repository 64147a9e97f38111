/*
 * widening.h
 *	  Puts a pair of more fields in the place of one that leads to only a part of a key.
 */
#ifndef COD3_WIDENING_H
#define COD3_WIDENING_H

#include "references/reference.h"

extern List *list_wider_pairs(const List *references);
extern List *widen_references(List *references);

#endif
