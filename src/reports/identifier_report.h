/*
 * identifier_report.h
 *	  The rows of cod3_identifiers.
 */
#ifndef COD3_IDENTIFIER_REPORT_H
#define COD3_IDENTIFIER_REPORT_H

#include "reports/report.h"
#include "schema/identifiers.h"

#define DEFAULT_MAX_SIZE 3

/* Its items are Identifiers. */
extern const Report identifier_report;

#endif
