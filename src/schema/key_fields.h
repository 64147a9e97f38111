/*
 * key_fields.h
 *	  The coded fields from which identifiers are made.
 */
#ifndef COD3_KEY_FIELDS_H
#define COD3_KEY_FIELDS_H

#include "schema/identifier_score.h"

typedef struct KeyField
{
	Field *field;
	Naming naming;
	CodedColumn coded;
} KeyField;

/* Some fields of a relation's rows, or of the members of one of its arrays or maps. */
typedef struct KeyFields
{
	UniqueRequest request; /* its columns are the fields' codes */
	List *fields;		   /* KeyField, in field order */
	const Field *group;	   /* NULL for rows */
} KeyFields;

extern KeyFields key_fields_subset(const KeyFields *all, List *fields);
extern Identifier *key_fields_identifier(const KeyFields *fields, const Combination *combination,
										 const Identifier *facts);
extern bool identifier_has_field(const Identifier *identifier, const Field *field);

static inline KeyField *
key_field(const KeyFields *fields, int column)
{
	return list_nth(fields->fields, column);
}

#endif
