/*
 * watch_checks.h
 *	  Checks watches from scratch, as the caller's transaction sees their tables.
 */
#ifndef COD3_WATCH_CHECKS_H
#define COD3_WATCH_CHECKS_H

#include "rules/careful_checker.h"
#include "rules/rule.h"
#include "store/watch.h"

typedef struct WatchCheck
{
	Oid relid;
	const Watch *watch;
	const char *problem; /* why it cannot be checked, or NULL */

	/* These are set only if there is no problem. */
	RuleChecker *checker;
	CarefulChecker *careful; /* or NULL */
	Expr *filter;			 /* the watch's own, or NULL */
	Verdict verdict;
	char *query; /* NULL if its kind has none */
} WatchCheck;

/* The check lasts only for the call. */
typedef void (*WatchCheckVisitor)(void *arg, const WatchCheck *check);

extern void check_watches(const List *relids, WatchCheckVisitor visit, void *arg);

#endif
