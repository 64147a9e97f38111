/*
 * window.c
 *	  Holds a window's rows, and sends them on as they enter and, as negative tuples, leave.
 *
 * The invariant is that the window holds exactly the table's rows from its floor up.  Changes
 * below the floor are ignored.  Raising the floor evicts rows and is always safe, since a floor
 * that turns out too high is lowered again by reading the gap from the table.
 */
#include "compat.h"

#include "utils/timestamp.h"

#include "window/row_store.h"
#include "window/window.h"

/* A long batch evicts this often, keeping a quarter more than needed in case of deletes. */
#define ROWS_PER_TRIM 1024

struct Window
{
	Budget *budget;
	Scope scope; /* without its extras, which may be freed before the window is */
	const WindowSpec *spec;
	RowSink downstream;
	RowStore *store;

	Bound floor;
	Bound ceiling; /* during a refill, where the rows already held begin */
	int since_trim;
	bool refilling; /* if so, a batch evicts nothing by itself */

	Datum *values; /* of one row, detoasted */
};

static bool
is_below(Window *window, Datum key, Bound bound)
{
	return bound.kind == AT_KEY ? row_store_compare(window->store, key, bound.key) < 0
								: bound.kind == ABOVE_ALL;
}

/* A new window is above all keys, so that its first advance fills it.  It goes with the budget. */
Window *
window_create(Budget *budget, const Scope *scope, RowSink downstream)
{
	MemoryContext caller = MemoryContextSwitchTo(budget->context);
	Window *window = palloc(sizeof(Window));

	*window = (Window){
		.budget = budget,
		.scope = *scope,
		.spec = scope->window,
		.downstream = downstream,
		.store = row_store_create(budget, scope),
		.floor = {ABOVE_ALL},
		.ceiling = {ABOVE_ALL},
		.values = palloc(scope_width(scope) * sizeof(Datum)),
	};
	window->scope.extras = NIL;
	MemoryContextSwitchTo(caller);
	return window;
}

/* Evicts rows, never some of those with one key, while at least "keep" stay. */
static void
trim_to_count(Window *window, int64 keep)
{
	bool evicted = false;
	Datum key;
	int64 nrows;

	while (row_store_lowest(window->store, &key, &nrows) &&
		   row_store_size(window->store) - nrows >= keep)
	{
		row_store_evict_lowest(window->store, window->downstream);
		evicted = true;
	}
	if (evicted)
		row_store_set_bound(window->store, &window->floor, (Bound){AT_KEY, key});
}

static void
trim_to_time(Window *window, int64 floor)
{
	Datum key;
	int64 nrows;

	if (is_below(window, Int64GetDatum(floor), window->floor))
		return;
	window->floor = time_bound(floor);
	while (row_store_lowest(window->store, &key, &nrows) && DatumGetInt64(key) < floor)
		row_store_evict_lowest(window->store, window->downstream);
}

/* Where the window ends, if it is by time.  False if no row held can be the latest. */
static bool
find_end(const Window *window, TimestampTz now, int64 horizon, int64 *end)
{
	Datum key = Int64GetDatum(now);
	bool found = !window->spec->options.latest ||
				 row_store_greatest_up_to(window->store, Int64GetDatum(horizon), &key);

	*end = DatumGetInt64(key);
	return found;
}

static void
trim_during_batch(Window *window)
{
	const WindowOptions *options = &window->spec->options;
	TimestampTz now = GetCurrentTimestamp();
	int64 end;

	window->since_trim = 0;
	if (!options->has_size)
		trim_to_count(window, options->rows + Min(options->rows / 4, PG_INT64_MAX - options->rows));
	else if (options->latest && find_end(window, now, window_horizon(now), &end))
		trim_to_time(window, window_time_floor(window->spec, end));
}

