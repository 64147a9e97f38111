/*
 * containment.h
 *	  Counts exactly how many values of each reference are in its key.
 */
#ifndef COD3_CONTAINMENT_H
#define COD3_CONTAINMENT_H

#include "references/reference.h"
#include "references/reference_context.h"

extern void measure_containment(const ReferenceContext *context, const List *collections,
								const List *references);

#endif
