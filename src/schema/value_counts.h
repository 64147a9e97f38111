/*
 * value_counts.h
 *	  The distinct values of one field, and how often each occurs.
 */
#ifndef COD3_VALUE_COUNTS_H
#define COD3_VALUE_COUNTS_H

#include "fields/dictionary.h"
#include "fields/equality.h"
#include "fields/spelling_tally.h"
#include "schema/stand_in.h"

/* About what a distinct value takes in memory, besides its bytes. */
#define VALUE_OVERHEAD 48

typedef struct ValueCounts ValueCounts;

/* Copies of one form of a value, by which counts are moved and merged.  They may be negative. */
typedef struct CountedForm
{
	ValueImage form;
	Spelling spelling;
	int64 copies;
} CountedForm;

typedef void (*FormCallback)(void *arg, Code code, const CountedForm *counted);

/* It points into itself and into the counts, so it is not copied, and lasts until they change. */
typedef struct CountedValue
{
	Value value;	 /* a string may have its text alone, with no datum */
	Image image;	 /* bytes that no other value of the field has */
	bool is_cut;	 /* is the text only the first SHOWN_LENGTH characters of a long string? */
	bool is_printed; /* is it the text of a value whose type has no equality, and nothing more? */
	Spelling spelling;

	/* Room for what the members above point to. */
	JsonbValue json;
	uint64 space;
} CountedValue;

extern ValueCounts *value_counts_create(Budget *budget, const ColumnType *type);
extern void value_counts_free(ValueCounts *counts);
extern void value_counts_set_meter(ValueCounts *counts, Size *meter);
extern Size value_counts_size(const ValueCounts *counts);
extern void value_counts_reserve(ValueCounts *counts, Code count);
extern bool value_counts_expect(ValueCounts *counts, const Value *value);
extern Code value_counts_add(ValueCounts *counts, const Value *value, int64 copies);
extern Spelling value_counts_spelling(const ValueCounts *counts, Code code, const Value *value);
extern bool value_counts_has_variants(const ValueCounts *counts);
extern Code *value_counts_compact(ValueCounts *counts);

extern void value_counts_list_forms(const ValueCounts *counts, FormCallback take, void *arg);
extern Code value_counts_add_form(ValueCounts *counts, const CountedForm *counted);
extern Code value_counts_copy_value(ValueCounts *into, ValueCounts *from, Code code);

extern const ColumnType *value_counts_type(const ValueCounts *counts);
extern int64 value_counts_distinct(const ValueCounts *counts);
extern void value_counts_tally(const ValueCounts *counts, SpellingTally *tally, Budget *budget);

/* The values have the codes from 1 to the last.  One that has been taken away has no copies. */
extern Code value_counts_last_code(const ValueCounts *counts);
extern int64 value_counts_copies(const ValueCounts *counts, Code code);
extern Spelling value_counts_usual_spelling(ValueCounts *counts, Code code);
extern ValueImage value_counts_first_form(const ValueCounts *counts, Code code, uint64 *space);
extern void value_counts_get(ValueCounts *counts, Code code, CountedValue *result);

#endif
