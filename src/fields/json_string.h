/*
 * json_string.h
 *	  Tells whether a string holds a JSON object or array.
 */
#ifndef COD3_JSON_STRING_H
#define COD3_JSON_STRING_H

#include "fields/image.h"

extern bool is_json_string(Image text);

#endif
