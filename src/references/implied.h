/*
 * implied.h
 *	  Finds the pairs that follow from two others.
 */
#ifndef COD3_IMPLIED_H
#define COD3_IMPLIED_H

#include "references/reference.h"

extern void demote_implied(const List *references);

#endif
