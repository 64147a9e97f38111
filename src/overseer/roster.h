/*
 * roster.h
 *	  Gives the fields that an overseer meets their roles, and breaks rows into leaves.
 *
 * A FieldId is a number in the roster's table of fields.  The summaries are full of them, so no
 * field is ever dropped or renumbered: the overseer starts a new roster instead.
 */
#ifndef COD3_ROSTER_H
#define COD3_ROSTER_H

#include "overseer/leaf.h"
#include "overseer/options.h"
#include "rows/leaves.h"

typedef struct RosterField
{
	TableField base; /* always named; its counts are those that count_fields last set */
	LeafType *type;	 /* of an ordinary column */
	uint64 name_hash;
	bool mandatory;
	bool hidden;
	bool orders_window;
	bool samples_all; /* do its numbers and arrays go in the sample, as strings and booleans do? */
} RosterField;

/* A row's leaves, in the order of their fields' numbers.  It lasts until the next row is read. */
typedef struct FlatRow
{
	int64 pane;
	int64 copies;
	int nleaves;
	Leaf *leaves;
	uint64 *words; /* scratch space, a word for each leaf */

	/* Its numbers that may be measures.  See flat_row_measure. */
	int namounts;
	FieldId *measured;
	Amount *amounts;
} FlatRow;

typedef struct Roster
{
	Budget *budget;
	const Scope *scope;
	const OverseerOptions *options;
	LeafFinder *finder;
	FieldTable *table;
	int ncolumns;	   /* the ordinary columns, which are the first fields */
	Dictionary *names; /* a field's code is its number plus one */
	FieldName window_by;
	List *hidden; /* of FieldNames */
	FlatRow row;
	Size row_capacity;
} Roster;

extern Roster *roster_create(Budget *budget, const Scope *scope, const OverseerOptions *options);
extern FieldId roster_find(const Roster *roster, const char *name);
extern FieldId roster_enter(Roster *roster, const FieldName *name);
extern int roster_compare(const void *a, const void *b, void *roster);

extern FlatRow *roster_flatten(Roster *roster, Row *row);
extern Leaf *flat_row_leaf(const FlatRow *row, FieldId field);
extern void flat_row_measure(const Roster *roster, FlatRow *row);

extern bool field_is_dimension(const RosterField *field);
extern bool field_is_measure(const RosterField *field);

static inline int
roster_size(const Roster *roster)
{
	return roster->table->nfields;
}

static inline RosterField *
roster_field(const Roster *roster, FieldId field)
{
	return (RosterField *) roster->table->fields[field];
}

static inline char *
roster_name(const Roster *roster, FieldId field)
{
	return roster->table->fields[field]->name;
}

/* How many of the window's rows have a value there, and how many one of a certain type. */
static inline int64
field_rows(const RosterField *field)
{
	return field->base.rows;
}

static inline int64
field_rows_of_type(const RosterField *field, JsonType type)
{
	return field_count_type(&field->base, type);
}

#endif
