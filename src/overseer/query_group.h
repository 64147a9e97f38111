/*
 * query_group.h
 *	  One group of a query, with its rows and measures in each pane.
 */
#ifndef COD3_QUERY_GROUP_H
#define COD3_QUERY_GROUP_H

#include "overseer/leaf.h"
#include "overseer/pane_map.h"

typedef struct FieldMeasure
{
	FieldId field;
	Measure measure;
} FieldMeasure;

/* One group in one pane. */
typedef struct PartialResult
{
	int64 rows;
	bool damaged; /* by a delete that a measure could not follow */
	int nmeasures;
	FieldMeasure *measures; /* in the order of their fields' numbers */
} PartialResult;

typedef struct QueryGroup
{
	char *values; /* a JSON object */
	PaneMap partials;
	LeafKey keys[FLEXIBLE_ARRAY_MEMBER]; /* with no bytes for a NULL */
} QueryGroup;

#endif
