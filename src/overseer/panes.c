/*
 * panes.c
 *	  Decides which panes an overseer holds, and has the table read for those that it lacks.
 *
 * Changes outside the complete range are passed over.  Narrowing the range is therefore always
 * safe: if the window comes to need more, the difference is read from the table.  The range begins
 * just before the window, and is open at the top until a row comes from too far in the future.
 */
#include "compat.h"

#include "utils/timestamp.h"

#include "overseer/panes.h"

#define UNIX_EPOCH ((int64) (UNIX_EPOCH_JDATE - POSTGRES_EPOCH_JDATE) * USECS_PER_DAY)

/* No window gets this far, and arithmetic on earlier times cannot overflow. */
#define UNREACHABLE_TIME (END_TIMESTAMP / 2)

/* Panes ahead of the open one are held up to a window's length, or at least so many. */
#define MIN_PANES_AHEAD 16

/* Without a slide, all rows are in one pane. */
Panes *
panes_create(Budget *budget, const Scope *scope, const OverseerOptions *options, PaneHooks hooks)
{
	Panes *panes = budget_resize(budget, NULL, sizeof(Panes));

	*panes = (Panes){budget,
					 scope,
					 hooks,
					 .count = 1,
					 .complete = {AFTER_ALL_PANES, AFTER_ALL_PANES},
					 .reading = ALL_PANES};
	if (options->has_slide)
	{
		panes->length = fixed_length(&options->slide);
		panes->count = (int) (fixed_length(&scope->window->options.size) / panes->length);
	}
	return panes;
}

static int64
pane_of(const Panes *panes, TimestampTz time)
{
	int64 since_epoch = time - UNIX_EPOCH;

	return since_epoch / panes->length - (since_epoch % panes->length < 0);
}

TimestampTz
pane_start(const Panes *panes, int64 pane)
{
	if (panes->length == 0)
		return pane > 0 ? DT_NOEND : DT_NOBEGIN;
	return pane <= pane_of(panes, LOWEST_TIME) ? LOWEST_TIME : UNIX_EPOCH + pane * panes->length;
}

PaneRange
panes_window(const Panes *panes)
{
	return panes->has_end ? (PaneRange){panes->last + 1 - panes->count, panes->last + 1}
						  : (PaneRange){0, 0};
}

static bool
ends_at_latest(const Panes *panes)
{
	return panes->scope->window->options.latest;
}

static void
forget(Panes *panes, PaneRange range)
{
	int first = pane_map_seek(&panes->held, range.from);

	if (first == panes->held.count || panes->held.slots[first].pane >= range.to)
		return;
	pane_map_drop(&panes->held, range, counts_empty);
	panes->hooks.forget(panes->hooks.arg, range);
}

static int64
floor_for(const Panes *panes, int64 last)
{
	return last + 1 - panes->count - TRAILING_PANES;
}

static void
forget_expired(Panes *panes)
{
	forget(panes, (PaneRange){BEFORE_ALL_PANES, panes->complete.from});
}

/*
 * Makes a pane the open one.  Dropping expired panes takes a pass over all summaries, so within a
 * batch that waits until several have gathered.
 */
static void
move_end(Panes *panes, int64 last)
{
	panes->has_end = true;
	panes->last = last;
	panes->complete.from = Max(panes->complete.from, floor_for(panes, last));
	if (pane_map_seek(&panes->held, panes->complete.from) > panes->count / 4)
		forget_expired(panes);
}

static bool
is_within_reach(const Panes *panes, int64 pane)
{
	return (panes->has_end && pane <= panes->last + Max(panes->count, MIN_PANES_AHEAD)) ||
		   (ends_at_latest(panes) && pane <= pane_of(panes, panes->horizon));
}

/* Finds a row's pane and its number, or returns NULL if the row is to be passed over. */
Pane *
panes_admit(Panes *panes, Row *row, int64 copies, int64 *number)
{
	const WindowSpec *spec = panes->scope->window;
	TimestampTz time;
	Pane *pane;

	*number = 0;
	if (panes->length == 0)
		return pane_map_enter(panes->budget->context, &panes->held, 0, sizeof(Pane));
	time =
		row->nulls[spec->position] ? DT_NOEND : window_time_of(spec, row->values[spec->position]);
	if (time < LOWEST_TIME || time >= UNREACHABLE_TIME)
		return NULL;
	*number = pane_of(panes, time);
	if (!range_has_pane(panes->complete, *number) || !range_has_pane(panes->reading, *number))
		return NULL;

	if (ends_at_latest(panes) && copies > 0 && time <= panes->horizon &&
		(!panes->has_end || *number > panes->last))
		move_end(panes, *number);
	if (!is_within_reach(panes, *number))
	{
		panes->complete.to = *number;
		forget(panes, (PaneRange){*number, AFTER_ALL_PANES});
		return NULL;
	}

	pane = pane_map_enter(panes->budget->context, &panes->held, *number, sizeof(Pane));
	if (pane->counts.rows == 0 || time < pane->earliest)
		pane->earliest = time;

	/* Whether a pane across the horizon can end the window depends on its very earliest row. */
	if (copies < 0 && ends_at_latest(panes) && *number >= pane_of(panes, panes->horizon))
		pane->damaged = true;
	return pane;
}

