/*
 * field_quantities.h
 *	  A field's numbers or times, as places on a line.
 */
#ifndef COD3_FIELD_QUANTITIES_H
#define COD3_FIELD_QUANTITIES_H

#include "suggest/field_series.h"

typedef enum QuantitySort
{
	QUANTITY_EXACT, /* integers and numerics */
	QUANTITY_FLOAT,
	QUANTITY_TIME
} QuantitySort;

typedef struct Quantities
{
	const Series *series;
	QuantitySort sort;
	Operand operand; /* NULL where the place is NaN */

	/* Doubles, with times in microseconds, and NaN for NULL or what is no number or time. */
	RowFacts places;
	RowId count;	 /* of the rows that have a place */
	bool is_rounded; /* may different values have one place? */
	bool is_whole;
} Quantities;

extern Quantities *quantities_read(const Series *series);
extern void quantities_free(Quantities *quantities);
extern bool series_is_identifier(const Series *series);

static inline double
place_in_row(const Quantities *quantities, RowId row)
{
	return *(const double *) fact_in_row(&quantities->places, row);
}

#endif
