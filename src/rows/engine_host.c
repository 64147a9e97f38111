/*
 * engine_host.c
 *	  Lets the engine take its memory from a budget, and be cancelled through it.
 */
#include "compat.h"

#include "miscadmin.h"

#include "rows/engine_host.h"

static void *
resize_for_engine(void *arg, void *block, size_t size)
{
	return budget_resize(arg, block, size);
}

static void
poll_for_engine(void *arg)
{
	check_stack_depth();
	budget_poll(arg);
}

EngineHost
budget_engine_host(Budget *budget)
{
	return (EngineHost){resize_for_engine, poll_for_engine, budget};
}
