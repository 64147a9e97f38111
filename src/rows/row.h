/*
 * row.h
 *	  One row on its way from a scan or from capture to whatever consumes it.
 */
#ifndef COD3_ROW_H
#define COD3_ROW_H

/* The values of a scope's columns, followed by those of its extras. */
typedef struct Row
{
	const Datum *values;
	const bool *nulls;
} Row;

/* Takes rows, each of which lasts only for the call.  Negative "copies" take rows away. */
typedef struct RowSink
{
	void (*accept)(void *arg, Row *row, int64 copies);
	void *arg;
} RowSink;

static inline void
sink_accept(RowSink sink, Row *row, int64 copies)
{
	sink.accept(sink.arg, row, copies);
}

#endif
