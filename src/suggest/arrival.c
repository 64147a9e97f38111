/*
 * arrival.c
 *	  Puts a table's rows into the order in which they probably came.
 *
 * A table that is only appended to has them in that order already.  But updates move rows, new rows
 * fill the gaps that old ones leave, and a load may be sorted by anything.  So the rows are sorted
 * by the field that gives the best clue, if any gives one.
 */
#include "compat.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "rewrite/rewriteHandler.h"
#include "utils/date.h"
#include "utils/fmgroids.h"
#include "utils/formatting.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "suggest/arrival.h"
#include "suggest/row_facts.h"
#include "suggest/suggest_weights.h"
#include "support/scramble.h"

/* What reading a value leaks is freed after so many. */
#define VALUES_PER_RESET 1024

/* Why a field may give the order of arrival, from the weakest reason to the strongest. */
typedef enum Clue
{
	CLUE_NONE,
	CLUE_MEANING, /* it numbers the rows without gaps, or is named as their time of creation */
	CLUE_TREND,	  /* it is a key or a time, and the stored order mostly follows it */
	CLUE_DEFAULT  /* a sequence fills it */
} Clue;

bool
field_has_times(const History *history, int field)
{
	const Attribute *attribute = history->roles[field].attribute;

	return attribute != NULL && holds_times(attribute);
}

static bool
has_positions(const History *history, int field)
{
	const Attribute *attribute = history->roles[field].attribute;

	return attribute != NULL && attribute->nvalues > 0 &&
		   (holds_times(attribute) ||
			(attribute->family == FAMILY_NUMBER &&
			 attribute->counts.whole + attribute->counts.padded >= attribute->nvalues));
}

/* An integer, or a time in microseconds.  This may leak memory. */
static int64
position_of_code(const History *history, int field, Code code)
{
	const Attribute *attribute = history->roles[field].attribute;
	const ColumnType *type = &attribute->field->type;
	TypedValue typed;
	Value value;
	int overflow;

	if (code == NULL_CODE)
		return NO_POSITION;
	coder_value(encoder_coder(history->coded->encoder, field), code, type, &value);
	if (type->id == DATEOID)
		return date2timestamp_opt_overflow(DatumGetDateADT(value.datum), &overflow);
	if (type->id == TIMESTAMPOID || type->id == TIMESTAMPTZOID)
		return DatumGetTimestamp(value.datum);
	if (holds_times(attribute))
		return lenient_read(&attribute->format, &value, type, &typed) == READ_VALUE ? typed.instant
																					: NO_POSITION;
	if (value.kind == VALUE_STRING &&
		lenient_read(&(FieldFormat){HIDDEN_INTEGER}, &value, type, &typed) == READ_VALUE)
		value = typed.value;
	return value.kind == VALUE_INTEGER ? value.integer : NO_POSITION;
}

/* Returns, by code, the positions of a field of integers or times.  The caller frees that. */
PagedArray *
field_positions(const History *history, int field)
{
	PagedArray *positions = history_array_by_code(history, field, sizeof(int64));
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "cod3 positions", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);

	for (Code code = 0; code < positions->count; code++)
	{
		int64 position = position_of_code(history, field, code);

		*(int64 *) paged_edit(positions, code) = position;
		if (code % VALUES_PER_RESET == 0)
		{
			MemoryContextReset(scratch);
			budget_poll(history->budget);
		}
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
	return positions;
}

/*
 * From -1 for a field that only falls to 1 for one that only rises: Goodman and Kruskal's gamma,
 * among one row of each of some equal stretches.  Which one varies, or a cycle could mislead it.
 */
static double
measure_trend(const History *history, int field)
{
	uint64 nrows = history_length(history);
	uint64 nstretches = Min(nrows, TREND_ROWS);
	int64 positions[TREND_ROWS];
	int count = 0;
	int rises = 0;
	int falls = 0;

	for (uint64 i = 0; i < nstretches; i++)
	{
		uint64 row = i * nrows / nstretches + scramble(i) % (nrows / nstretches);
		int64 position =
			position_of_code(history, field, paged_word(history_codes(history, field), row));

		if (position == NO_POSITION)
			continue;
		for (int earlier = 0; earlier < count; earlier++)
		{
			rises += position > positions[earlier];
			falls += position < positions[earlier];
		}
		positions[count++] = position;
	}

	/* A few odd values in a constant field make no trend. */
	if (rises + falls <= MIN_UNTIED_PAIRS * count * (count - 1) / 2)
		return 0;
	return (double) (rises - falls) / (rises + falls);
}

static bool
is_filled_by_sequence(Relation rel, const Field *field)
{
	AttrNumber attnum = field->base.column->attnum;
	Form_pg_attribute column = TupleDescAttr(RelationGetDescr(rel), attnum - 1);
	Node *value;

	if (column->attidentity != '\0')
		return true;
	value = column->atthasdef ? strip_implicit_coercions(build_column_default(rel, attnum)) : NULL;
	return value != NULL && IsA(value, FuncExpr) && ((FuncExpr *) value)->funcid == F_NEXTVAL;
}

