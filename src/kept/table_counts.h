/*
 * table_counts.h
 *	  All that is counted of one table for its schema, identifiers and references.
 */
#ifndef COD3_TABLE_COUNTS_H
#define COD3_TABLE_COUNTS_H

#include "kept/kept_maps.h"
#include "kept/kept_projection.h"
#include "kept/row_assembly.h"

typedef struct TableCounts
{
	Budget *budget;	   /* its own */
	Shape *shape;	   /* whose Fields have KeptFields */
	List *rows;		   /* KeptRows */
	List *projections; /* KeptProjections */

	/* Private to table_counts.c. */
	Budget *field_budget;
	Visitor visitor;
	RowSink sink;
	KeptMaps maps;
	RowAssembly assembly;
	Projector *projector; /* NULL until the shape has been learned */
	MemoryContext projector_context;
	TimestampTz projected_at; /* when a projection was last asked for */
	uint64 retired_coders;	  /* that it has seen to */
} TableCounts;

/* A column of SQL arrays is one field to cod3_schema, and its elements are to cod3_references. */
typedef enum ShapeView
{
	VIEW_WHOLE_ARRAYS,
	VIEW_ELEMENTS
} ShapeView;

extern TableCounts *table_counts_learn(const Budget *parent, Source *source, ShapeScanner scanner);
extern void table_counts_accept(TableCounts *counts, Row *row, int64 copies);
extern bool table_counts_settle(TableCounts *counts);
extern bool table_counts_fill(TableCounts *counts);
extern void table_counts_end_judgement(TableCounts *counts);

extern Shape table_counts_view(TableCounts *counts, Budget *budget, ShapeView view);
extern KeptRows *table_counts_rows(TableCounts *counts, const List *fields, const Field *group,
								   bool ignores_copies);
extern KeptProjection *table_counts_projection(TableCounts *counts, const Projection *projection,
											   const List *coded_types);

/* For a view, which is never scanned. */
static inline TableCounts *
counts_behind(const Shape *view)
{
	return view->scanner.arg;
}

#endif
