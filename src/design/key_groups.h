/*
 * key_groups.h
 *	  The rows of a table in groups that agree on a key, and how well rules hold among them.
 */
#ifndef COD3_KEY_GROUPS_H
#define COD3_KEY_GROUPS_H

#include "design/entity_table.h"

typedef struct KeyGroups
{
	EntityTable *table;
	List *key;
	Clusters clusters;
	PagedArray *keyless; /* the rows with a NULL in the key */
	int64 nkeyless;
	int64 nvalues;							/* distinct ones, in the other rows */
	struct KeyGroups *parts[MAX_KEY_PARTS]; /* those that key_groups_without has made */

	/* The partner of a row with a key is another of its group, or else itself. */
	Probes probes;
	RowId partners[PROBES];
	RowId *rare_partners; /* by number among the table's "rare_rows" */
} KeyGroups;

/* How well the key of some groups determines one field, to which NULL is a value like any other. */
typedef struct LookupFit
{
	int64 removals;	  /* the rows that differ from the commonest value of their group */
	int64 exceptions; /* the coded table's rows that those stand for; see lookup_rule_holds */
	bool has_values;  /* do the groups have two values between them, besides NULL? */

	/* Both are rates of disagreement.  Each group weighs as the square root of its size. */
	double rate;
	double rate_by_luck; /* were the key to say nothing */
} LookupFit;

extern KeyGroups *key_groups_create(EntityTable *table, List *key);
extern const KeyGroups *key_groups_without(KeyGroups *groups, int position);
extern void key_groups_free(KeyGroups *groups);
extern bool key_groups_may_determine(const KeyGroups *groups, int field, double rate,
									 bool needs_key);
extern bool key_groups_fit(const KeyGroups *groups, int field, double max_removals, LookupFit *fit);
extern RowId key_groups_partner(const KeyGroups *groups, Size place);
extern PagedArray *key_groups_modes(const KeyGroups *groups, int field);
extern int64 key_groups_count_differing(const KeyGroups *groups, int field);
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
