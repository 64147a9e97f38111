/*
 * comparison.h
 *	  Chooses how a referring field is compared with a key, and makes the bytes that are compared.
 */
#ifndef COD3_COMPARISON_H
#define COD3_COMPARISON_H

#include "fields/coder.h"
#include "references/reference.h"

typedef enum Comparison
{
	COMPARE_NEVER,
	COMPARE_AS_NUMBERS,
	COMPARE_AS_TEXT,
	COMPARE_AS_UUIDS,
	COMPARE_AS_TIMES,
	COMPARE_BY_TYPE /* with the equality of the key's type and collation */
} Comparison;

/* How the field at one end of a pair is read.  Of the attribute, only its type matters to that. */
typedef struct ComparedField
{
	Attribute *attribute;
	Comparison comparison;
	FieldFormat format; /* it has no placeholders if all values count */
	const char *prefix; /* to be taken off, or NULL */
	bool trims;			/* are spaces at the end taken off? */
	bool is_key;		/* if so, a misfit is no value; else it is an orphan */
	Coder *coder;		/* for COMPARE_BY_TYPE, the caller sets one that both ends share */
	bool is_uncoded; /* if so, the bytes are a value's image, which only that coder can compare */
} ComparedField;

typedef struct ComparedFields
{
	ComparedField from;
	ComparedField to;
} ComparedFields;

extern Comparison choose_comparison(const Attribute *from, const Attribute *to);
extern ComparedFields compare_part(const Reference *reference, int part);
extern ComparedFields compare_exactly(Attribute *from, Attribute *to);
extern bool compared_fields_equal(const ComparedField *a, const ComparedField *b);
extern bool comparison_append_value(StringInfo bytes, const ComparedField *field,
									const Value *value);
extern bool comparison_in_subset(const Subset *subset, const Value *value);
extern Image text_less_prefix(Image text, const char *prefix);

/* Reads back a value of COMPARE_AS_NUMBERS, if it is an integer of 32 bits. */
static inline bool
comparison_small_integer(Image bytes, int32 *integer)
{
	if (bytes.length != 1 + sizeof(int32) || bytes.bytes[0] != '\0')
		return false;
	memcpy(integer, bytes.bytes + 1, sizeof(int32));
	return true;
}

/* What is left of a text without its prefix has no placeholders. */
static inline FieldFormat
format_behind_prefix(const ComparedField *field)
{
	return (FieldFormat){field->comparison == COMPARE_AS_UUIDS ? HIDDEN_UUID : HIDDEN_INTEGER};
}

/* Is it a column of a type of its own, whose values need not be read from text? */
static inline bool
is_native(const ComparedField *field)
{
	const Field *stored = field->attribute->field;

	return !field_in_document(stored) && stored->type.kind != VALUE_STRING &&
		   !stored->type.is_enum &&
		   (field->comparison != COMPARE_AS_TIMES || field->attribute->family == FAMILY_TIME);
}

#endif
