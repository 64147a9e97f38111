/*
 * field_statistics.h
 *	  Collects the statistics of a table's fields, in the first of the two scans of it.
 */
#ifndef COD3_FIELD_STATISTICS_H
#define COD3_FIELD_STATISTICS_H

#include "references/row_sample.h"

extern RowSample collect_field_statistics(Collection *collection, ByteFile *spool_file);

/* Its steps, for a monitor to take as rows come and go. */
extern bool field_is_attribute(const Field *field);
extern void collection_add_attribute(Collection *collection, Attribute *attribute, Field *field,
									 const ValueSums *sums, SketchSummary summary);

static inline void
sum_integer(ValueSums *sums, const HashedValue *hashed, int64 copies)
{
	sums->whole += hashed->is_padded ? 0 : copies;
	sums->min = Min(sums->min, hashed->integer);
	sums->max = Max(sums->max, hashed->integer);
}

/*
 * Returns false for what counts as no value.  Negative copies take a value away from all but the
 * least and the greatest.
 */
static inline bool
sum_value(ValueSums *sums, const Field *field, const Value *value, int64 copies,
		  HashedValue *hashed)
{
	if (value->kind == VALUE_ARRAY || (value->kind == VALUE_STRING && is_placeholder(value->text)))
		return false;
	sums->values += copies;
	if (value->kind == VALUE_INTEGER)
	{
		*hashed = hashed_integer(value->integer);
		sum_integer(sums, hashed, copies);
		return true;
	}
	*hashed = hash_of_value(value, &field->type);
	if (hashed->is_integer)
		sum_integer(sums, hashed, copies);
	sums->strings += value->kind == VALUE_STRING ? copies : 0;
	sums->bytes += copies * (int64) hashed->length;
	if (unlikely(hashed->is_padded | hashed->is_huge | hashed->is_odd | hashed->has_spaces))
	{
		sums->padded += copies * hashed->is_padded;
		sums->huge += copies * hashed->is_huge;
		sums->odd += copies * hashed->is_odd;
		sums->spaced += copies * hashed->has_spaces;
	}
	return true;
}

#endif
