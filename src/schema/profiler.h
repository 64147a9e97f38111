/*
 * profiler.h
 *	  Compares the counted values of one field.
 */
#ifndef COD3_PROFILER_H
#define COD3_PROFILER_H

#include "utils/sortsupport.h"

#include "fields/field_format.h"
#include "fields/lenient.h"
#include "schema/value_counts.h"

/* What the minimum and the maximum go by. */
typedef enum ValueOrder
{
	ORDER_NONE,
	ORDER_AS_READ, /* under the field's format */
	ORDER_AS_TEXT,
	ORDER_AS_STORED
} ValueOrder;

/* It lasts while its memory context and the counts do. */
typedef struct Profiler
{
	ValueCounts *counts;
	const ColumnType *type;
	FieldFormat format;
	ValueOrder order;
	Oid collation;
	SortSupportData sort; /* of a column's type; its comparator is NULL if there is none */

	/* Neighbouring values tend to be spelled alike. */
	Spelling last_spelling;
	ValueFit last_verdict;
} Profiler;

/* A value in hand.  Like a CountedValue, it is not copied. */
typedef struct HeldValue
{
	Code code;
	int64 copies;
	CountedValue counted;
	ValueFit verdict;
	TypedValue typed; /* see profiler_find_place */
} HeldValue;

/* All of these need a transaction, and may leak into the current memory context. */
extern Profiler *profiler_create(ValueCounts *counts, const FieldFormat *format);
extern void profiler_hold(Profiler *profiler, Code code, HeldValue *held);
extern bool profiler_find_place(const Profiler *profiler, HeldValue *held);
extern int profiler_compare_stored(Profiler *profiler, const HeldValue *a, const HeldValue *b);
extern const TypedValue *profiler_typed_value(const Profiler *profiler, HeldValue *held);
extern bool profiler_is_less(Profiler *profiler, HeldValue *a, HeldValue *b);

#endif
