/*
 * field.h
 *	  The tree of a column's paths, with what has been counted at each.
 *
 * Unlike a PathTree, this one goes through arrays, and can fold the keys of an object into one
 * step.
 */
#ifndef COD3_KEYS_FIELD_H
#define COD3_KEYS_FIELD_H

#include "fields/hidden_type.h"
#include "fields/path_tree.h"
#include "fields/value.h"
#include "rows/scope.h"
#include "support/budget.h"

typedef struct Tally
{
	int64 visits; /* the sum of "kinds" */
	int64 kinds[NUM_VALUE_KINDS];
	int64 rows; /* that have at least one value */
	int64 last_row;
	SpellingTally strings;
	int64 wordy_strings; /* like "Berlin" or "red wine", and unlike "SKU-7" or "red-wine" */
	int longest;		 /* string, in characters, but not far beyond LONG_STRING */
	int64 least;		 /* of the integers, if there are any */
	int64 greatest;
} Tally;

#define LONG_STRING 1000

typedef struct Field
{
	struct Field *parent;
	struct Field *group; /* the nearest [*] or .* at or above it; NULL if a row has one value */
	const ScopeColumn *column;
	ColumnType type;
	PathStep step;
	Image key; /* of a STEP_KEY; also a C string */
	int nsteps;
	PathVerdict verdict;
	bool pinned; /* named by the scope, and so never folded into .* */

	struct Field **members; /* the STEP_KEY children, in jsonb's order */
	int nmembers;
	Size capacity;
	struct Field *elements;
	struct Field *any_key; /* set if the object is a map */

	Tally tally;
	char *name;	 /* set once the shape is known */
	void *state; /* the visitor's */
	bool wanted; /* see shape_revisit */
} Field;

/* The paths of one column. */
typedef struct FieldTree
{
	Budget *budget;
	Field *root;
	int nfields;
} FieldTree;

extern FieldTree field_tree_create(Budget *budget, const ScopeColumn *column);
extern Field *field_find_member(const Field *parent, Image key, int *position);
extern Field *field_add_member(FieldTree *tree, Field *parent, Image key, int position);
extern Field *field_elements(FieldTree *tree, Field *parent);
extern Field *field_any_key(FieldTree *tree, Field *parent);
extern void field_free(FieldTree *tree, Field *field);
extern List *field_children(const Field *field);

extern char *field_format_name(const Field *field);
extern const Field *field_unwrapped(const Field *field);
extern const Field *field_named_step(const Field *field);
extern const char *field_step_name(const Field *step);
extern int field_depth(const Field *field);
extern bool field_is_object_id(const Field *field);
extern int64 field_count_scalars(const Field *field);
extern ValueKind field_usual_kind(const Field *field);
extern HiddenType field_string_type(const Field *field);
extern HiddenType field_hidden_type(const Field *field);

static inline bool
field_in_document(const Field *field)
{
	return field->column->is_document;
}

#endif
