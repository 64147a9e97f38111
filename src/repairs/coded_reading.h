/*
 * coded_reading.h
 *	  The format of each field of a coded table, and which of its codes are placeholders.
 */
#ifndef COD3_CODED_READING_H
#define COD3_CODED_READING_H

#include "fields/lenient.h"
#include "repairs/coded_table.h"

typedef struct CodedReading CodedReading;

extern CodedReading *coded_reading_create(Budget *budget, CodedTable *table);
extern const FieldFormat *coded_reading_format(const CodedReading *reading, int field);
extern const SpellingTally *coded_reading_tally(const CodedReading *reading, int field);
extern bool coded_reading_has_placeholders(const CodedReading *reading, int field);
extern int coded_reading_count_fields_with(const CodedReading *reading, Marker marker);
extern bool coded_reading_is_placeholder(CodedReading *reading, int field, Code code);
extern void coded_reading_clear(CodedReading *reading, CodedTable *table);
extern char *coded_reading_filter(const CodedReading *reading, const List *fields);

#endif
