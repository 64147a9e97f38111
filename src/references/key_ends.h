/*
 * key_ends.h
 *	  The two ends of a foreign key rule, and the values that a row has at either.
 */
#ifndef COD3_KEY_ENDS_H
#define COD3_KEY_ENDS_H

#include "references/compared_value.h"
#include "references/foreign_key.h"

typedef enum KeySide
{
	SIDE_CHILD,
	SIDE_PARENT
} KeySide;

#define NUM_SIDES 2

typedef struct KeyPart
{
	const FieldName *name;
	int steps_to_element; /* see count_steps_to_element */
	ScopeColumn column;	  /* with its position once the end has a scope */
	ComparedField compared;
} KeyPart;

typedef struct KeyEnd
{
	Oid relid;
	int size;
	KeyPart *parts;
	const KeyPart *in_array; /* one that has a value for each element, or NULL */
	NullsReading nulls;
	bool *has_value; /* by part, for the value that is being handed over */
	StringInfoData bytes;
	const FieldName *each; /* for SQL; set if the rows are elements */
} KeyEnd;

/* Gets what a row or an element has at an end, or NULL bytes if that does not count. */
typedef void (*KeyValueSink)(void *arg, Image value);

extern char *key_ends_resolve(KeyEnd *ends, const ForeignKey *key, Oid child, NullsReading nulls);
extern void key_ends_add_coders(KeyEnd *ends, Budget *budget);
extern bool key_ends_read_labels(const KeyEnd *ends);
extern Bitmapset *key_end_attnums(const KeyEnd *end);
extern bool key_end_use_scope(KeyEnd *end, const Scope *scope);
extern void key_end_read_row(KeyEnd *end, Row *row, KeyValueSink sink, void *arg);
extern void key_end_split_bytes(const KeyEnd *end, Image value, Image *parts);
extern ComparedValue *key_end_split_value(const KeyEnd *end, Image value);

static inline const ColumnType *
key_part_type(const KeyPart *part)
{
	return &part->compared.attribute->field->type;
}

#endif
