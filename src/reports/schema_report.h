/*
 * schema_report.h
 *	  The rows of cod3_schema.
 */
#ifndef COD3_SCHEMA_REPORT_H
#define COD3_SCHEMA_REPORT_H

#include "reports/report.h"
#include "schema/column_profile.h"
#include "schema/shape.h"

/* What is known from a field's distinct values.  It is all zero if there are none. */
typedef struct ValueFacts
{
	int64 distinct;
	const char *example;
	ColumnProfile profile;
} ValueFacts;

typedef struct SchemaRequest
{
	double min_support;
	ValueFacts (*describe)(const Shape *shape, const Field *field, const FieldFormat *format);
	const Shape *shape;
} SchemaRequest;

/* Its items are a shape's Fields, and its argument is a SchemaRequest. */
extern const Report schema_report;

extern void schema_cells_for_caller(List *cells, const Scope *scope);

#endif