/* Returns the condition for the rows of some panes, or NULL if all rows are in one pane. */
Expr *
panes_condition(const Panes *panes, PaneRange range)
{
	if (panes->length == 0)
		return NULL;
	return range_condition(
		panes->scope->window, time_bound(pane_start(panes, range.from)),
		time_bound(range.to == AFTER_ALL_PANES ? UNREACHABLE_TIME : pane_start(panes, range.to)));
}

/* Has the table's rows in some panes fed to the sink. */
void
panes_read(Panes *panes, PaneRange range)
{
	panes->reading = range;
	panes->hooks.read(panes->hooks.arg, panes_condition(panes, range));
	panes->reading = ALL_PANES;
}

static void
find_end(Panes *panes, TimestampTz now)
{
	forget_expired(panes);
	panes->has_end = false;
	if (!ends_at_latest(panes))
		move_end(panes, pane_of(panes, now));
	for (int i = panes->held.count - 1; i >= 0 && !panes->has_end; i--)
	{
		const Pane *pane = panes->held.slots[i].item;

		if (pane->counts.rows > 0 && pane->earliest <= panes->horizon)
			move_end(panes, panes->held.slots[i].pane);
	}
	forget_expired(panes);
}

/*
 * Returns where the complete range should begin.  If no held row can end the window, this asks the
 * table.
 */
static int64
wanted_floor(const Panes *panes, TimestampTz now)
{
	int64 floor = panes->complete.from;
	Bound ceiling;
	TimestampTz start;

	if (panes->has_end)
		return floor_for(panes, panes->last);
	if (floor == BEFORE_ALL_PANES)
		return floor;
	ceiling = floor == AFTER_ALL_PANES ? (Bound){ABOVE_ALL} : time_bound(pane_start(panes, floor));
	start = DatumGetInt64(range_find_floor(panes->scope, panes->budget, ceiling, 0, now).key);
	return start == LOWEST_TIME ? BEFORE_ALL_PANES
								: floor_for(panes, pane_of(panes, start - 1) + panes->count);
}

/* Widens the complete range at one end, if the window needs that, and returns what to read. */
static PaneRange
widen(Panes *panes, TimestampTz now)
{
	PaneRange held = panes->complete;
	int64 floor = wanted_floor(panes, now);

	if (floor < held.from)
	{
		panes->complete.from = floor;
		return (PaneRange){floor, held.from};
	}
	if (held.to > pane_of(panes, ends_at_latest(panes) ? panes->horizon : now))
		return NO_PANES;
	panes->complete.to = AFTER_ALL_PANES;
	return (PaneRange){Max(held.from, held.to), AFTER_ALL_PANES};
}

/*
 * Ends a batch of changes, and reads the panes that the window then lacks, which at the first call
 * are all of them.  The table must be as the changes so far have left it.
 */
void
panes_advance(Panes *panes, TimestampTz now)
{
	if (panes->length == 0)
	{
		if (!panes->has_end)
			panes_read(panes, ALL_PANES);
		panes->has_end = true;
		return;
	}
	panes->horizon = window_horizon(now);
	for (;;)
	{
		PaneRange missing;

		find_end(panes, now);
		missing = widen(panes, now);
		if (missing.from >= missing.to)
			return;
		panes_read(panes, missing);
	}
}

/* Reads the damaged panes again, in one scan.  Returns whether there were any. */
bool
panes_repair(Panes *panes)
{
	PaneRange damaged = NO_PANES;

	foreach_pane(slot, &panes->held, ALL_PANES)
		if (((const Pane *) slot->item)->damaged)
			damaged = range_with_pane(damaged, slot->pane);
	if (damaged.from >= damaged.to)
		return false;
	forget(panes, damaged);
	panes_read(panes, damaged);
	return true;
}
