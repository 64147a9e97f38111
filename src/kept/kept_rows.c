/*
 * kept_rows.c
 *	  The distinct rows of some fields, as codes, and the counts of their combinations.
 *
 * A wide table has hundreds of combinations that are nearly unique, and a hash table for each would
 * take far more memory than the rows do.  So the rows are kept once, and what is known of a
 * combination is one of two things:
 *
 * Exact counts		A row that comes or goes is a duplicate if another agrees with it.  That is
 *					looked for among the rows that share its rarest value, which are few, or the
 *					combination would not be nearly unique.
 * A lower bound	For one that was far past its limit.  Only a delete can remove a duplicate, and
 *					only one, so nothing is done until enough rows have gone.
 *
 * When neither answers a question, combination_counter.c counts anew from the rows, and goes on
 * past the limit by a fixed share of them.  So that is done once for so many changes, and costs
 * each change a constant on average.  After a large batch it is cheaper than following each row.
 *
 * Changes are only noted as they come, since a delete may come before its insert.  Settling takes
 * them into all counts, one distinct row at a time.
 */
#include "compat.h"

#include "kept/kept_rows.h"

/* Duplicates are counted past their limit by one for so many rows, and at least by the second. */
#define ROWS_PER_MARGIN 64
#define LEAST_MARGIN 16

/*
 * If more than one row in so many has changed, exact counts are given up until they are asked for.
 */
#define ROWS_PER_FOLLOWED_CHANGE 16

#define ROWS_PER_POLL 4096

/* The link of a row that is in no chain. */
#define UNLINKED PG_UINT32_MAX

typedef struct KnownCount
{
	bool is_exact;
	bool is_wanted;	  /* has it been asked for since the last settling, and been near its limit? */
	int64 rows;		  /* only if it is exact */
	int64 duplicates; /* otherwise what they were at least, when "removed" was this: */
	int64 removed;
	int64 steps; /* along chains, in this settling */
} KnownCount;

/* It is freed by releasing its budget. */
KeptRows *
kept_rows_create(const Budget *parent, const List *fields, Field *group, bool ignores_copies)
{
	Budget *budget = budget_within(parent);
	KeptRows *rows = budget_resize(budget, NULL, sizeof(KeptRows));

	Assert(fields != NIL);
	*rows = (KeptRows){
		budget,
		group,
		ignores_copies,
		list_length(fields),
		budget_resize(budget, NULL, list_length(fields) * sizeof(KeptColumn)),
		dictionary_create(budget, DICTIONARY_HASHED, NULL, NULL),
		.combinations = dictionary_create(budget, DICTIONARY_HASHED, NULL, NULL),
	};
	for (int i = 0; i < rows->ncolumns; i++)
		rows->columns[i] = (KeptColumn){rows, list_nth(fields, i), i};
	return rows;
}

/* NULL if it lacks the field. */
KeptColumn *
kept_rows_column(const KeptRows *rows, const Field *field)
{
	for (int i = 0; i < rows->ncolumns; i++)
		if (rows->columns[i].field == field)
			return &rows->columns[i];
	return NULL;
}

void
kept_rows_add(KeptRows *rows, const Code *row, int64 copies)
{
	Code known = dictionary_size(rows->distinct);
	Code number = dictionary_code_bytes(rows->distinct,
										(Image){(const char *) row, rows->ncolumns * sizeof(Code)});
	RowCopies *count;

	if (number > known)
	{
		rows->copies = budget_reserve(rows->budget, rows->copies, &rows->capacity,
									  (Size) number + 1, sizeof(RowCopies));
		rows->copies[number] = (RowCopies){0};
	}
	count = &rows->copies[number];
	if (count->present == count->settled)
	{
		rows->changed = budget_reserve(rows->budget, rows->changed, &rows->changed_capacity,
									   rows->nchanged + 1, sizeof(Code));
		rows->changed[rows->nchanged++] = number;
	}
	if (count->present + copies >= PG_INT32_MAX)
		budget_check(rows->budget, SIZE_MAX);
	count->present += (int32) copies;
}

static inline int64
weight_of(const KeptRows *rows, int32 copies)
{
	return rows->ignores_copies ? copies > 0 : copies;
}

