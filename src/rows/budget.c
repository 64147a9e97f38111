/*
 * budget.c
 *	  The memory of one call or one monitor, and its limits.
 */
#include "compat.h"

#include <limits.h>
#include <sys/mman.h>
#include <unistd.h>

#include "miscadmin.h"
#include "storage/shmem.h"
#include "utils/guc.h"
#include "utils/memutils.h"

#include "rows/budget.h"
#include "settings.h"

/* A block must be this large to be sure of holding a huge page. */
#define MIN_HUGE_BLOCK ((Size) 4 << 20)

static Budget *
budget_create(MemoryContext parent, Budget limits)
{
	MemoryContext context = AllocSetContextCreate(parent, "cod3", ALLOCSET_START_SMALL_SIZES);
	Budget *budget = MemoryContextAlloc(context, sizeof(Budget));

	*budget = limits;
	budget->context = context;
	if (budget->ways_out == NULL)
		budget->ways_out = "max_lhs (max_size for keys), fields, exclude, filter or min_support";
	return budget;
}

/* The budget lasts as long as the current memory context, unless released. */
Budget *
budget_for_call(void)
{
	return budget_create(CurrentMemoryContext, (Budget){.max_memory = &cod3_max_memory,
														.memory_setting = "cod3.max_memory",
														.max_results = cod3_max_results,
														.results_setting = "cod3.max_results"});
}

Budget *
budget_for_monitor(MemoryContext parent)
{
	return budget_create(parent, (Budget){.max_memory = &cod3_monitor_max_memory,
										  .memory_setting = "cod3.monitor_max_memory",
										  .max_results = cod3_monitor_max_results,
										  .results_setting = "cod3.monitor_max_results"});
}

/* Counts against its parent, and can be released before it. */
Budget *
budget_within(const Budget *parent)
{
	return budget_create(parent->context, *parent);
}

/* For work whose size something else has already limited. */
Budget *
budget_unlimited(void)
{
	static const int most = MAX_KILOBYTES;
	Budget *budget = budget_for_call();

	budget->max_memory = &most;
	return budget;
}

/* Frees the budget and everything in it. */
void
budget_release(Budget *budget)
{
	MemoryContextDelete(budget->context);
}

Size
budget_used(const Budget *budget)
{
	return MemoryContextMemAllocated(budget->context, true);
}

static int
hint_to_narrow(const Budget *budget, const char *setting)
{
	return errhint("Narrow the search with %s, or raise \"%s\".", budget->ways_out, setting);
}

/* Raises an error unless the budget can hold "more" bytes beyond what it does. */
void
budget_check(const Budget *budget, Size more)
{
	Size limit = (Size) *budget->max_memory * 1024;

	if (more > limit || budget_used(budget) > limit - more)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("cannot analyze these rows within %d kB of memory", *budget->max_memory),
				hint_to_narrow(budget, budget->memory_setting));
}

void
budget_too_many_results(const Budget *budget)
{
	ereport(
		ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
		errmsg("cannot list more than %d dependencies or keys", budget->max_results),
		errdetail(
			"Tables with many fields and few rows have vast numbers of accidental dependencies."),
		hint_to_narrow(budget, budget->results_setting));
}

/*
 * Large blocks are read at random, and with small pages most reads miss the TLB too.  The advice
 * covers whole pages, since a mapping that it split could no longer be resized in place.
 */
static void *
prefer_huge_pages(void *block, Size size)
{
#ifdef MADV_HUGEPAGE
	if (size >= MIN_HUGE_BLOCK)
	{
		Size before = (uintptr_t) block % (Size) sysconf(_SC_PAGESIZE);

		(void) madvise((char *) block - before, before + size, MADV_HUGEPAGE);
	}
#endif
	return block;
}

/* Like realloc; a size of 0 frees.  The limit is checked before the memory is taken. */
void *
budget_resize(Budget *budget, void *block, Size size)
{
	Size held = block != NULL ? GetMemoryChunkSpace(block) : 0;

	if (size > held)
		budget_check(budget, size - held);
	if (size > 0)
		return prefer_huge_pages(block != NULL ? repalloc_huge(block, size)
											   : MemoryContextAllocHuge(budget->context, size),
								 size);
	if (block != NULL)
		pfree(block);
	return NULL;
}

/* Returns an array with room for "needed" elements, which is "block" if that has it. */
void *
budget_reserve(Budget *budget, void *block, Size *capacity, Size needed, Size size)
{
	if (needed <= *capacity)
		return block;
	*capacity = Max(needed, *capacity + *capacity / 2 + 8);
	return budget_resize(budget, block, mul_size(*capacity, size));
}

void
budget_poll(Budget *budget)
{
	CHECK_FOR_INTERRUPTS();
	if (budget->poll != NULL)
		budget->poll(budget->poll_arg);
}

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
