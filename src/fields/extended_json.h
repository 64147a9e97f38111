/*
 * extended_json.h
 *	  The objects in which MongoDB's extended JSON wraps a value, such as {"$numberLong": "7"}.
 */
#ifndef COD3_EXTENDED_JSON_H
#define COD3_EXTENDED_JSON_H

#include "utils/jsonb.h"

#include "fields/path_tree.h"
#include "fields/value.h"

/* One wrapper may hold another that comes after it here. */
typedef enum TypeWrapper
{
	WRAPPER_DATE,
	WRAPPER_LONG,
	WRAPPER_INT,
	WRAPPER_DOUBLE,
	WRAPPER_DECIMAL,
	WRAPPER_OBJECT_ID,
	WRAPPER_UUID,
	WRAPPER_SYMBOL,
	WRAPPER_REFERENCE,
	NO_WRAPPER
} TypeWrapper;

extern TypeWrapper path_wrapper(const PathNode *path);
extern const PathNode *path_unwrapped(const PathNode *path);
extern bool path_wraps_number(const PathNode *path);

extern TypeWrapper json_unwrap(JsonbValue *value, TypeWrapper last);
extern TypeWrapper value_unwrap(Value *value, JsonbValue *inner);

#endif
