/*
 * verifier.h
 *	  Whether rows follow a rule of any kind: those of a stream, or those of a source.
 */
#ifndef COD3_VERIFIER_H
#define COD3_VERIFIER_H

#include "rows/source.h"
#include "rules/rule.h"

extern RuleChecker *checker_create(Budget *budget, Scope *scope, const Rule *rule,
								   const CheckOptions *options);
extern void checker_set_filter(RuleChecker *checker, Expr *filter);
extern RowSink checker_sink(RuleChecker *checker);
extern bool checker_start_over(RuleChecker *checker);
extern bool checker_follow_clock(RuleChecker *checker, TimestampTz now);
extern Verdict checker_verdict(RuleChecker *checker, const MonitorFacts *facts);

extern Expr *only_where(Expr *condition, Expr *value);
extern Rule *parse_checkable_rule(Oid relid, const char *text);
extern Verdict verify_rule(Source *source, const Rule *rule, const CheckOptions *options,
						   RuleChecker **checker);
extern List *take_baseline(Source *source, const Rule *rule);
extern List *scope_conditions(Relation rel, const Scope *scope, const Expr *further);
extern void report_unknown_path(Oid relid, const FieldName *path, bool in_all_rows)
	__attribute__((noreturn));

#endif
