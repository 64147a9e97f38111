/*
 * group_prober.h
 *	  Lets a watched dependency or uniqueness forget the groups that an index can find again.
 */
#ifndef COD3_GROUP_PROBER_H
#define COD3_GROUP_PROBER_H

#include "rules/key_probe.h"
#include "rules/rule_kind.h"

typedef struct GroupProber GroupProber;

extern GroupProber *group_prober_create(RuleChecker *checker, Expr *filter);
extern void group_prober_close_batch(GroupProber *prober, const TableReader *reader);
extern bool group_prober_holds_all(const GroupProber *prober);
extern const IndexSearch *group_prober_search(const GroupProber *prober);

#endif
