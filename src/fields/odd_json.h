/*
 * odd_json.h
 *	  Carries into jsonb, and back, what the json type accepts and jsonb does not.
 */
#ifndef COD3_ODD_JSON_H
#define COD3_ODD_JSON_H

#include "utils/jsonb.h"

#include "fields/image.h"

extern bool json_is_odd(Image json);
extern Jsonb *odd_json_to_jsonb(Image json);
extern char *odd_json_from_jsonb(Jsonb *document);

#endif
