/*
 * field_elements.h
 *	  Suggests what every element of an array in a document has.
 */
#ifndef COD3_FIELD_ELEMENTS_H
#define COD3_FIELD_ELEMENTS_H

#include "suggest/field_constraints.h"
#include "suggest/history.h"

extern void suggest_element_types(const History *history, const DeclaredChecks *declared);

#endif
