/*
 * coded_value.h
 *	  A field with a coded value, as text and as SQL.
 *
 * All of these need a transaction.  Under pin_expression_settings, their SQL means the same in any
 * session.
 */
#ifndef COD3_CODED_VALUE_H
#define COD3_CODED_VALUE_H

#include "fields/value_sql.h"
#include "rows/encoder.h"

typedef struct CodedValue
{
	const char *name;
	const ScopeColumn *column;
	List *steps; /* the keys that lead to the field within its column */
	const Coder *coder;
	Code code;
} CodedValue;

extern CodedValue coded_value_of(const Encoder *encoder, int field, Code code);
extern char *coded_value_text(const CodedValue *coded);
extern char *coded_value_json(const CodedValue *coded);
extern FieldValue coded_value_decode(const CodedValue *coded);
extern char *coded_values_assignment_sql(const List *coded_values);

#define coded_value_match_sql(coded) field_match_sql(coded_value_decode(coded))
#define coded_value_search_sql(coded) field_search_sql(coded_value_decode(coded))
#define coded_value_guard_sql(coded) field_guard_sql(coded_value_decode(coded))

#endif
