/*
 * scanned_columns.h
 *	  Lays out the codes that distinct_values.c has kept as columns, in memory or else in a file.
 */
#ifndef COD3_SCANNED_COLUMNS_H
#define COD3_SCANNED_COLUMNS_H

#include "schema/combination_counter.h"
#include "schema/shape.h"

extern UniqueRequest code_scanned_fields(const Shape *shape, const List *fields,
										 const Field *group);

#endif
