/*
 * interrupted_totals.c
 *	  Lets a test cancel a group counter while it ranks a group's values again.
 */
#include "compat.h"

#include "fmgr.h"
#include "miscadmin.h"

#include "rules/group_counter.h"
#include "settings.h"
#include "support/subtransaction.h"

SQL_FUNCTION(removals_after_cancel);

static void
total_while_cancelled(void *counter)
{
	QueryCancelPending = InterruptPending = true;
	group_counter_totals(counter);
}

/*
 * One group has ten rows with one value, and five and four with two others.  The first then loses
 * some.  Returns the rows that must go, as they are counted after an attempt that was cancelled.
 */
Datum
removals_after_cancel(PG_FUNCTION_ARGS)
{
	GroupCounter *counter;
	Budget *budget;
	int64 removals;

	/* The module has its own copy of the setting, in kilobytes, which nothing else sets. */
	cod3_max_memory = 1024;
	budget = budget_for_call();
	counter = group_counter_create(budget, &(CodedRule){1, (int[]){0}, 1}, NULLS_EQUAL);
	group_counter_add(counter, (Code[]){1, 1}, 10);
	group_counter_add(counter, (Code[]){1, 2}, 5);
	group_counter_add(counter, (Code[]){1, 3}, 4);
	group_counter_add(counter, (Code[]){1, 1}, -PG_GETARG_INT32(0));
	if (subtransaction_try(total_while_cancelled, counter, CurrentMemoryContext) == NULL)
		elog(ERROR, "the counter was not cancelled");
	removals = group_counter_totals(counter).removals;
	budget_release(budget);
	PG_RETURN_INT64(removals);
}
