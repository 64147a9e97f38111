/*
 * field_statistics.h
 *	  Collects the statistics of a table's fields, in the first of the two scans of it.
 */
#ifndef COD3_FIELD_STATISTICS_H
#define COD3_FIELD_STATISTICS_H

#include "references/row_sample.h"

extern RowSample collect_field_statistics(Collection *collection, LogicalTapeSet *tapes);

/* Its steps, for a monitor to take as rows come and go. */
extern bool sum_value(ValueSums *sums, const Field *field, const Value *value, int64 copies,
					  HashedValue *hashed);
extern bool field_is_attribute(const Field *field);
extern void collection_add_attribute(Collection *collection, Attribute *attribute, Field *field,
									 const ValueSums *sums, SketchSummary summary);

#endif
