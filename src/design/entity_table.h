/*
 * entity_table.h
 *	  Coded rows, or the entities that a key stands for, and how their fields' values are spread.
 */
#ifndef COD3_ENTITY_TABLE_H
#define COD3_ENTITY_TABLE_H

#include "coded/cluster_tally.h"
#include "design/lookup_weights.h"
#include "repairs/coded_table.h"

/* Some rows, evenly spread, on which to try a rule first. */
typedef struct Probes
{
	int count;
	RowId rows[PROBES];
} Probes;

typedef struct FieldSpread
{
	int64 nvalues; /* distinct ones, besides NULL */
	int64 nnulls;
	int64 nrare;	  /* the rows that lack its commonest value, which may be NULL */
	double agreement; /* the probability that two rows agree */
	Probes rare;
	Code rare_numbers[PROBES]; /* of those rows, among the table's "rare_rows" */
} FieldSpread;

typedef struct EntityTable
{
	Budget *budget;
	Runtime runtime;
	Pager *pager;		   /* the coded table's */
	Columns columns;	   /* only those of "fields" have codes */
	List *fields;		   /* their numbers, which are those of the coded table */
	FieldSpread *spreads;  /* by field */
	Dictionary *rare_rows; /* numbers the rows that are among any field's rare probes */

	/*
	 * The coded table's rows that each row stands for.  NULL for that table's own rows and columns.
	 */
	PagedArray *weights;

	Splitter splitter;
	ClusterTally *tally;
	Clusters all;

	/* Scratch space for one rule. */
	PagedArray *modes;		  /* for each group, a WordPair of its commonest value and its size */
	PagedArray *mode_weights; /* doubles, by code; all zero between rules */
} EntityTable;

extern EntityTable *entity_table_of_rows(const CodedTable *coded, const List *fields);
extern EntityTable *entity_table_of_columns(const EntityTable *parent, const List *fields,
											PagedArray **columns, PagedArray *weights);
extern void entity_table_free(EntityTable *table);
extern List *entity_table_finest_first(const EntityTable *table, const List *fields);
extern int64 entity_table_weigh(const EntityTable *table, PagedArray *rows);

static inline Code
entity_code(const EntityTable *table, int field, RowId row)
{
	return paged_word(table->columns.arrays[field], row);
}

/* NULL loses a tie, and else the value that the coded table met later. */
static inline bool
is_commoner(ValueCount count, ValueCount rival)
{
	return count.rows > rival.rows ||
		   (count.rows == rival.rows && (rival.value == NULL_CODE || count.value < rival.value));
}

#endif