static void
accept_row(void *arg, Row *row, int64 copies)
{
	Window *window = arg;
	TupleDesc descriptor = row_store_descriptor(window->store);
	int position = window->spec->position;
	Row detoasted;
	Datum key;

	if (row->nulls[position])
		return;
	key = window_key(window->spec, row->values[position]);
	if (is_below(window, key, window->floor) || !is_below(window, key, window->ceiling))
		return;

	for (int i = 0; i < descriptor->natts; i++)
		window->values[i] = row->nulls[i] || TupleDescAttr(descriptor, i)->attlen != -1
								? row->values[i]
								: row_detoasted(row, i);
	detoasted = *row;
	detoasted.values = window->values;
	sink_accept(window->downstream, &detoasted, copies);
	row_store_change(window->store, window_key(window->spec, window->values[position]),
					 window->values, row->nulls, copies);
	if (++window->since_trim >= ROWS_PER_TRIM && !window->refilling)
		trim_during_batch(window);
}

RowSink
window_sink(Window *window)
{
	return (RowSink){accept_row, window};
}

/* Evicts what is not in the window now, and returns the floor that it should have. */
static Bound
trim_and_find_floor(Window *window, TimestampTz now)
{
	const WindowOptions *options = &window->spec->options;
	bool may_lack_rows;
	int64 end;

	if (!options->has_size)
	{
		trim_to_count(window, options->rows);
		may_lack_rows =
			row_store_size(window->store) < options->rows && window->floor.kind != BELOW_ALL;
	}
	else if (find_end(window, now, window_horizon(now), &end))
	{
		int64 floor = window_time_floor(window->spec, end);

		trim_to_time(window, floor);
		return time_bound(floor);
	}
	else
		may_lack_rows = is_below(window, Int64GetDatum(LOWEST_TIME), window->floor);
	return may_lack_rows ? range_find_floor(&window->scope, window->budget, window->floor,
											Max(row_store_size(window->store), 0), now)
						 : window->floor;
}

static bool
is_below_floor(Window *window, Bound bound)
{
	return bound.kind == AT_KEY ? is_below(window, bound.key, window->floor)
								: bound.kind == BELOW_ALL && window->floor.kind != BELOW_ALL;
}

/*
 * Ends a batch of changes: evicts the rows that have left the window, and reads those that have
 * come back into it.  The table must be as the changes so far have left it.
 */
void
window_advance(Window *window, TimestampTz now, WindowRefill refill, void *arg)
{
	for (;;)
	{
		Bound floor = trim_and_find_floor(window, now);

		if (!is_below_floor(window, floor))
			break;
		row_store_set_bound(window->store, &window->ceiling, window->floor);
		row_store_set_bound(window->store, &window->floor, floor);
		window->refilling = true;
		refill(arg, range_condition(window->spec, window->floor, window->ceiling));
		window->refilling = false;
		row_store_set_bound(window->store, &window->ceiling, (Bound){ABOVE_ALL});
	}
	window->since_trim = 0;
	row_store_shrink(window->store);
}

/* Has the rows that enter and leave from now on sent elsewhere. */
void
window_redirect(Window *window, RowSink downstream)
{
	window->downstream = downstream;
}

/* Sends all the rows that it holds to a sink, and keeps them.  No batch may be under way. */
void
window_send_rows(Window *window, RowSink sink)
{
	row_store_send_all(window->store, sink);
}

/*
 * Fills a new window with the same rows of the table as another one holds, whose scope may have
 * other extras.  The table must be as it was at the other's last advance.
 */
void
window_fill_like(Window *window, const Window *model, WindowRefill refill, void *arg)
{
	Assert(window->spec == model->spec && row_store_size(window->store) == 0);
	row_store_set_bound(window->store, &window->floor, model->floor);
	window->refilling = true;
	refill(arg, window_condition(window));
	window->refilling = false;
	window->since_trim = 0;
}

/* Takes some of the extras out of the rows that it holds, and of those that it will get. */
void
window_drop_values(Window *window, int position, int count)
{
	Assert(position > window->spec->position && position > window->spec->value_position);
	row_store_drop_values(window->store, position, count);
}

/* Holds for the table's rows that are in the window. */
Expr *
window_condition(const Window *window)
{
	return range_condition(window->spec, window->floor, (Bound){ABOVE_ALL});
}
