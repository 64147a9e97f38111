/*
 * json_facts.h
 *	  What a JSON Schema can say of each field of a shape: its types, format and enumeration.
 */
#ifndef COD3_JSON_FACTS_H
#define COD3_JSON_FACTS_H

#include "schema/shape.h"
#include "words/words.h"

/* A set of ValueKinds. */
#define KIND_BIT(kind) (1U << (kind))
#define ANY_JSON_TYPE 0U

extern Visitor json_facts_visitor(void *arg, Shape *shape);

/* These take fields of a shape that such a visitor has learned. */
extern uint32 json_types_of(const Shape *shape, const Field *field);
extern const char *json_format_of(const Field *field);
extern List *json_strings_of(const Field *field);
extern bool json_strings_are_closed(Vocabulary *vocabulary, const Field *field);

#endif
