/*
 * progress.c
 *	  The view cod3_progress.
 */
#include "compat.h"

#include "catalog/pg_authid.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/lsyscache.h"

#include "api/results.h"
#include "support/progress.h"

SQL_FUNCTION(cod3_progress);

/* This is the rule of the server's own views of progress. */
static bool
may_see_details(const CallProgress *call)
{
	return has_privs_of_role(GetUserId(), call->role) ||
		   has_privs_of_role(GetUserId(), ROLE_PG_READ_ALL_STATS);
}

/* A total may be an estimate, and a phase that has passed it is still not over. */
static double
share_done(const CallProgress *call)
{
	return (double) call->done / (double) Max(call->total, call->done + 1);
}

Datum
cod3_progress(PG_FUNCTION_ARGS)
{
	Results *results = results_begin(fcinfo, 5);
	ListCell *cell;

	foreach(cell, progress_of_calls())
	{
		const CallProgress *call = lfirst(cell);
		bool shown = may_see_details(call);

		results_put(results, Int32GetDatum(call->pid));
		results_put_text(results, shown ? get_func_name(call->function) : NULL);
		results_put_nullable(results, ObjectIdGetDatum(call->relid),
							 !shown || !OidIsValid(call->relid));
		results_put_text(results, shown ? call->phase : NULL);
		results_put_nullable(results, Float8GetDatum(share_done(call)),
							 !shown || call->total == UNKNOWN_TOTAL);
	}
	return (Datum) 0;
}
