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

#include "utils/memutils.h"

#include "fields/document.h"
#include "support/scratch.h"

/* One of the array elements that a row lies in, or at the outermost level the whole document. */
typedef struct Element
{
	const struct Element *outer;
	int nsteps;	   /* of its path */
	uint64 number; /* greater than that of any before it */
	JsonbValue value;
} Element;

typedef struct Row
{
	/* The values of a scope's columns, followed by those of its extras. */
	const Datum *values;
	const bool *nulls;

	/* The producer leaves the rest zero. */
	struct DecodedValue *decoded;
	struct LeafFinder *finder; /* which found its leaves, and under what number; see leaves.h */
	uint64 number;

	/* These are set while the row stands for one of its elements; see elements.c. */
	const Element *element;
	MemoryContext context; /* for what is decoded, which must outlast the element; or NULL */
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

/* The same in a memory context, which is then reset. */
static inline void
sink_accept_in(MemoryContext context, RowSink sink, Row *row, int64 copies)
{
	MemoryContext caller = MemoryContextSwitchTo(context);

	sink_accept(sink, row, copies);
	MemoryContextSwitchTo(caller);
	reset_scratch(context);
}

/* The element, or the document, that is so many steps down the path to an element's row. */
static inline const Element *
row_element_at(const Row *row, int nsteps)
{
	const Element *element = row->element;

	while (element->nsteps > nsteps)
		element = element->outer;
	Assert(element->nsteps == nsteps);
	return element;
}

extern Datum row_detoasted(Row *row, int position);
extern Jsonb *row_document(Row *row, const ScopeColumn *column);
extern bool row_find(Row *row, const ScopeColumn *column, const List *steps, JsonbValue *value);
extern bool row_leaf(Row *row, const ScopeColumn *column, const List *steps, JsonbValue *leaf);

#endif
