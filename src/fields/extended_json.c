/*
 * extended_json.c
 *	  The objects in which MongoDB's extended JSON wraps a value, such as {"$numberLong": "7"}.
 */
#include "compat.h"

#include "fields/document.h"
#include "fields/extended_json.h"

static const char *const wrapper_keys[NO_WRAPPER] = {
	[WRAPPER_DATE] = "$date",
	[WRAPPER_LONG] = "$numberLong",
	[WRAPPER_INT] = "$numberInt",
	[WRAPPER_DOUBLE] = "$numberDouble",
	[WRAPPER_DECIMAL] = "$numberDecimal",
	[WRAPPER_OBJECT_ID] = "$oid",
	[WRAPPER_UUID] = "$uuid",
	[WRAPPER_SYMBOL] = "$symbol",
	[WRAPPER_REFERENCE] = "$id",
};

/* The wrapper that a path's last key names.  The path may be NULL. */
TypeWrapper
path_wrapper(const PathNode *path)
{
	if (path == NULL || path->step != STEP_KEY || *path->key.bytes != '$')
		return NO_WRAPPER;
	for (TypeWrapper wrapper = 0; wrapper < NO_WRAPPER; wrapper++)
		if (strcmp(path->key.bytes, wrapper_keys[wrapper]) == 0)
			return wrapper;
	return NO_WRAPPER;
}

/* The path whose value this one wraps, or else the path itself. */
const PathNode *
path_unwrapped(const PathNode *path)
{
	return path_wrapper(path) != NO_WRAPPER ? path_unwrapped(path->parent) : path;
}

/* Is it the text of a number?  The $numberLong inside a $date is that of a time. */
bool
path_wraps_number(const PathNode *path)
{
	TypeWrapper wrapper = path_wrapper(path);

	return wrapper >= WRAPPER_LONG && wrapper <= WRAPPER_DECIMAL &&
		   path_wrapper(path->parent) != WRAPPER_DATE;
}

/* Takes off the wrappers up to "last" in their order.  Returns the outermost that it took off. */
TypeWrapper
json_unwrap(JsonbValue *value, TypeWrapper last)
{
	TypeWrapper outermost = NO_WRAPPER;

	for (TypeWrapper wrapper = 0; wrapper <= last; wrapper++)
	{
		const char *key = wrapper_keys[wrapper];

		if (!is_json_object(value) || JsonContainerSize(value->val.binary.data) != 1)
			break;
		if (getKeyJsonValueFromContainer(value->val.binary.data, key, (int) strlen(key), value))
			outermost = Min(outermost, wrapper);
	}
	return outermost;
}

/* Views what an object wraps as a value, which "inner" backs.  Returns the outermost wrapper. */
TypeWrapper
value_unwrap(Value *value, JsonbValue *inner)
{
	TypeWrapper wrapper;

	Assert(value->kind == VALUE_OBJECT);
	*inner = *value->json;
	wrapper = json_unwrap(inner, WRAPPER_SYMBOL);
	value_of_json(value, inner);
	return wrapper;
}
