/*
 * field_statistics.h
 *	  Collects the statistics of a table's fields, in the first of the two scans of it.
 */
#ifndef COD3_FIELD_STATISTICS_H
#define COD3_FIELD_STATISTICS_H

#include "references/row_sample.h"

extern RowSample collect_field_statistics(Collection *collection, LogicalTapeSet *tapes);

#endif
