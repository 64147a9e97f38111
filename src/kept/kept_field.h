/*
 * kept_field.h
 *	  What is kept of one field's values, as they come and go.
 */
#ifndef COD3_KEPT_FIELD_H
#define COD3_KEPT_FIELD_H

#include "kept/kept_attribute.h"
#include "kept/range_summaries.h"
#include "reports/schema_report.h"

#define NO_SLOT (-1)

/* The table's rows, or the members of an array or a map. */
typedef struct CodedGroup
{
	bool is_coded; /* have some KeptRows its members for their rows, or those of a group inside? */
	int nslots;
	struct CodedMember *members; /* in the present row, the last first */
} CodedGroup;

/* It is its Field's state. */
typedef struct KeptField
{
	Field *field;
	Budget *budget;
	ValueCounts *counts; /* NULL until it has had a value */
	FieldFormat format;	 /* as last settled */
	ValueFacts facts;	 /* likewise */
	KeptAttribute as_attribute;

	/* For row_assembly.c. */
	int slot;
	CodedGroup as_group;

	/* Private to kept_field.c. */
	bool has_changed;
	RangeSummaries summaries;
	PatternTally *patterns;
	int64 *lengths; /* by a string's length in characters, something positive if one has it */
	Size nlengths;
} KeptField;

extern KeptField *kept_field_create(Field *field, Budget *budget);
extern void kept_field_free(KeptField *kept);
extern Code kept_field_add(KeptField *kept, const Value *value, int64 copies);
extern Code kept_field_code(KeptField *kept, const Value *value);
extern bool kept_field_settle(KeptField *kept);
extern Code *kept_field_compact(KeptField *kept);

static inline KeptField *
kept_field_of(const Field *field)
{
	return field->state;
}

#endif
