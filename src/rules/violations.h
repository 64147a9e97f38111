/*
 * violations.h
 *	  The groups of a source's rows that break a rule of any kind.
 */
#ifndef COD3_VIOLATIONS_H
#define COD3_VIOLATIONS_H

#include "rows/source.h"
#include "rules/rule_kind.h"

extern void list_violations(Source *source, const Rule *rule, bool is_owners,
							const CheckOptions *options,
							void (*visit)(void *arg, const Violation *violation), void *arg);

#endif
