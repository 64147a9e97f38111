/*
 * row.h
 *	  One row on its way from a scan or from capture to whatever consumes it.
 *
 * A row is decoded on demand and remembers the result, so a document is detoasted and parsed once
 * however many consumers read it.  The decoded form lies in the memory context that is current
 * when it is first asked for.  A consumer must therefore ask in the context in which its sink was
 * called, which the producer resets after each row.
 */
#ifndef COD3_ROW_H
#define COD3_ROW_H

#include "fields/document.h"

typedef struct Row
{
	/* The values of a scope's columns, followed by those of its extras. */
	const Datum *values;
	const bool *nulls;

	/* The producer leaves the rest zero. */
	struct DecodedValue *decoded;
	struct LeafFinder *finder; /* which found its leaves, and under what number; see leaves.h */
	uint64 number;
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

extern Datum row_detoasted(Row *row, int position);
extern Jsonb *row_document(Row *row, const ScopeColumn *column);
extern bool row_leaf(Row *row, const ScopeColumn *column, const List *steps, JsonbValue *leaf);

#endif
