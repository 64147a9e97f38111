/*
 * coded_table.h
 *	  A scope's rows in memory, as columns of codes.
 */
#ifndef COD3_CODED_TABLE_H
#define COD3_CODED_TABLE_H

#include "engine/clusters.h"
#include "rows/encoder.h"
#include "rows/source.h"
#include "rules/group_counter.h"

typedef struct CodedTable
{
	Budget *budget;
	Runtime runtime;
	Encoder *encoder; /* knows the fields, and the values behind the codes */
	Columns columns;
	Size capacity; /* in rows */
} CodedTable;

extern CodedTable *coded_table_create(Budget *budget, Encoder *encoder);
extern void coded_table_append(CodedTable *table, const Code *row);
extern void coded_table_arrange(CodedTable *table);
extern CodedTable *coded_table_select(Budget *budget, const CodedTable *table, const RowId *rows,
									  RowId nrows);
extern CodedTable *coded_table_project(Budget *budget, const CodedTable *table, const List *fields);
extern void coded_table_get_row(const CodedTable *table, RowId number, Code *row);

extern uint32 *coded_table_count_values(CodedTable *table, int field);

extern CodedTable *coded_table_read(Source *source, const RowSink *also);

extern const FieldName *rule_encode(const Encoder *encoder, const Rule *rule, CodedRule *coded);
extern List *coded_rule_lhs_numbers(const CodedRule *rule);
extern List *coded_rule_lhs(const Encoder *encoder, const CodedRule *rule);
extern char *coded_rule_text(const Encoder *encoder, const CodedRule *rule);

#endif
