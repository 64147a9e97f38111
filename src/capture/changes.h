/*
 * changes.h
 *	  Turns captured tuples into a scope's rows.
 */
#ifndef COD3_CHANGES_H
#define COD3_CHANGES_H

#include "capture/layout.h"
#include "rows/scope.h"
#include "support/budget.h"

typedef struct ChangeStream ChangeStream;

extern Bitmapset *changes_stored_columns(const Scope *scope, Relation rel);
extern ChangeStream *changes_begin(const Layout *layout, const Scope *scope, Budget *budget,
								   RowSink sink);
extern void changes_accept(void *arg, Oid leaf, HeapTuple tuple, int copies);
extern int64 changes_end(ChangeStream *stream);

#endif
