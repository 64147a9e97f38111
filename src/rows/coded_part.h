/*
 * coded_part.h
 *	  Rows that a parallel worker has coded, on their way to the leader's encoder.
 */
#ifndef COD3_CODED_PART_H
#define COD3_CODED_PART_H

#include "rows/encoder.h"
#include "rows/parallel_scan.h"

/* Takes rows as an encoder would have coded them. */
typedef struct CodeSink
{
	Encoder *encoder; /* which must admit every path */
	void (*accept)(void *arg, const Code *row);

	/* The same for rows by field, whose codes it may change. */
	void (*accept_columns)(void *arg, Code **columns, int nrows);

	/*
	 * If set, it is called after each part or batch, when no code is held.  It may empty the
	 * dictionaries.
	 */
	void (*make_room)(void *arg);
	void *arg;
} CodeSink;

extern ScanPartSink coded_part_sink(CodeSink *sink);

#endif
