/*
 * field_format.h
 *	  How all the values of one field are read, and which spellings fit that.
 */
#ifndef COD3_FIELD_FORMAT_H
#define COD3_FIELD_FORMAT_H

#include "fields/spelling.h"

typedef enum HiddenType
{
	HIDDEN_NONE,
	HIDDEN_INTEGER,
	HIDDEN_FLOAT,
	HIDDEN_BOOLEAN,
	HIDDEN_DATE,
	HIDDEN_TIMESTAMP,
	HIDDEN_UUID,
	HIDDEN_JSON
} HiddenType;

/* Why values that look like numbers or times have no hidden type. */
typedef enum FormatDoubt
{
	DOUBT_NONE,
	DOUBT_ORDER,	   /* 01/02/2024 */
	DOUBT_BOTH_ORDERS, /* 31/01/2024 and 01/31/2024 */
	DOUBT_YEAR_FIRST,  /* 17/06/09 and 17/06/10 */
	DOUBT_CENTURY,	   /* 31/01/55 */
	DOUBT_CALENDAR,	   /* 13/05/2567 */
	DOUBT_ZONE,		   /* 10:30 IST */
	DOUBT_COMMA,	   /* 1,234 */
	DOUBT_POINT,	   /* 1.230 and 987 */
	DOUBT_BOTH_MARKS,  /* 1.5 and 1,5 */
	DOUBT_UNITS,	   /* 5 kg and 5 lb */
	DOUBT_VERSION,	   /* 1.9 and 1.10 */
	DOUBT_LIST,		   /* 1,2 and 1,2,3 */
	DOUBT_PADDING,	   /* 01907 */
	DOUBT_CODE		   /* +4930123456, or 555 123 456 */
} FormatDoubt;

typedef struct FieldFormat
{
	/* These decide how a value is read. */
	HiddenType type; /* also where the values are stored as that type */
	uint32 markers;	 /* those that are placeholders, as a MARKER_BIT each */
	bool decimal_comma;
	bool is_grouped;  /* may numbers have thousands separators? */
	bool is_unpadded; /* is a number with leading zeros a code, and so a misfit? */
	bool is_huge;	  /* may integers be beyond 64 bits? */
	Unit unit;
	TimeFormat time_format;
	bool any_year; /* is every number a time, however far from the present? */

	/* The rest is what the field's values showed. */
	bool is_hidden; /* are some stored as another type than the one that they are read as? */
	FormatDoubt doubt;
	bool lacks_zones;
	bool has_short_years;
	HiddenType castable; /* HIDDEN_FLOAT or HIDDEN_UUID if a plain cast reads every value */
	int64 values;		 /* that are neither of the next two */
	int64 placeholders;
	int64 misfits;
} FieldFormat;

typedef enum ValueFit
{
	READ_VALUE,
	READ_PLACEHOLDER,
	READ_MISFIT
} ValueFit;

extern ValueFit format_verdict(const FieldFormat *format, Spelling spelling);
extern bool format_is_placeholder(const FieldFormat *format, const Value *value,
								  const ColumnType *type);
extern bool formats_read_alike(const FieldFormat *a, const FieldFormat *b);
extern FieldFormat format_as(const FieldFormat *format, HiddenType type);

extern const char *hidden_type_name(HiddenType type);
extern char *format_description(const FieldFormat *format);
extern char *format_argument_text(const FieldFormat *format);
extern FieldFormat format_from_argument(HiddenType type, const char *text);

static inline bool
is_number_type(HiddenType type)
{
	return type == HIDDEN_INTEGER || type == HIDDEN_FLOAT;
}

static inline bool
is_time_type(HiddenType type)
{
	return type == HIDDEN_DATE || type == HIDDEN_TIMESTAMP;
}

/* Are its times written as numbers, such as epochs? */
static inline bool
format_has_digit_times(const FieldFormat *format)
{
	return is_time_type(format->type) && format->time_format >= TIME_COMPACT;
}

#endif
