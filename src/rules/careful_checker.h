/*
 * careful_checker.h
 *	  Feeds a checker whose filter or predicate raises an error for some rows.
 */
#ifndef COD3_CAREFUL_CHECKER_H
#define COD3_CAREFUL_CHECKER_H

#include "rules/rule_kind.h"

typedef struct CarefulChecker CarefulChecker;

extern bool is_fault_of_row(const ErrorData *error);
extern CarefulChecker *careful_checker_create(RuleChecker *checker, Scope *rows);
extern RowSink careful_checker_sink(CarefulChecker *careful);
extern void careful_checker_end_batch(CarefulChecker *careful);

#endif
