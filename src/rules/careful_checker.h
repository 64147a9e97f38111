/*
 * careful_checker.h
 *	  Feeds a checker whose filter or predicate raises an error for some rows.
 */
#ifndef COD3_CAREFUL_CHECKER_H
#define COD3_CAREFUL_CHECKER_H

#include "rules/rule_kind.h"

typedef struct CarefulChecker CarefulChecker;

extern bool is_fault_of_row(const ErrorData *error);
extern RuleChecker *checker_create_filtered(Budget *budget, Scope *scope, const Rule *rule,
											const CheckOptions *options, Expr *filter,
											CarefulChecker **careful);
extern RowSink careful_checker_sink(CarefulChecker *careful);
extern void careful_checker_end_batch(CarefulChecker *careful);

#endif
