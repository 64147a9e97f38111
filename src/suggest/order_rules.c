/*
 * order_rules.c
 *	  Suggests that one field of a row never exceeds another.
 *
 * A quantity is below a price in every row, and in any two rows as well.  An order is a rule only
 * if it is the row that keeps it, so that values from different rows would often break it.
 */
#include "compat.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "datatype/timestamp.h"
#include "miscadmin.h"

#include "suggest/bound_weights.h"
#include "suggest/field_checks.h"
#include "suggest/order_rules.h"
#include "support/flat_copy.h"
#include "support/scramble.h"

typedef struct Order
{
	const Quantities *low;
	const Quantities *high;
	bool by_day;   /* is "high" a date, and "low" an instant that may be at any time on it? */
	bool is_rough; /* might a tie hide an exception? */

	RowId pairs; /* the rows that have both */
	RowId ties;	 /* other than at zero, which is where any two amounts meet */
	RowId gaps;	 /* the rows in which "low" is less */
	Outlook outlook;
} Order;

static inline bool
breaks(const Order *order, double low, double high)
{
	if (order->by_day)
		return low >= high + (double) USECS_PER_DAY && !(isinf(low) && low == high);
	return low > high || (order->is_rough && !(high - low > ROUNDING_ERROR * fabs(low)));
}

/* Tries some rows, which is enough to rule out nearly all pairs of fields. */
static bool
is_promising(const Order *order)
{
	RowId step = Max(1, Min(order->low->count, order->high->count) / SAMPLED_PAIRS);
	double lows[SAMPLED_PAIRS];
	double highs[SAMPLED_PAIRS];
	int count = 0;
	int broken = 0;
	int shuffled = 0;

	for (uint64 row = 0; row < order->low->series->nrows && count < SAMPLED_PAIRS; row += step)
	{
		lows[count] = place_in_row(order->low, row);
		highs[count] = place_in_row(order->high, row);
		if (isnan(lows[count]) || isnan(highs[count]))
			continue;
		broken += breaks(order, lows[count], highs[count]);
		if (broken > MIN_SHUFFLED_BREAKS * SAMPLED_PAIRS / 2)
			return false;
		count++;
	}
	for (int i = 0; i < count; i++)
		shuffled += breaks(order, lows[i], highs[scramble(i) % count]);
	return shuffled > broken + MIN_SHUFFLED_BREAKS * count;
}

static void
judge_order(Order *order)
{
	const History *history = order->low->series->history;
	TrackRecord record = {0};

	for (int period = 0; period < HISTORY_PERIODS; period++)
	{
		RowId end = period_start(history, period + 1);

		record.checked[period] = end - period_start(history, period);
		for (RowId row = period_start(history, period); row < end; row++)
		{
			double low = place_in_row(order->low, row);
			double high = place_in_row(order->high, row);

			if (isnan(low) || isnan(high))
				continue;
			order->pairs++;
			order->ties += low == high && low != 0;
			order->gaps += low < high;
			record.broken[period] += breaks(order, low, high);
		}
		budget_poll(history->budget);
	}
	order->outlook = judge_record(&record);
}

/* Two fields that have nearly always been equal do not show which of them may be the greater. */
static bool
is_rule(const Order *order)
{
	double broken = (double) order->outlook.broken;

	if (order->pairs < MIN_VALUES || order->gaps < MIN_VALUES / 2 ||
		!outlook_has_few_exceptions(order->outlook))
		return false;
	if (order->low->sort == QUANTITY_TIME)
		return broken <= MAX_EXCEPTION_RATE * order->gaps;
	return broken == 0 && order->ties >= Max(MIN_SIGHTINGS, MIN_TIE_SHARE * order->pairs);
}

/*
 * Returns NULL unless it is a rule.  SQL compares a numeric with a float by a cast that can fail.
 */
static Order *
try_order(const Quantities *low, const Quantities *high)
{
	Order order = {low, high,
				   .by_day = high->operand.type == DATEOID && low->operand.type != DATEOID,
				   .is_rough = low->is_rounded || high->is_rounded};

	if (low == high || low->sort != high->sort || !is_promising(&order))
		return NULL;
	judge_order(&order);
	return is_rule(&order) ? flat_copy(&order) : NULL;
}

/* Do two others lead from its one end to the other, through a field that as many rows have? */
static bool
is_implied(const Order *order, const List *orders)
{
	ListCell *a;
	ListCell *b;

	foreach(a, orders)
	{
		const Order *first = lfirst(a);

		if (first->low != order->low || first->pairs < order->pairs)
			continue;
		foreach(b, orders)
		{
			const Order *second = lfirst(b);

			if (second->low == first->high && second->high == order->high &&
				second->pairs >= order->pairs)
				return true;
		}
	}
	return false;
}

/* Makes an operand comparable with another by an operator that depends on no setting. */
static Operand
comparable(Operand operand, Operand other)
{
	if (operand.type == TIMESTAMPTZOID && other.type != TIMESTAMPTZOID)
		return (Operand){psprintf("(%s AT TIME ZONE 'UTC')", operand.sql), TIMESTAMPOID};
	return other.type == NUMERICOID ? cast_operand(operand, NUMERICOID) : operand;
}

static void
suggest_order(const Order *order)
{
	const Series *low = order->low->series;
	const Series *high = order->high->series;
	Operand left = comparable(order->high->operand, order->low->operand);
	Operand right = comparable(order->low->operand, order->high->operand);
	bool has_times = order->low->sort == QUANTITY_TIME;
	FieldCheck check = {
		.kind = "order",
		.name = psprintf(has_times ? "%s not before %s" : "%s not below %s", high->name, low->name),
		.predicate = psprintf("%s >= %s", left.sql,
							  order->by_day ? cast_operand(right, DATEOID).sql : right.sql),
		.outlook = order->outlook,
		.reason = psprintf("%s that have both keep this order, though values from different rows "
						   "often would not.",
						   count_phrase(order->pairs, order->outlook, "rows")),
	};

	check.outlook.confidence = Min(check.outlook.confidence, confidence_after(order->gaps));
	if (!is_covered_by_table(low->history, check.name))
		suggest_check(low, check);
}

/* Takes the Quantities of some fields of one history. */
void
suggest_orders(const List *fields)
{
	List *orders = NIL;
	ListCell *low;
	ListCell *high;
	ListCell *cell;

	foreach(low, fields)
		foreach(high, fields)
		{
			Order *order = try_order(lfirst(low), lfirst(high));

			CHECK_FOR_INTERRUPTS();
			if (order != NULL)
				orders = lappend(orders, order);
		}
	foreach(cell, orders)
		if (!is_implied(lfirst(cell), orders))
			suggest_order(lfirst(cell));
}
