/*
 * reference_report.h
 *	  The rows of cod3_references.
 */
#ifndef COD3_REFERENCE_REPORT_H
#define COD3_REFERENCE_REPORT_H

#include "references/reference_search.h"
#include "reports/report.h"

#define DEFAULT_REFERENCE_OPTIONS \
	((ReferenceOptions){.compare_values = true, \
						.min_score = DEFAULT_MIN_SCORE, \
						.min_support = DEFAULT_MIN_SUPPORT})

/* The places of some of its columns. */
typedef enum ReferenceColumn
{
	REFERENCE_FROM_REL,
	REFERENCE_FROM_FIELDS,
	REFERENCE_TO_REL,
	REFERENCE_TO_FIELDS,
	REFERENCE_ORPHANS = 6,
	REFERENCE_FILTER = 12
} ReferenceColumn;

extern const char *reference_kind_name(const Reference *reference);

/* Its items are References. */
extern const Report reference_report;

#endif
