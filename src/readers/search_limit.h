/*
 * search_limit.h
 *	  Says how to get an answer, when a search of mixed rows has passed a limit.
 */
#ifndef COD3_SEARCH_LIMIT_H
#define COD3_SEARCH_LIMIT_H

#include "rows/source.h"

extern ErrorData *search_try(void (*search)(void *arg), void *arg);
extern void search_refuse(ErrorData *error, Oid relid, const ScopeOptions *scope, bool keys)
	__attribute__((noreturn));
extern void search_refuse_for_monitor(ErrorData *error, Oid relid, const char *monitor, bool keys)
	__attribute__((noreturn));

#endif