static bool
is_named_for_creation(const char *name)
{
	char *lower = asc_tolower(name, strlen(name));

	return strstr(lower, "create") != NULL || strstr(lower, "creation") != NULL ||
		   strstr(lower, "insert") != NULL;
}

/* Times that fall are those of a load that put the newest first.  Keys that fall may be random. */
static Clue
clue_of(const History *history, int field, double trend)
{
	const FieldRole *role = &history->roles[field];
	const Attribute *attribute = role->attribute;
	double span = (double) attribute->counts.max - (double) attribute->counts.min + 1;

	if ((double) attribute->nvalues < MIN_CLUE_SUPPORT * (double) history->collection->shape->nrows)
		return CLUE_NONE;
	if (role->is_serial)
		return CLUE_DEFAULT;
	if (holds_times(attribute))
		return fabs(trend) >= MIN_CLUE_TREND							   ? CLUE_TREND
			   : is_named_for_creation(history_field_name(history, field)) ? CLUE_MEANING
																		   : CLUE_NONE;
	if (!role->is_key)
		return CLUE_NONE;
	if (trend >= MIN_CLUE_TREND)
		return CLUE_TREND;
	return attribute->key->owned && (double) attribute->nvalues >= MIN_CLUE_DENSITY * span
			   ? CLUE_MEANING
			   : CLUE_NONE;
}

/* Returns NO_FIELD if the stored order is the best there is.  It also notes what rises in that. */
static int
choose_clue(History *history)
{
	int best = NO_FIELD;
	double best_strength = 0;

	for (int field = 0; field < history_width(history); field++)
	{
		FieldRole *role = &history->roles[field];
		double trend;
		Clue clue;

		if (!has_positions(history, field))
			continue;
		budget_poll(history->budget);
		trend = measure_trend(history, field);
		role->grows = trend >= MIN_GROWTH_TREND;
		role->is_serial = is_filled_by_sequence(history->rel, role->attribute->field);
		clue = clue_of(history, field, trend);
		if (clue != CLUE_NONE && clue + fabs(trend) / 2 > best_strength)
		{
			best = field;
			best_strength = clue + fabs(trend) / 2;
		}
	}
	return best;
}

/* Sorts PlacedRows by position.  Those with the same keep their order. */
PagedArray *
sort_by_position(PagedArray *placed)
{
	return paged_sort(paged_sort(placed, 0), 1);
}

/* Returns NULL if they are in order.  A row without a position stays behind its neighbour. */
static PagedArray *
sort_rows(const History *history, int field)
{
	RowId nrows = history_length(history);
	RowFacts positions =
		row_facts_create(field_positions(history, field), history_codes(history, field), nrows);
	PagedArray *placed = paged_array_create(history->coded->pager, sizeof(PlacedRow), nrows);
	PagedArray *rows = NULL;
	int64 previous = NO_POSITION;
	bool is_sorted = true;

	for (RowId row = 0; row < nrows; row++)
	{
		int64 position = *(const int64 *) fact_in_row(&positions, row);

		position = position != NO_POSITION ? position : previous;
		is_sorted &= position >= previous;
		*(PlacedRow *) paged_edit(placed, row) = placed_row(position, row);
		previous = position;
		spend(&history->coded->runtime, 2);
	}
	row_facts_free(&positions);
	if (!is_sorted)
	{
		placed = sort_by_position(placed);
		rows = paged_array_create(placed->pager, sizeof(RowId), nrows);
		for (RowId i = 0; i < nrows; i++)
			paged_set_word(rows, i, ((const PlacedRow *) paged_get(placed, i))->row);
	}
	paged_array_free(placed);
	return rows;
}

/* Rearranges a column in place. */
static void
permute(PagedArray *column, PagedArray *rows)
{
	PagedArray *permuted = paged_gather(column, rows, 0, rows->count);

	for (Size row = 0; row < rows->count; row++)
		paged_set_word(column, row, paged_word(permuted, row));
	paged_array_free(permuted);
}

/* Takes a whole table, and also sets which of its fields grow and which are serial. */
void
arrange_by_arrival(History *history)
{
	int clue = history_length(history) > 0 ? choose_clue(history) : NO_FIELD;
	PagedArray *rows = clue != NO_FIELD ? sort_rows(history, clue) : NULL;

	if (rows == NULL)
		return;
	ereport(DEBUG1, errmsg_internal("cod3 orders the rows of \"%s\" by %s",
									RelationGetRelationName(history->rel),
									history_field_name(history, clue)));
	for (int field = 0; field < history_width(history); field++)
	{
		permute(history_codes(history, field), rows);
		if (has_positions(history, field))
			history->roles[field].grows |= measure_trend(history, field) >= MIN_GROWTH_TREND;
	}
	if (history->kind_numbers != NULL)
		permute(history->kind_numbers, rows);
	paged_array_free(rows);
}
