/*
 * former.h
 *	  Keeps a released declaration of a function working once its signature has grown.
 */
#ifndef COD3_FORMER_H
#define COD3_FORMER_H

#include "fmgr.h"

extern bool may_execute_present_declaration(const char *name);
extern void require_present_declaration(const char *name);

/* Defines the released symbol, which is the function's name, in terms of the present one. */
#define FORMER_SQL_FUNCTION(name, present) \
	SQL_FUNCTION(name); \
	Datum name(PG_FUNCTION_ARGS) \
	{ \
		require_present_declaration(#name); \
		return present(fcinfo); \
	} \
	extern int no_such_variable

#endif
