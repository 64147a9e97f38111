/*
 * orphan_prober.h
 *	  Lets a watched foreign key forget the values that indexes can find again.
 */
#ifndef COD3_ORPHAN_PROBER_H
#define COD3_ORPHAN_PROBER_H

#include "references/foreign_key_rule.h"

typedef struct OrphanProber OrphanProber;

/* The two tables, which are locked, and whose changes are counted up to the active snapshot. */
typedef struct KeyTables
{
	const Scope *child;
	RowSink child_sink; /* feeds the checker */
	const Scope *parent;
	Oid parent_owner;
} KeyTables;

extern OrphanProber *orphan_prober_create(ForeignKeyChecker *checker, Expr *filter,
										  bool parent_is_followed);
extern void orphan_prober_forget_parent(OrphanProber *prober, bool had_parent);
extern bool orphan_prober_is_due(const OrphanProber *prober);
extern bool orphan_prober_probe(OrphanProber *prober, const KeyTables *tables);

/* These need an active snapshot. */
extern List *orphan_prober_held_fields(const OrphanProber *prober, KeySide side);
extern List *orphan_prober_wanted_indexes(const OrphanProber *prober);

#endif
