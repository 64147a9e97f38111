/*
 * tape.h
 *	  Sequences of values in one temporary file, written once and then read any number of times.
 */
#ifndef COD3_TAPE_H
#define COD3_TAPE_H

#include "lib/stringinfo.h"
#include "utils/logtape.h"

#include "rows/dictionary.h"

typedef struct Tape
{
	Budget *budget;
	LogicalTape *file;
	int64 count; /* of values */
	int64 bytes;
	bool frozen;
} Tape;

extern Tape *tape_create(LogicalTapeSet *set, Budget *budget);
extern void tape_write(Tape *tape, Image value);
extern void tape_rewind(Tape *tape);
extern bool tape_read(Tape *tape, StringInfo buffer, Image *value);

#endif
