/*
 * known_fields.h
 *	  The fields that an overseer has met and their roles, and rows as lists of their values.
 *
 * A FieldId is a number in this table of fields.  The summaries are full of them, so no
 * field is ever dropped or renumbered: the overseer starts a new table instead.
 */
#ifndef COD3_KNOWN_FIELDS_H
#define COD3_KNOWN_FIELDS_H

#include "overseer/leaf.h"
#include "overseer/options.h"
#include "rows/leaves.h"

typedef struct KnownField
{
	TableField base; /* always named; its counts are those that count_fields last set */
	LeafType *type;	 /* of an ordinary column */
	uint64 name_hash;
	bool mandatory;
	bool hidden;
	bool orders_window;
	bool wraps_number; /* as MongoDB does, so that its strings count as numbers */
	bool samples_all;  /* do its numbers and arrays go in the sample, as strings and booleans do? */
} KnownField;

/* A row's leaves, in the order of their fields' numbers.  It lasts until the next row is read. */
typedef struct FlatRow
{
	int64 pane;
	int64 copies;
	int nleaves;
	FieldLeaf *leaves;
	uint64 *words; /* scratch space, a word for each leaf */

	/* Its numbers that may be measures.  See flat_row_measure. */
	int namounts;
	FieldId *measured;
	Amount *amounts;
} FlatRow;

typedef struct KnownFields
{
	Budget *budget;
	const Scope *scope;
	const OverseerOptions *options;
	LeafFinder *finder;
	FieldTable *table;
	int ncolumns;	   /* the ordinary columns, which are the first fields */
	Dictionary *names; /* a field's code is its number plus one */
	List *hidden;	   /* of FieldNames */
	FlatRow row;
	Size row_capacity;
} KnownFields;

extern KnownFields *known_fields_create(Budget *budget, const Scope *scope,
										const OverseerOptions *options);
extern FieldId known_fields_find(const KnownFields *known, const char *name);
extern FieldId known_fields_enter(KnownFields *known, const FieldName *name);
extern int known_fields_compare(const void *a, const void *b, void *known);

extern FlatRow *flat_row_read(KnownFields *known, Row *row);
extern FieldLeaf *flat_row_leaf(const FlatRow *row, FieldId field);
extern void flat_row_measure(const KnownFields *known, FlatRow *row);

extern bool field_is_dimension(const KnownField *field);
extern bool field_is_measure(const KnownField *field);

static inline int
known_fields_count(const KnownFields *known)
{
	return known->table->nfields;
}

static inline KnownField *
known_field(const KnownFields *known, FieldId field)
{
	return (KnownField *) known->table->fields[field];
}

static inline char *
known_field_name(const KnownFields *known, FieldId field)
{
	return known->table->fields[field]->name;
}

/* How many of the window's rows have a value there, and how many one of a certain type. */
static inline int64
field_rows(const KnownField *field)
{
	return field->base.rows;
}

static inline int64
field_rows_of_type(const KnownField *field, JsonType type)
{
	return field_count_type(&field->base, type);
}

#endif
