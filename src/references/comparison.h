/*
 * comparison.h
 *	  Chooses how a referring field is compared with a key, and compares them in C and in SQL.
 */
#ifndef COD3_COMPARISON_H
#define COD3_COMPARISON_H

#include "fields/coder.h"
#include "references/collection.h"

typedef enum Comparison
{
	COMPARE_NEVER,
	COMPARE_AS_NUMBERS,
	COMPARE_AS_TEXT,
	COMPARE_AS_UUIDS,
	COMPARE_BY_TYPE /* with the equality of the key's type and collation */
} Comparison;

extern Comparison choose_comparison(const Attribute *from, const Attribute *to);
extern bool comparison_append_value(StringInfo bytes, Comparison comparison,
									const Attribute *attribute, const Value *value, Coder *coder);
extern char *comparison_presence_sql(const Attribute *from, const char *value, const Attribute *to);
extern char *comparison_sql(const Attribute *from, const char *from_value, const Attribute *to,
							const char *to_value);
extern bool comparison_in_subset(const Subset *subset, const Value *value);
extern char *comparison_subset_sql(const Subset *subset, const char *value);

/* Reads back a value of COMPARE_AS_NUMBERS, if it is an integer of 32 bits. */
static inline bool
comparison_small_integer(Image bytes, int32 *integer)
{
	if (bytes.length != 1 + sizeof(int32) || bytes.bytes[0] != '\0')
		return false;
	memcpy(integer, bytes.bytes + 1, sizeof(int32));
	return true;
}

#endif
