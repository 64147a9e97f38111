/*
 * sheet.h
 *	  A scope's rows in memory, as columns of codes.
 */
#ifndef COD3_SHEET_H
#define COD3_SHEET_H

#include "engine/clusters.h"
#include "rows/encoder.h"
#include "rows/source.h"
#include "rules/group_counter.h"

typedef struct Sheet
{
	Budget *budget;
	Runtime runtime;
	Encoder *encoder; /* knows the fields, and the values behind the codes */
	Columns columns;
	Size capacity; /* in rows */
} Sheet;

extern Sheet *sheet_create(Budget *budget, Encoder *encoder);
extern void sheet_append(Sheet *sheet, const Code *row);
extern void sheet_get_row(const Sheet *sheet, RowId number, Code *row);

extern Sheet *sheet_read(Source *source, const RowSink *also);

extern const FieldName *rule_encode(const Encoder *encoder, const Rule *rule, CodedRule *coded);
extern List *coded_rule_lhs(const Encoder *encoder, const CodedRule *rule);
extern char *coded_rule_text(const Encoder *encoder, const CodedRule *rule);

#endif
