/*
 * value_spool.h
 *	  Sequences of values in one temporary file, written once and then read any number of times.
 */
#ifndef COD3_VALUE_SPOOL_H
#define COD3_VALUE_SPOOL_H

#include "utils/logtape.h"

#include "fields/dictionary.h"

typedef struct ValueSpool
{
	Budget *budget;
	LogicalTape *file;
	int64 count; /* of values */
	int64 bytes;
	bool frozen;

	/* The values that are yet to be written, or were read last. */
	char *batch;
	Size capacity;
	uint32 used;
	uint32 next; /* to be read */
} ValueSpool;

extern ValueSpool *value_spool_create(LogicalTapeSet *set, Budget *budget);
extern void value_spool_write(ValueSpool *spool, Image value);
extern void value_spool_rewind(ValueSpool *spool);
extern bool value_spool_read(ValueSpool *spool, Image *value);

#endif
