/*
 * budget.h
 *	  The memory of one call or one monitor, and its limits.
 */
#ifndef COD3_BUDGET_H
#define COD3_BUDGET_H

#include "nodes/memnodes.h"

#include "support/hint.h"

/*
 * As the least size of a memory context, this keeps the server from recycling one.  That would go
 * on holding freed chunks as large as its former blocks allowed.
 */
#define FRESH_CONTEXT_SIZE 1024

typedef struct MemoryGauge MemoryGauge;

typedef struct Budget
{
	MemoryContext context; /* all that it and its children hold counts */
	MemoryGauge *gauge;	   /* shared by a budget and all within it */
	Size set_aside;		   /* its own part of what the gauge counts besides memory */
	const int *max_memory; /* in kilobytes; points to the setting, which may change */
	const char *memory_setting;
	int max_results;
	const char *results_setting;

	/* For hint_ways_out: the SQL function, and the arguments that would save memory. */
	Oid function;
	const char *ways_out;

	/* If set, called besides CHECK_FOR_INTERRUPTS about once a millisecond of long work. */
	void (*poll)(void *arg);
	void *poll_arg;
} Budget;

extern Budget *budget_for_call(void);
extern Budget *budget_for_monitor(MemoryContext parent);
extern Budget *budget_within(const Budget *parent);
extern Budget *budget_unlimited(void);
extern void budget_release(Budget *budget);

extern Size budget_limit(const Budget *budget);
extern Size budget_used(const Budget *budget);
extern Size budget_left(const Budget *budget);
extern void trim_heap(void);
extern void budget_check(const Budget *budget, Size more);
extern void budget_set_aside(Budget *budget, int64 bytes);
extern void *budget_resize(Budget *budget, void *block, Size size);
extern void *budget_zeroed(Budget *budget, Size size);
extern void *budget_reserve(Budget *budget, void *block, Size *capacity, Size needed, Size size);
extern void budget_poll(Budget *budget);
extern void budget_refuse(const Budget *budget, const char *detail) __attribute__((noreturn));
extern void budget_too_many_results(const Budget *budget);

/*
 * Has the budget's own context grown since this was last asked with the same "seen"?
 * Unlike budget_left, it is cheap enough to ask for each value.
 */
static inline bool
budget_has_grown(const Budget *budget, Size *seen)
{
	Size before = *seen;

	*seen = budget->context->mem_allocated;
	return *seen > before;
}

#endif
