/*
 * reference_report.h
 *	  The rows of cod3_references.
 */
#ifndef COD3_REFERENCE_REPORT_H
#define COD3_REFERENCE_REPORT_H

#include "references/reference.h"
#include "reports/report.h"

extern const char *reference_kind_name(const Reference *reference);

/* Its items are References. */
extern const Report reference_report;

#endif
