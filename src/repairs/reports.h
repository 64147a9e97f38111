/*
 * reports.h
 *	  Recognizes a table in which several sources report on the same things.
 */
#ifndef COD3_REPORTS_H
#define COD3_REPORTS_H

#include "repairs/sheet.h"

extern bool rows_are_reports(Sheet *sheet, int subject, const Bitmapset *claims);

#endif
