/*
 * source_reports.h
 *	  Recognizes a table in which several sources report on the same things.
 */
#ifndef COD3_SOURCE_REPORTS_H
#define COD3_SOURCE_REPORTS_H

#include "repairs/coded_table.h"

extern bool rows_are_reports(CodedTable *table, int subject, const Bitmapset *claims);

#endif
