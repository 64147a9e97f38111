/*
 * instant.h
 *	  Reads a time, or a position in an order, out of a JSON value.
 */
#ifndef COD3_INSTANT_H
#define COD3_INSTANT_H

#include "datatype/timestamp.h"
#include "utils/jsonb.h"

/* Both depend on no setting, raise no error for any value, and return false if it is unreadable. */
extern bool instant_from_json(const JsonbValue *value, TimestampTz *instant);
extern bool ordinal_from_json(const JsonbValue *value, JsonbValue *ordinal);

#endif
