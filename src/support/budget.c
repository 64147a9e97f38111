/*
 * budget.c
 *	  The memory of one call or one monitor, and its limits.
 *
 * Whatever grows with the rows or the answer belongs in a budget's memory context.  budget_resize
 * checks the limit before it takes memory.  What is taken with palloc is noticed at the next check
 * or poll, so a loop that can be cancelled through budget_poll is bounded as well.
 */
#include "compat.h"

#include <limits.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif
#include <sys/mman.h>
#include <unistd.h>

#include "miscadmin.h"
#include "port/pg_bitutils.h"
#include "storage/shmem.h"
#include "utils/guc.h"
#include "utils/memutils.h"

#include "settings.h"
#include "support/budget.h"
#include "support/progress.h"

/* A block must be this large to be sure of holding a huge page. */
#define MIN_HUGE_BLOCK ((Size) 4 << 20)

/* Measuring visits every memory context, so one check goes unmeasured for each so many of them. */
#define CONTEXTS_PER_CHECK 16

/*
 * Past half of its limit, a budget trims the heap whenever it has grown by this part of the limit.
 */
#define TRIM_STEPS 16

/* This part of the limit is kept for the buffers of temporary files and the row being read. */
#define RESERVED_SHARE 8

#define BLOCKS_PER_LIMIT 128

#define FEWER_RESULTS "max_lhs, max_size, min_support, fields, exclude, filter"
#define LESS_MEMORY FEWER_RESULTS ", sample_rows, window_size, window_rows, rules, since"

struct MemoryGauge
{
	MemoryContext context; /* of the outermost budget */
	Size set_aside;		   /* counts as used; see budget_set_aside */
	Size trimmed_at;	   /* what was used when the heap was last trimmed */
	Size spare;			   /* what was left when it was measured, less what was granted since */
	int unmeasured_checks; /* that may still rely on that */
};

static void
return_what_was_set_aside(void *arg)
{
	const Budget *budget = arg;

	budget->gauge->set_aside -= budget->set_aside;
}

/*
 * A context takes ever larger blocks for its small chunks, and gives none back.  Under a low limit
 * they must stay small, or one chunk could take all that budget_left has promised.
 */
static Size
max_block_size(int limit_kb)
{
	uint64 size = pg_prevpower2_64((uint64) limit_kb * 1024 / BLOCKS_PER_LIMIT);

	return Max(ALLOCSET_SMALL_MAXSIZE, Min(size, ALLOCSET_DEFAULT_MAXSIZE));
}

static Budget *
budget_create(MemoryContext parent, Budget limits)
{
	MemoryContext context =
		AllocSetContextCreate(parent, "cod3", FRESH_CONTEXT_SIZE, ALLOCSET_SMALL_INITSIZE,
							  max_block_size(*limits.max_memory));
	Budget *budget = MemoryContextAlloc(context, sizeof(Budget));

	*budget = limits;
	budget->context = context;
	budget->set_aside = 0;
	if (budget->gauge == NULL)
	{
		budget->gauge = MemoryContextAlloc(context, sizeof(MemoryGauge));
		*budget->gauge = (MemoryGauge){context};
		budget->ways_out = LESS_MEMORY;
	}
	else
	{
		MemoryContextCallback *callback = MemoryContextAlloc(context, sizeof(*callback));

		*callback = (MemoryContextCallback){return_what_was_set_aside, budget};
		MemoryContextRegisterResetCallback(context, callback);
	}
	return budget;
}

static Budget *
create_for_call(const int *max_memory)
{
	Budget *budget =
		budget_create(CurrentMemoryContext, (Budget){.max_memory = max_memory,
													 .memory_setting = "cod3.max_memory",
													 .max_results = cod3_max_results,
													 .results_setting = "cod3.max_results",
													 .function = hint_called_function()});

	progress_begin(budget->context, budget->function);
	return budget;
}

/* The budget lasts as long as the current memory context, unless released. */
Budget *
budget_for_call(void)
{
	return create_for_call(&cod3_max_memory);
}

Budget *
budget_for_monitor(MemoryContext parent)
{
	return budget_create(parent, (Budget){.max_memory = &cod3_monitor_max_memory,
										  .memory_setting = "cod3.monitor_max_memory",
										  .max_results = cod3_monitor_max_results,
										  .results_setting = "cod3.monitor_max_results",
										  .function = MONITOR_WORK});
}

/* Shares its parent's limit, and can be released before it. */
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

	return create_for_call(&most);
}

