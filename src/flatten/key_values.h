/*
 * key_values.h
 *	  Reads the values that some columns of flat tables will have, all in one scan of the source.
 */
#ifndef COD3_KEY_VALUES_H
#define COD3_KEY_VALUES_H

#include "flatten/proposed_references.h"

/* Some columns to read, or else the key that a single text column has behind a prefix. */
typedef struct KeyReading
{
	const TableColumns *columns;
	const char *prefix;
	HiddenType type; /* of the key behind it */

	/* Set by the scan. */
	bool has_prefix;	  /* in any row */
	bool has_long_values; /* which an index might refuse, and which the sink does not get */
} KeyReading;

/*
 * Takes the values of a row that has them all, with the number of the source's row that it comes
 * from.  Where a foreign key could compare two readings, equal values have identical images.
 */
typedef struct KeySink
{
	void (*accept)(void *arg, const KeyReading *reading, Image image, int64 row);
	void *arg;
} KeySink;

extern void read_key_values(const FlatPlan *plan, const List *readings, KeySink sink);

#endif
