/*
 * coded_table.h
 *	  A scope's rows as columns of codes.
 */
#ifndef COD3_CODED_TABLE_H
#define COD3_CODED_TABLE_H

#include "coded/paged_clusters.h"
#include "rows/encoder.h"
#include "rows/source.h"
#include "rules/group_counter.h"

typedef struct CodedTable
{
	Budget *budget;
	Runtime runtime;
	Encoder *encoder; /* knows the fields, and the values behind the codes */
	Columns columns;  /* always with "arrays", and with "codes" only if those are in memory */
	Size capacity;	  /* in rows, of a table that is appended to */
	Pager *pager;	  /* for whatever is kept by row or by code */
} CodedTable;

extern CodedTable *coded_table_begin(Budget *budget, Pager *pager, Encoder *encoder);
extern CodedTable *coded_table_create(Budget *budget, Encoder *encoder);
extern void coded_table_append(CodedTable *table, const Code *row);
extern CodedTable *coded_table_of_columns(Budget *budget, const CodedTable *table, int nfields,
										  RowId nrows, PagedArray *const *arrays);
extern CodedTable *coded_table_project(Budget *budget, const CodedTable *table, const List *fields);
extern void coded_table_get_row(const CodedTable *table, RowId number, Code *row);

extern PagedArray *coded_table_count_rows(CodedTable *table, int field, Pager *pager);
extern void coded_table_splitter(CodedTable *table, Splitter *splitter, bool distinct_nulls,
								 int nlevels);

extern const FieldName *rule_encode(const Encoder *encoder, const Rule *rule, CodedRule *coded);
extern List *coded_rule_lhs_numbers(const CodedRule *rule);
extern List *coded_rule_lhs(const Encoder *encoder, const CodedRule *rule);
extern char *coded_rule_text(const Encoder *encoder, const CodedRule *rule);

static inline Code
coded_table_code(const CodedTable *table, int field, RowId row)
{
	return paged_word(table->columns.arrays[field], row);
}

static inline void
coded_table_set_code(CodedTable *table, int field, RowId row, Code code)
{
	paged_set_word(table->columns.arrays[field], row, code);
}

#endif
