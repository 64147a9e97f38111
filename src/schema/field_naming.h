/*
 * field_naming.h
 *	  Interprets a field's name in the light of its place in the schema.
 */
#ifndef COD3_FIELD_NAMING_H
#define COD3_FIELD_NAMING_H

#include "schema/shape.h"
#include "words/name_meaning.h"

extern Naming name_field(Vocabulary *vocabulary, const Shape *shape, const Field *field,
						 const Words *table);

#endif
