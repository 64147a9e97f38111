/*
 * instant.h
 *	  Reads a time, or a position in an order, out of a JSON value.
 */
#ifndef COD3_INSTANT_H
#define COD3_INSTANT_H

#include "utils/jsonb.h"

#include "fields/time_text.h"

/*
 * These depend on no setting, raise no error for any value, and return false if it is unreadable.
 */
extern bool time_of_json(const JsonbValue *value, TimeSpelling *time);
extern bool ordinal_from_json(const JsonbValue *value, JsonbValue *ordinal);

#endif
