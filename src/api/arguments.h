/*
 * arguments.h
 *	  Reads and checks the arguments of SQL functions.
 *
 * No function is strict.  Each reader takes the argument's position, and for NULL either returns
 * the given default or raises an error that names the argument.  An argument that a function's
 * former signature lacks reads as NULL, so one C function serves all of its signatures.
 */
#ifndef COD3_ARGUMENTS_H
#define COD3_ARGUMENTS_H

#include "datatype/timestamp.h"
#include "fmgr.h"
#include "nodes/pg_list.h"

/* Whether an argument is there and not null.  It stands wherever PG_ARGISNULL would. */
static inline bool
has_argument(FunctionCallInfo fcinfo, int position)
{
	return position < PG_NARGS() && !PG_ARGISNULL(position);
}

#undef PG_ARGISNULL

extern const char *argument_name(FunctionCallInfo fcinfo, int position);
extern Oid argument_type(FunctionCallInfo fcinfo, int position);
extern void require_argument(FunctionCallInfo fcinfo, int position);
extern Oid relation_argument(FunctionCallInfo fcinfo, int position);
extern List *relations_argument(FunctionCallInfo fcinfo, int position);
extern char *text_argument(FunctionCallInfo fcinfo, int position, char *if_null);
extern char *required_text_argument(FunctionCallInfo fcinfo, int position);
extern char *new_name_argument(FunctionCallInfo fcinfo, int position, char *if_null);
extern bool bool_argument(FunctionCallInfo fcinfo, int position, bool if_null);
extern TimestampTz time_argument(FunctionCallInfo fcinfo, int position, TimestampTz if_null);
extern List *names_argument(FunctionCallInfo fcinfo, int position);
extern List *fields_argument(FunctionCallInfo fcinfo, int position);
extern int64 count_argument(FunctionCallInfo fcinfo, int position, int64 min, int64 if_null);
extern double share_argument(FunctionCallInfo fcinfo, int position, double if_null);
extern int choice_argument(FunctionCallInfo fcinfo, int position, const char *const *choices,
						   int if_null);
extern int choices_argument(FunctionCallInfo fcinfo, int position, const char *const *choices);
extern bool distinct_nulls_argument(FunctionCallInfo fcinfo, int position);

#endif
