/*
 * roster.h
 *	  Numbers the fields that an overseer meets, gives them roles, and breaks rows into leaves.
 */
#ifndef COD3_ROSTER_H
#define COD3_ROSTER_H

#include "overseer/leaf.h"
#include "overseer/options.h"

#define NO_FIELD (-1)

typedef struct RosterField
{
	char *name;
	int column; /* in the scope */
	List *steps;
	uint64 name_hash;
	bool mandatory;
	bool hidden;
	bool orders_window;
	bool samples_all; /* do its numbers and arrays go in the sample, as strings and booleans do? */
	int64 rows[NUM_JSON_TYPES]; /* in the window that was last counted */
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
	struct RosterColumn *columns;
	Dictionary *names;
	RosterField *fields;
	int nfields;
	Size capacity;
	FlatRow row;
} Roster;

extern Roster *roster_create(Budget *budget, const Scope *scope, const OverseerOptions *options);
extern FieldId roster_find(const Roster *roster, const char *name);
extern FieldId roster_enter(Roster *roster, const char *name);
extern int64 roster_paths(const Roster *roster);
extern int roster_compare(const void *a, const void *b, void *roster);
extern FieldId *roster_in_order(const Roster *roster);

extern FlatRow *roster_flatten(Roster *roster, Row *row);
extern Leaf *flat_row_leaf(const FlatRow *row, FieldId field);
extern void flat_row_measure(const Roster *roster, FlatRow *row);

extern int64 field_rows(const RosterField *field);
extern bool field_is_dimension(const RosterField *field);
extern bool field_is_measure(const RosterField *field);

#endif
