/*
 * document.h
 *	  Reads the values of json and jsonb columns.
 */
#ifndef COD3_DOCUMENT_H
#define COD3_DOCUMENT_H

#include "utils/jsonb.h"

#include "fields/column.h"

/* The types of a leaf, in the order of their names. */
typedef enum JsonType
{
	JSON_TYPE_ARRAY,
	JSON_TYPE_BOOLEAN,
	JSON_TYPE_NUMBER,
	JSON_TYPE_STRING,
	NUM_JSON_TYPES
} JsonType;

extern Jsonb *document_jsonb(const ScopeColumn *column, Datum document);
extern bool json_follow_keys(JsonbValue *value, const List *steps, int first, int end);

/* A whole document as a value: a scalar, or else a jbvBinary. */
static inline void
jsonb_as_value(Jsonb *jsonb, JsonbValue *value)
{
	if (JB_ROOT_IS_SCALAR(jsonb))
		*value = *getIthJsonbValueFromContainer(&jsonb->root, 0);
	else
		JsonbToJsonbValue(jsonb, value);
}

static inline bool
is_json_object(const JsonbValue *value)
{
	return value->type == jbvBinary && JsonContainerIsObject(value->val.binary.data);
}

static inline bool
is_json_array(const JsonbValue *value)
{
	return value->type == jbvBinary && !JsonContainerIsObject(value->val.binary.data);
}

/* A leaf is what a field can have as its value: a string, a number, a boolean or a whole array. */
static inline bool
is_json_leaf(const JsonbValue *value)
{
	return value->type != jbvNull && !is_json_object(value);
}

static inline JsonType
json_type_of(const JsonbValue *leaf)
{
	return leaf->type == jbvString	  ? JSON_TYPE_STRING
		   : leaf->type == jbvNumeric ? JSON_TYPE_NUMBER
		   : leaf->type == jbvBool	  ? JSON_TYPE_BOOLEAN
									  : JSON_TYPE_ARRAY;
}

#endif
