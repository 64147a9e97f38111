/*
 * normal_form.h
 *	  The tables into which a relation's columns would be split, with their names and keys.
 */
#ifndef COD3_NORMAL_FORM_H
#define COD3_NORMAL_FORM_H

#include "design/lookup_plan.h"
#include "support/object_names.h"

/* Columns are ScopeColumns. */
typedef struct NormalTable
{
	const char *name;
	List *key;
	List *dependents;				  /* all its other columns */
	const struct NormalTable *parent; /* that refers to it; NULL for the main table */
	const Lookup *lookup;			  /* likewise */
	List *near_misses;				  /* the lookup's, as columns */
} NormalTable;

typedef struct NormalForm
{
	Relation rel;
	List *columns;	   /* all the relation's, in order */
	int64 nrows;	   /* that were judged */
	bool is_too_dirty; /* are there no lookups, though a max_error of DIRTY_ERROR gives some? */
	NormalTable *main;
	List *lookups;			 /* NormalTables, each after its parent */
	ScopeColumn *row_number; /* the main table's key, if the relation has none */
	NameSet *table_names;
	NameSet *column_names;
} NormalForm;

extern NormalForm *find_normal_form(Source *source, double max_error);

/* Are the table's rows numbered, for want of a key among the relation's columns? */
static inline bool
table_is_numbered(const NormalForm *form, const NormalTable *table)
{
	return linitial(table->key) == form->row_number;
}

#endif
