/*
 * entity_table.h
 *	  Coded rows, or the entities that a key stands for, and how well rules hold among them.
 */
#ifndef COD3_ENTITY_TABLE_H
#define COD3_ENTITY_TABLE_H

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
} FieldSpread;

typedef struct EntityTable
{
	Budget *budget;
	Runtime runtime;
	Columns columns;	  /* only those of "fields" have codes */
	List *fields;		  /* their numbers, which are those of the coded table */
	FieldSpread *spreads; /* by field */
	uint32 *weights;	  /* the coded table's rows that each row stands for; NULL for one each */
	Splitter splitter;
	Clusters all;
	double *mode_weights; /* by code; all zero between rules */
	Code *modes;		  /* the codes whose weights are not zero */
} EntityTable;

/* The rows of a table in groups that agree on a key. */
typedef struct KeyGroups
{
	EntityTable *table;
	List *key;
	Clusters clusters;
	RowId *partners; /* by row with a key: another of its group, or else itself */
	Probes probes;
	RowId *keyless; /* the rows with a NULL in the key */
	int64 nkeyless;
	int64 nvalues;							/* distinct ones, in the other rows */
	struct KeyGroups *parts[MAX_KEY_PARTS]; /* those that key_groups_without has made */
} KeyGroups;

/* How well the key of some groups determines one field, to which NULL is a value like any other. */
typedef struct LookupFit
{
	int64 removals;	  /* the rows that differ from the commonest value of their group */
	int64 exceptions; /* the coded table's rows that those stand for */
	bool has_values;  /* do the groups have two values between them, besides NULL? */

	/* Both are rates of disagreement.  Each group weighs as the square root of its size. */
	double rate;
	double rate_by_luck; /* were the key to say nothing */
} LookupFit;

extern EntityTable *entity_table_of_rows(const CodedTable *coded, const List *fields);
extern EntityTable *entity_table_project(const KeyGroups *groups, const List *fields,
										 int64 max_strays);
extern void entity_table_free(EntityTable *table);
extern List *entity_table_finest_first(const EntityTable *table, const List *fields);

extern KeyGroups *key_groups_create(EntityTable *table, List *key);
extern const KeyGroups *key_groups_without(KeyGroups *groups, int position);
extern void key_groups_free(KeyGroups *groups);
extern bool key_groups_may_determine(const KeyGroups *groups, int field, double rate,
									 bool needs_key);
extern bool key_groups_fit(const KeyGroups *groups, int field, double max_removals, LookupFit *fit);
extern int64 key_groups_count_unkeyed(const KeyGroups *groups, int field);
extern int64 key_groups_count_exceptions(const KeyGroups *groups, const List *fields);

static inline int64
key_groups_rows(const KeyGroups *groups)
{
	return groups->table->columns.nrows - groups->nkeyless;
}

/* The rows that repeat a key, and so could disagree. */
static inline int64
key_groups_repeats(const KeyGroups *groups)
{
	return (int64) (groups->clusters.nrows - groups->clusters.count);
}

#endif
