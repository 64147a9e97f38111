/*
 * shard_checks.h
 *	  Fills a rule's checker with what shards have counted, in place of a scan.
 */
#ifndef COD3_SHARD_CHECKS_H
#define COD3_SHARD_CHECKS_H

#include "rules/rule_kind.h"
#include "shards/shards.h"

/*
 * "shards" may be NULL.  Each returns false, with the checker as it was, if the rows must be read.
 */
extern bool count_on_shards(Shards *shards, RuleChecker *checker, RowSink sink);
extern bool scan_conflicts_on_shards(Shards *shards, RuleChecker *checker, RowSink sink);
extern bool scan_offenders_on_shards(Shards *shards, RuleChecker *checker, const Expr *offence,
									 RowSink sink);

#endif
