/*
 * field.h
 *	  A field of a schema, with what has been learned about its values.
 */
#ifndef COD3_SCHEMA_FIELD_H
#define COD3_SCHEMA_FIELD_H

#include "fields/extended_json.h"
#include "fields/field_table.h"
#include "fields/hidden_type.h"
#include "fields/number_text.h"

#define LONG_STRING 1000
#define MAX_POINT_LENGTH 64

typedef struct IntegerRange
{
	int64 least;
	int64 greatest;
} IntegerRange;

#define NO_INTEGERS ((IntegerRange){PG_INT64_MAX, PG_INT64_MIN})

static inline void
integer_range_merge(IntegerRange *into, IntegerRange from)
{
	*into = (IntegerRange){Min(into->least, from.least), Max(into->greatest, from.greatest)};
}

static inline void
integer_range_add(IntegerRange *range, int64 integer)
{
	integer_range_merge(range, (IntegerRange){integer, integer});
}

/* What a schema wants to know of a field's strings and integers, beyond how many there are. */
typedef struct FieldTally
{
	SpellingTally spellings; /* of all its values */
	int64 wordy_strings;	 /* like "Berlin" or "red wine", and unlike "SKU-7" or "red-wine" */
	int64 point_strings;	 /* like "(48.9,2.4)" or "48.9, 2.4" */
	int longest;			 /* string, in characters, up to LONG_STRING */
	bool has_integers;		 /* as value_as_integer reads them */
	int64 least;			 /* of those, or 0 */
	int64 greatest;
} FieldTally;

/* Also reads a string of digits, since a column that was loaded as text holds the same numbers. */
static inline bool
value_as_integer(const Value *value, int64 *integer)
{
	if (value->kind != VALUE_INTEGER)
		return value->kind == VALUE_STRING && read_bare_integer(value->text, integer);
	*integer = value->integer;
	return true;
}

/* Every path is one, also a path that has only objects. */
typedef struct Field
{
	TableField base; /* named if the shape lists it */
	ColumnType type; /* of an ordinary column, or of its elements */
	FieldTally tally;

	/* The field of the path's group, and the group that encloses that one.  Either may be NULL. */
	struct Field *group;
	struct Field *outer_group;

	int64 rows_apart; /* if not 0, it was counted among so many rows, and not among the shape's */
	int64 visits;	  /* in all scans; see shape_position */
	void *state;	  /* the visitor's */
	bool wanted;	  /* see shape_revisit */
} Field;

extern const PathNode *path_named_step(const PathNode *path);
extern FieldFormat choose_path_format(const PathNode *path, const SpellingTally *spellings);

extern int string_length(Image text);
extern int field_depth(const Field *field);
extern bool field_is_object_id(const Field *field);
extern int64 field_count_scalars(const Field *field);
extern ValueKind field_usual_kind(const Field *field);
extern FieldFormat field_format(const Field *field);
extern HiddenType field_hidden_type(const Field *field);

static inline bool
field_in_document(const Field *field)
{
	return field->base.column->is_document;
}

#endif