/* Returns an array of 32-bit words that has so many, of which the new ones have all bytes alike. */
static void *
extend_words(Budget *budget, void *words, Size *count, Size needed, int byte)
{
	Size known = *count;

	words = budget_reserve(budget, words, count, needed, sizeof(uint32));
	memset((uint32 *) words + known, byte, (*count - known) * sizeof(uint32));
	return words;
}

static void
make_room_for(KeptColumn *column, Code code)
{
	Budget *budget = column->rows->budget;

	if (column->heads != NULL)
		column->heads = extend_words(budget, column->heads, &(Size){column->ncodes}, code + 1, 0);
	column->uses = extend_words(budget, column->uses, &column->ncodes, (Size) code + 1, 0);
}

static void
link_row(KeptColumn *column, Code number, Code code)
{
	if (number >= column->nlinks)
		column->links = extend_words(column->rows->budget, column->links, &column->nlinks,
									 (Size) number + 1, 0xFF);
	if (column->links[number] != UNLINKED)
		return;
	column->links[number] = column->heads[code];
	column->heads[code] = number;
}

static void
make_chains(KeptColumn *column)
{
	const KeptRows *rows = column->rows;

	column->heads = budget_zeroed(rows->budget, column->ncodes * sizeof(Code));
	for (Code number = 1; number <= dictionary_size(rows->distinct); number++)
	{
		Code code = kept_row(rows, number)[column->number];

		if (rows->copies[number].settled > 0 && code != NULL_CODE)
			link_row(column, number, code);
		if (number % ROWS_PER_POLL == 0)
			budget_poll(rows->budget);
	}
}

static void
drop_chains(KeptColumn *column)
{
	column->heads = budget_resize(column->rows->budget, column->heads, 0);
	column->links = budget_resize(column->rows->budget, column->links, 0);
	column->nlinks = 0;
}

static inline int64
uses_of(const KeptColumn *column, Code code)
{
	return code < column->ncodes ? column->uses[code] : 0;
}

/* Takes a change in the weight of one distinct row into the counts of each column. */
static void
count_in_columns(KeptRows *rows, Code number, int64 change)
{
	const Code *row = kept_row(rows, number);

	for (int i = 0; i < rows->ncolumns; i++)
	{
		KeptColumn *column = &rows->columns[i];
		int64 before = uses_of(column, row[i]);
		int64 after = before + change;

		if (row[i] == NULL_CODE)
			continue;
		if (row[i] >= column->ncodes)
			make_room_for(column, row[i]);
		column->uses[row[i]] = (uint32) after;
		column->present += change;
		column->distinct += (after > 0) - (before > 0);
		column->agreeing_pairs += (after * (after - 1) - before * (before - 1)) / 2;
		if (column->heads != NULL && change > 0)
			link_row(column, number, row[i]);
	}
}

/* Does a settled row other than this one agree with it in all of the columns? */
static bool
has_twin(KeptRows *rows, Code number, const int *columns, int size, int64 *steps)
{
	const Code *row = kept_row(rows, number);
	KeptColumn *rarest = &rows->columns[columns[0]];

	for (int i = 1; i < size; i++)
		if (uses_of(&rows->columns[columns[i]], row[columns[i]]) <
			uses_of(rarest, row[rarest->number]))
			rarest = &rows->columns[columns[i]];
	if (uses_of(rarest, row[rarest->number]) == weight_of(rows, rows->copies[number].settled))
		return false;
	if (rarest->heads == NULL)
		make_chains(rarest);

	for (Code *link = &rarest->heads[row[rarest->number]]; *link != NULL_CODE; (*steps)++)
	{
		Code other = *link;
		const Code *codes = kept_row(rows, other);
		int agreeing = 0;

		if (rows->copies[other].settled == 0)
		{
			*link = rarest->links[other];
			rarest->links[other] = UNLINKED;
			continue;
		}
		while (agreeing < size && codes[columns[agreeing]] == row[columns[agreeing]])
			agreeing++;
		if (agreeing == size && other != number)
			return true;
		link = &rarest->links[other];
	}
	return false;
}

static void
stop_following(KeptRows *rows, KnownCount *known)
{
	known->is_exact = false;
	known->removed = rows->removed;
}

