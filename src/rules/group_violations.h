/*
 * group_violations.h
 *	  The groups of rows that break a dependency or a uniqueness.
 */
#ifndef COD3_GROUP_VIOLATIONS_H
#define COD3_GROUP_VIOLATIONS_H

#include "rules/group_checker.h"

extern void list_group_violations(RuleChecker *base, const ViolationListing *listing);

#endif
