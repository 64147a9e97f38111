/*
 * json_text.h
 *	  Turns JSON text of any size into jsonb.
 */
#ifndef COD3_JSON_TEXT_H
#define COD3_JSON_TEXT_H

#include "utils/jsonb.h"

#include "support/budget.h"

extern Jsonb *json_text_to_jsonb(const char *json, Size length);
extern void json_text_check_size(const Budget *budget, Size length);
extern void append_json_key(StringInfo object, const char *key);

static inline Jsonb *
json_string_to_jsonb(const char *json)
{
	return json_text_to_jsonb(json, strlen(json));
}

#endif