/* Frees the budget and everything in it. */
void
budget_release(Budget *budget)
{
	MemoryContextDelete(budget->context);
}

static Size
measure_contexts(MemoryContext context, int *count)
{
	Size bytes = MemoryContextMemAllocated(context, false);

	(*count)++;
	for (MemoryContext child = context->firstchild; child != NULL; child = child->nextchild)
		bytes += measure_contexts(child, count);
	return bytes;
}

Size
budget_limit(const Budget *budget)
{
	return (Size) *budget->max_memory * 1024;
}

/* All that counts against the budget's limit, which for an inner one is more than its own. */
Size
budget_used(const Budget *budget)
{
	return MemoryContextMemAllocated(budget->gauge->context, true) + budget->gauge->set_aside;
}

/*
 * How much more work may take that can go on in temporary files.  It visits every memory context,
 * so ask before growing an array, or now and then, and not for each row.
 */
Size
budget_left(const Budget *budget)
{
	Size usable = budget_limit(budget) - budget_limit(budget) / RESERVED_SHARE;
	Size used = budget_used(budget);

	return used < usable ? usable - used : 0;
}

/* Gives the operating system back the freed memory that the C library keeps resident. */
void
trim_heap(void)
{
#ifdef __GLIBC__
	malloc_trim(0);
#endif
}

/*
 * Arrays that grow leave holes in the heap, which the C library keeps resident, and which can add a
 * quarter to what is in use.  They matter only near the limit, and to fill them again costs time.
 */
static void
trim_heap_near_limit(MemoryGauge *gauge, Size used, Size limit)
{
	if (used > Max(limit / 2, gauge->trimmed_at + limit / TRIM_STEPS))
	{
		trim_heap();
		gauge->trimmed_at = used;
	}
}

/* Raises the error for rows that do not fit.  The detail may be NULL. */
void
budget_refuse(const Budget *budget, const char *detail)
{
	ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
			errmsg("cannot analyze these rows within %d kB of memory", *budget->max_memory),
			detail != NULL ? errdetail_internal("%s", detail) : 0,
			hint_ways_out(budget->function, "Narrow the search with", budget->ways_out,
						  budget->memory_setting));
}

/* Raises an error unless the budget can hold "more" bytes beyond what it does. */
void
budget_check(const Budget *budget, Size more)
{
	MemoryGauge *gauge = budget->gauge;

	if (gauge->unmeasured_checks-- <= 0 || more > gauge->spare)
	{
		Size limit = budget_limit(budget);
		int ncontexts = 0;
		Size used = measure_contexts(gauge->context, &ncontexts) + gauge->set_aside;

		if (more > limit || used > limit - more)
			budget_refuse(budget, NULL);
		trim_heap_near_limit(gauge, used + more, limit);
		gauge->spare = limit - used;
		gauge->unmeasured_checks = ncontexts / CONTEXTS_PER_CHECK;
	}
	gauge->spare -= more;
}

/*
 * Keeps room for memory that will be taken now and then outside the budget, as by the server's
 * executor.  A negative number gives room back.  It lasts as long as this budget.
 */
void
budget_set_aside(Budget *budget, int64 bytes)
{
	if (bytes > 0)
		budget_check(budget, bytes);
	budget->set_aside += bytes;
	budget->gauge->set_aside += bytes;
}

void
budget_too_many_results(const Budget *budget)
{
	ereport(
		ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
		errmsg("cannot list more than %d dependencies or keys", budget->max_results),
		errdetail(
			"Tables with many fields and few rows have vast numbers of accidental dependencies."),
		hint_ways_out(budget->function, "Narrow the search with", FEWER_RESULTS,
					  budget->results_setting));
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

void *
budget_zeroed(Budget *budget, Size size)
{
	return memset(budget_resize(budget, NULL, size), 0, size);
}

/* Returns an array with room for "needed" elements, which is "block" if that has it. */
void *
budget_reserve(Budget *budget, void *block, Size *capacity, Size needed, Size size)
{
	Size grown = Max(needed, *capacity + *capacity / 2 + 8);

	if (needed <= *capacity)
		return block;

	/* If this raises an error, the capacity must still be that of the old block. */
	block = budget_resize(budget, block, mul_size(grown, size));
	*capacity = grown;
	return block;
}

/* Lets long work be stopped: by the user, by its limit on memory, or by the budget's owner. */
void
budget_poll(Budget *budget)
{
	CHECK_FOR_INTERRUPTS();
	budget_check(budget, 0);
	if (budget->poll != NULL)
		budget->poll(budget->poll_arg);
}
