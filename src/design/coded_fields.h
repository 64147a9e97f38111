/*
 * coded_fields.h
 *	  Lists of the fields of a coded table, by their numbers, as names and as SQL.
 */
#ifndef COD3_CODED_FIELDS_H
#define COD3_CODED_FIELDS_H

#include "repairs/coded_reading.h"

extern List *coded_field_names(const CodedTable *table, const List *fields);
extern char *coded_fields_text(const CodedTable *table, const List *fields);
extern char *coded_fields_sql(const CodedTable *table, const List *fields);
extern List *coded_sortable_fields(const CodedTable *table, Relation rel);
extern bool coded_field_is_measured(const CodedTable *table, const CodedReading *reading,
									int field);

#endif
