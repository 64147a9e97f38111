/*
 * siblings.h
 *	  Judges a pair of several fields by the parents that those fields have.
 */
#ifndef COD3_SIBLINGS_H
#define COD3_SIBLINGS_H

#include "references/reference.h"

extern bool have_same_parent(const Attribute *from, const Attribute *part);
extern void judge_composite(Reference *reference);

#endif
