/*
 * shape.h
 *	  A relation's global schema: every path of every row, and a walk over their values.
 */
#ifndef COD3_SHAPE_H
#define COD3_SHAPE_H

#include "rows/source.h"
#include "schema/field.h"

typedef struct Visitor
{
	/*
	 * Gets each scalar and array.  The value lasts until the row ends.  The copies of the row are
	 * in the shape's table.
	 */
	void (*value)(void *arg, Field *field, const Value *value);
	/* These two may be NULL. */
	void (*end_row)(void *arg);
	void (*restart)(void *arg); /* all that was visited is void, and will come again */
	void *arg;
	bool tallies_spellings; /* in place of the shape, which would read every copy of a value? */
} Visitor;

/* Feeds a sink all of the rows. */
typedef struct ShapeScanner
{
	void (*scan)(void *arg, RowSink sink);
	void *arg;
} ShapeScanner;

typedef struct Shape
{
	Source *source;
	Budget *budget;
	FieldTable *table; /* of Fields, over a tree of its own, in which it folds the maps */
	Field **columns;   /* by position */
	int64 nrows;	   /* so far, the one being visited included */
	List *fields;	   /* the paths that have values or nothing below them, in field order */

	/* The caller may change these before the first scan. */
	ShapeScanner scanner;	 /* the source's */
	bool keeps_whole_arrays; /* is a column of SQL arrays visited as well as its elements? */

	void *state;	  /* the visitor's */
	bool is_overfull; /* has it stopped following changes, for want of room for a path? */
} Shape;

extern Shape *shape_create(Source *source, Budget *budget);
extern void shape_open_array_columns(Shape *shape);
extern void shape_learn(Shape *shape, const Visitor *visitor);
extern void shape_learn_counts(Shape *shape, const Visitor *visitor);
extern RowSink shape_begin_learning(Shape *shape, const Visitor *visitor);
extern bool shape_finish_learning(RowSink sink);
extern void shape_find_maps(Shape *shape);
extern void shape_outline_row(Shape *shape, Row *row);
extern void shape_want(const Shape *shape, const Field *field);
extern void shape_revisit(Shape *shape, const Visitor *visitor);
extern void shape_inspect_row(Shape *shape, Row *row, const Visitor *visitor);
extern RowSink shape_follow(Shape *shape, const Visitor *visitor);
extern bool shape_can_drop(const Field *field);
extern void shape_drop_absent(Shape *shape);
extern void shape_list_fields(Shape *shape);
extern double shape_support(const Shape *shape, const Field *field);

static inline void
shape_scan_rows(const Shape *shape, RowSink sink)
{
	shape->scanner.scan(shape->scanner.arg, sink);
}

/* Numbers from 0 the row, element or entry of a map that is being visited. */
static inline int64
shape_position(const Shape *shape, const Field *group)
{
	return (group != NULL ? group->visits : shape->nrows) - 1;
}

#endif