/* Takes the change of one distinct row, which has yet to be settled, into one combination. */
static void
follow_change(KeptRows *rows, Code combination, Code number, int64 before, int64 after)
{
	Image image = dictionary_image(rows->combinations, combination);
	const int *columns = (const int *) image.bytes;
	int size = (int) (image.length / sizeof(int));
	KnownCount *known = &rows->known[combination];

	/* Where a few values are in most rows, counting anew may be less work after all. */
	if (known->is_exact && known->steps > (int64) rows->ndistinct + LEAST_MARGIN)
		stop_following(rows, known);
	if (!known->is_exact)
		return;
	for (int i = 0; i < size; i++)
		if (kept_row(rows, number)[columns[i]] == NULL_CODE)
			return;
	known->rows += after - before;
	known->duplicates += after - before;
	if ((before == 0 || after == 0) && !has_twin(rows, number, columns, size, &known->steps))
		known->duplicates += before == 0 ? -1 : 1;
}

static void
choose_followed(KeptRows *rows)
{
	bool are_many = rows->nchanged > LEAST_MARGIN + rows->ndistinct / ROWS_PER_FOLLOWED_CHANGE;
	int count = 0;
	ListCell *cell;

	foreach(cell, rows->followed)
	{
		KnownCount *known = &rows->known[lfirst_int(cell)];

		if (known->is_exact && (are_many || !known->is_wanted))
			stop_following(rows, known);
		known->is_wanted = false;
		known->steps = 0;
		if (known->is_exact)
			list_nth_cell(rows->followed, count++)->int_value = lfirst_int(cell);
	}
	rows->followed = list_truncate(rows->followed, count);
}

/* To be called when every row that was taken away has been added, and before any counting. */
void
kept_rows_settle(KeptRows *rows)
{
	ListCell *cell;

	if (rows->nchanged == 0)
		return;
	choose_followed(rows);
	for (Size i = 0; i < rows->nchanged; i++)
	{
		Code number = rows->changed[i];
		RowCopies *count = &rows->copies[number];
		int64 before = weight_of(rows, count->settled);
		int64 after = weight_of(rows, count->present);

		if (count->present < 0)
			elog(ERROR, "a row that was never counted has been taken away");
		if (before != after)
		{
			foreach(cell, rows->followed)
				follow_change(rows, lfirst_int(cell), number, before, after);
			count_in_columns(rows, number, after - before);
		}
		rows->nrows += after - before;
		rows->removed += Max(0, before - after);
		rows->ndistinct += (after > 0) - (before > 0);
		count->settled = count->present;
		if (rows->followed != NIL || i % ROWS_PER_POLL == 0)
			budget_poll(rows->budget);
	}
	foreach(cell, rows->followed)
		if (!rows->known[lfirst_int(cell)].is_exact)
			rows->followed = foreach_delete_current(rows->followed, cell);
	rows->changed = budget_resize(rows->budget, rows->changed, 0);
	rows->nchanged = rows->changed_capacity = 0;
}

/*
 * Forgets the rows that have gone, and gives the others their fields' new codes, of which there is
 * an array for each column.  All must be settled.
 */
void
kept_rows_recode(KeptRows *rows, const Code *const *new_codes)
{
	Dictionary *former = rows->distinct;
	Code *row = palloc(rows->ncolumns * sizeof(Code));

	Assert(rows->nchanged == 0);
	for (int i = 0; i < rows->ncolumns; i++)
	{
		KeptColumn *column = &rows->columns[i];

		drop_chains(column);
		budget_resize(rows->budget, column->uses, 0);
		*column = (KeptColumn){rows, column->field, i};
	}
	rows->distinct = dictionary_create(rows->budget, DICTIONARY_HASHED, NULL, NULL);
	for (Code old = 1; old <= dictionary_size(former); old++)
	{
		const Code *codes = (const Code *) dictionary_image(former, old).bytes;
		Code number;

		if (old % ROWS_PER_POLL == 0)
			budget_poll(rows->budget);
		if (rows->copies[old].settled == 0)
			continue;
		for (int i = 0; i < rows->ncolumns; i++)
			row[i] = codes[i] != NULL_CODE ? new_codes[i][codes[i]] : NULL_CODE;
		number = dictionary_code_bytes(rows->distinct,
									   (Image){(const char *) row, rows->ncolumns * sizeof(Code)});
		rows->copies[number] = rows->copies[old];
		count_in_columns(rows, number, weight_of(rows, rows->copies[number].settled));
	}
	dictionary_free(former);
	rows->capacity = (Size) rows->ndistinct + 1;
	rows->copies = budget_resize(rows->budget, rows->copies, rows->capacity * sizeof(RowCopies));
	pfree(row);
}

