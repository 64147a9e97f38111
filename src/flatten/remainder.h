/*
 * remainder.h
 *	  Divides a document among the columns and the children of a flat relation, and gives the rest.
 */
#ifndef COD3_REMAINDER_H
#define COD3_REMAINDER_H

#include "fields/lenient.h"

/* What a relation takes from its documents, at one path and below it. */
typedef struct Takings Takings;

/* Steps through the elements of an array or the entries of a map, which are the rows of a child. */
typedef struct Members
{
	JsonbIterator *iterator; /* NULL if there are no more */
	const List *except_keys;
	Image key; /* of the present entry */
} Members;

extern List *json_path_parse(const char *text);
extern char *json_path_format(const List *keys);

extern bool json_scalar_text(const JsonbValue *value, Image *text);
extern Members members_open(const JsonbValue *value, bool is_map, const List *except_keys);
extern bool members_next(Members *members, JsonbValue *member);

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
