/*
 * coded_part.h
 *	  Rows that one process has coded, on their way to another's encoder.
 */
#ifndef COD3_CODED_PART_H
#define COD3_CODED_PART_H

#include "rows/encoder.h"

/* Takes rows as an encoder would have coded them. */
typedef struct CodeSink
{
	Encoder *encoder; /* which must admit every path */
	void (*accept)(void *arg, const Code *row);

	/* If set, called before each part, when no code is held.  It may empty the dictionaries. */
	void (*make_room)(void *arg);
	void *arg;
} CodeSink;

typedef struct PartWriter PartWriter;

/* Takes a part, which is aligned and lasts only for the call. */
typedef void (*PartSender)(void *arg, Image part);

extern Size part_writer_min_memory(const Scope *scope);
extern PartWriter *part_writer_create(Budget *budget, const Scope *scope, Size memory,
									  PartSender send, void *arg);
extern bool part_writer_can_take(const PartWriter *writer, const Row *row);
extern RowSink part_writer_sink(PartWriter *writer);
extern void part_writer_flush(PartWriter *writer);

extern void part_merge(const char *part, const CodeSink *sink);

#endif
