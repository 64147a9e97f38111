/*
 * competition.h
 *	  Decides the pairs of a schema together, and lowers the score of each that loses.
 */
#ifndef COD3_COMPETITION_H
#define COD3_COMPETITION_H

#include "references/reference.h"
#include "references/reference_context.h"

extern List *resolve_competition(const ReferenceContext *context, const List *collections,
								 List *references, const List *tests);

#endif
