/*
 * remainder.h
 *	  Divides a document among the columns and the children of a flat relation, and gives the rest.
 */
#ifndef COD3_REMAINDER_H
#define COD3_REMAINDER_H

#include "fields/lenient.h"

/* What a relation takes from its documents, at one path and below it. */
typedef struct Takings Takings;

extern List *json_path_parse(const char *text);
extern char *json_path_format(const List *keys);

extern bool json_scalar_text(const JsonbValue *value, Image *text);
extern bool json_has_entries(const JsonbValue *value);
extern bool key_is_among(Image key, const List *keys);

/* Texts cannot tell the JSON number 1.500 from the string "1.500", which is then 1500. */
static inline bool
format_needs_json(const FieldFormat *format)
{
	return format->decimal_comma;
}

extern char *taken_scalars_text(const List *keys, const FieldFormat *format);
extern char *taken_members_text(const List *keys, bool is_map);
extern Takings *takings_parse(const List *texts);
extern Jsonb *document_remainder(Jsonb *document, const Takings *takings);

#endif
