/*
 * value.h
 *	  One view of a value, whether it comes from a column or from a document.
 */
#ifndef COD3_VALUE_H
#define COD3_VALUE_H

#include "utils/jsonb.h"

#include "fields/image.h"

typedef enum ValueKind
{
	VALUE_STRING,
	VALUE_INTEGER, /* a whole number that fits 64 bits, of whatever type */
	VALUE_DECIMAL, /* any other numeric */
	VALUE_BOOLEAN,
	VALUE_UUID,
	VALUE_OTHER, /* of a column whose type is none of these */
	VALUE_ARRAY, /* a JSON array; the kinds before it are scalars */

	/* These two count as no value. */
	VALUE_OBJECT,
	VALUE_NULL,
	NUM_VALUE_KINDS
} ValueKind;

typedef struct Value
{
	ValueKind kind;
	int64 integer;
	Image text;				/* of a string */
	Datum datum;			/* of a column, or a document's number or boolean */
	bool is_numeric;		/* is the datum a numeric? */
	const JsonbValue *json; /* NULL for a column's value */
} Value;

/* What it takes to read a column's values, or the elements of a column of arrays. */
typedef struct ColumnType
{
	Oid id; /* beneath any domain; InvalidOid inside a document */
	Oid collation;
	ValueKind kind; /* VALUE_DECIMAL for numeric, some of whose values are integers */
	int16 length;
	bool by_value;
	char alignment;
	bool bytewise; /* are its strings equal only if identical? */
	bool is_enum;
} ColumnType;

extern ColumnType column_type(Oid type, Oid collation);
extern void value_of_datum(Value *value, const ColumnType *type, Datum datum);
extern void value_of_json(Value *value, const JsonbValue *json);
extern void value_of_numeric(Value *value, const void *numeric);
extern Image value_text(const Value *value, const ColumnType *type);

#endif
