/*
 * elements.h
 *	  Makes a row of each element of an array in a document.
 */
#ifndef COD3_ELEMENTS_H
#define COD3_ELEMENTS_H

#include "rows/scope.h"
#include "support/budget.h"

/* Takes a table's rows, and hands on their elements. */
typedef struct ElementSink
{
	const Scope *scope;
	Budget *budget;
	RowSink downstream;
	int64 count; /* of the elements that it has handed on */
} ElementSink;

extern RowSink element_sink(ElementSink *sink);
extern void row_open_arrays(Row *row, const ScopeColumn *column, const List *steps, RowSink sink,
							int64 copies);

#endif
