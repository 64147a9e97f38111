/*
 * tape.h
 *	  Sequences of values in one temporary file, written once and then read any number of times.
 */
#ifndef COD3_KEYS_TAPE_H
#define COD3_KEYS_TAPE_H

#include "utils/logtape.h"

#include "fields/dictionary.h"

typedef struct Tape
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
} Tape;

extern Tape *tape_create(LogicalTapeSet *set, Budget *budget);
extern void tape_write(Tape *tape, Image value);
extern void tape_rewind(Tape *tape);
extern bool tape_read(Tape *tape, Image *value);

#endif
