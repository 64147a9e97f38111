/*
 * kept_identifiers.h
 *	  Answers the search for identifiers from a table's kept counts.
 */
#ifndef COD3_KEPT_IDENTIFIERS_H
#define COD3_KEPT_IDENTIFIERS_H

#include "schema/shape.h"

extern List *kept_identifiers(const Shape *view);

#endif