/* Writes out the rows as a call would have them, for as long as any are counted anew. */
static void
begin_counting(KeptRows *rows)
{
	Budget *budget = rows->counter_budget = budget_within(rows->budget);
	MemoryContext caller = MemoryContextSwitchTo(budget->context);
	CodedColumn *columns = palloc(rows->ncolumns * sizeof(CodedColumn));
	Size next = 0;

	if (rows->nrows >= PG_INT32_MAX)
		budget_check(budget, SIZE_MAX);
	for (int i = 0; i < rows->ncolumns; i++)
		columns[i] =
			(CodedColumn){budget_resize(budget, NULL, (rows->nrows + 1) * sizeof(Code)),
						  (Code) rows->columns[i].ncodes, rows->nrows - rows->columns[i].present};
	for (Code number = 1; number <= dictionary_size(rows->distinct); number++)
	{
		const Code *row = kept_row(rows, number);

		for (int64 copy = weight_of(rows, rows->copies[number].settled); copy > 0; copy--)
		{
			for (int i = 0; i < rows->ncolumns; i++)
				columns[i].codes[next] = row[i];
			if (++next % ROWS_PER_POLL == 0)
				budget_poll(budget);
		}
	}
	Assert(next == rows->nrows);
	rows->counter = combination_counter_begin(
		&(UniqueRequest){budget, columns, rows->ncolumns, (uint32) rows->nrows});
	MemoryContextSwitchTo(caller);
}

/* To be called after the last of a series of counts. */
void
kept_rows_end_counting(KeptRows *rows)
{
	if (rows->counter_budget != NULL)
		budget_release(rows->counter_budget);
	rows->counter_budget = NULL;
	rows->counter = NULL;
}

static void
count_anew(KeptRows *rows, Code code, Combination combination, int64 limit)
{
	KnownCount *known = &rows->known[code];
	MemoryContext caller;

	if (rows->counter == NULL)
		begin_counting(rows);
	known->is_exact = combination_count(rows->counter, &combination, limit);
	known->rows = combination.rows;
	known->duplicates = combination.duplicates;
	known->removed = rows->removed;
	if (!known->is_exact)
		return;
	caller = MemoryContextSwitchTo(rows->budget->context);
	rows->followed = lappend_int(rows->followed, (int) code);
	MemoryContextSwitchTo(caller);
}

/* Like combination_count, for a combination of its own columns. */
bool
kept_rows_count(KeptRows *rows, Combination *combination, int64 limit)
{
	int64 margin = LEAST_MARGIN + rows->nrows / ROWS_PER_MARGIN;
	Code nknown = dictionary_size(rows->combinations);
	KnownCount *known;
	Code code;

	Assert(rows->nchanged == 0);
	if (combination->size == 1)
	{
		const KeptColumn *column = &rows->columns[combination->columns[0]];

		combination->rows = column->present;
		combination->duplicates = column->present - column->distinct;
		return combination->duplicates <= limit;
	}

	limit = Min(limit, rows->nrows);
	code = dictionary_code_bytes(rows->combinations, (Image){(const char *) combination->columns,
															 combination->size * sizeof(int)});
	rows->known = budget_reserve(rows->budget, rows->known, &rows->known_capacity, (Size) code + 1,
								 sizeof(KnownCount));
	known = &rows->known[code];
	if (code > nknown)
		*known = (KnownCount){.removed = rows->removed};
	if (!known->is_exact && known->duplicates - (rows->removed - known->removed) <= limit)
		count_anew(rows, code, *combination, limit + margin);

	known->is_wanted |= known->duplicates <= limit + 2 * margin;
	combination->rows = known->rows;
	combination->duplicates =
		known->duplicates - (known->is_exact ? 0 : rows->removed - known->removed);
	return combination->duplicates <= limit;
}
