/*
 * hidden_type.h
 *	  Chooses a field's placeholders, hidden type and format from the spellings of all its values.
 */
#ifndef COD3_HIDDEN_TYPE_H
#define COD3_HIDDEN_TYPE_H

#include "fields/field_format.h"
#include "fields/spelling_tally.h"

/* What is known of a field besides its values.  All zero stands for nothing. */
typedef struct FieldHints
{
	const char *name;	 /* of its column, or its last key */
	HiddenType declared; /* HIDDEN_FLOAT or HIDDEN_TIMESTAMP, by MongoDB's extended JSON */
	bool is_opaque;		 /* is it an object ID, whose digits mean nothing? */
} FieldHints;

extern FieldFormat choose_format(const SpellingTally *tally, FieldHints hints);

#endif
