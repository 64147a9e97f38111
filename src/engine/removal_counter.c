/*
 * removal_counter.c
 *	  Counts the rows to remove for one left side to determine each of several right sides.
 *
 * The left side changes as a stack does, and each depth has its clusters, which serve all the right
 * sides.  Some of the rows never need more removals than all do.  So clusters are split only as far
 * as a count has asked for them, and a count stops as soon as it has passed the limit.
 */
#include "removal_counter.h"

/* A first trial reads this many rows, and so many more for each removal that is allowed. */
#define MIN_TRIAL_ROWS 64
#define TRIAL_ROWS_PER_REMOVAL 3

/* The same for widening a left side, which gets no second trial. */
#define MIN_WIDENING_ROWS 2048
#define WIDENING_ROWS_PER_REMOVAL 24

/* Clusters are split again from their start, so each time goes at least this much further. */
#define TRIAL_GROWTH 2
#define LEVEL_GROWTH 4

/* A copy of the columns must leave this much for the clusters, which are still growing. */
#define SPARE_BYTES_PER_LEVEL_ROW 8

/* The counter takes the splitter over. */
void
removal_counter_init(RemovalCounter *counter, const Splitter *splitter, size_t limit)
{
	const Columns *columns = splitter->columns;

	*counter = (RemovalCounter){.limit = limit, .columns = columns, .splitter = *splitter};
	counter->levels = runtime_zeroed(splitter->runtime, columns->nfields + 1, sizeof(CountedLevel));
	clusters_of_all(&counter->splitter, &counter->levels[0].clusters);
}

void
removal_counter_free(RemovalCounter *counter)
{
	Splitter *splitter = &counter->splitter;

	for (int depth = 0; depth <= splitter->columns->nfields; depth++)
		clusters_free(splitter, &counter->levels[depth].clusters);
	clusters_free(splitter, &counter->scratch[0]);
	clusters_free(splitter, &counter->scratch[1]);
	runtime_free(splitter->runtime, counter->levels);
	for (int field = 0; field < counter->copy.nfields; field++)
		runtime_free(splitter->runtime, counter->copy.codes[field]);
	runtime_free(splitter->runtime, counter->copy.codes);
	conflict_map_free(splitter, &counter->map);
	splitter_free(splitter);
}

/* Counts the ordered pairs of rows that agree on a field.  Nothing must have been entered. */
uint64_t
removal_counter_pairs(RemovalCounter *counter, int field)
{
	return clusters_count_pairs(&counter->splitter, &counter->levels[0].clusters, field);
}

/* Returns false if the copy of the columns cannot be had. */
static bool
allocate_copy(RemovalCounter *counter)
{
	Runtime *runtime = counter->splitter.runtime;
	const Columns *columns = counter->columns;
	size_t row_size = sizeof(Code) * columns->nfields +
					  SPARE_BYTES_PER_LEVEL_ROW * ((size_t) columns->nfields + 3);

	if (counter->copy.codes != NULL)
		return true;
	if (counter->has_room == NULL || counter->splitter.store != NULL ||
		!counter->has_room(counter->arg, row_size * columns->nrows))
		return false;
	counter->copy = (Columns){columns->nfields, columns->nrows, .ncodes = columns->ncodes};
	counter->copy.codes = runtime_resize(runtime, NULL, columns->nfields, sizeof(Code *));
	for (int field = 0; field < columns->nfields; field++)
		counter->copy.codes[field] = runtime_resize(runtime, NULL, columns->nrows, sizeof(Code));
	return true;
}

/*
 * A cluster's rows lie all over the table, so each code that is read costs a cache miss.  This
 * copies the columns in the order of the first level, and numbers its rows to match.  Every cluster
 * below it then lies within a short stretch.
 */
static void
switch_to_copy(RemovalCounter *counter)
{
	Runtime *runtime = counter->splitter.runtime;
	RowId *rows = counter->levels[1].clusters.rows;
	size_t nrows = counter->levels[1].clusters.nrows;

	for (int field = 0; field < counter->columns->nfields; field++)
	{
		const Code *codes = counter->columns->codes[field];
		Code *copied = counter->copy.codes[field];

		for (size_t i = 0; i < nrows; spend(runtime, LESSER(nrows, WORK_PIECE)))
			for (size_t end = LESSER(i + WORK_PIECE, nrows); i < end; i++)
				copied[i] = codes[rows[i]];
	}
	for (size_t i = 0; i < nrows; i++)
	{
		rows[i] = (RowId) i;
		spend(runtime, 1);
	}
	counter->splitter.columns = &counter->copy;
}

/* The copy is made once the first level has had as much work as the copy would take. */
static bool
copy_is_due(const RemovalCounter *counter)
{
	const CountedLevel *first = &counter->levels[1];

	return counter->splitter.columns == counter->columns && first->complete &&
		   counter->splitter.runtime->work - counter->first_began >
			   (Work) counter->columns->nfields * first->clusters.nrows;
}

/*
 * Makes a field the last of a left side that has "depth" of them, and names the right sides that
 * may still be asked about.  The empty left side has no such field.
 */
void
removal_counter_enter(RemovalCounter *counter, int depth, int field, Sides sides)
{
	CountedLevel *level = &counter->levels[depth];

	if (depth <= 1)
	{
		counter->splitter.columns = counter->columns;
		counter->first_began = counter->splitter.runtime->work;
	}
	else if (depth == 2 && copy_is_due(counter) && allocate_copy(counter))
		switch_to_copy(counter);
	level->field = field;
	level->sides = sides;
	level->rows_read = 0;
	level->complete = depth == 0;
}

static size_t
count_side(RemovalCounter *counter, int side)
{
	return conflict_map_count(&counter->splitter, &counter->map, counter->rhs[side],
							  counter->limit);
}

static bool
is_one_side(Sides sides)
{
	return (sides & (sides - 1)) == 0;
}

static const CountedLevel *extend_level(RemovalCounter *counter, int depth, size_t wanted);

/* Fills a level from so many rows of the one above. */
static void
split_level(RemovalCounter *counter, int depth, size_t nrows)
{
	CountedLevel *level = &counter->levels[depth];
	const CountedLevel *above = extend_level(counter, depth - 1, nrows);

	/* Stopping in the second half would save less than a second try costs. */
	if (above->complete && nrows >= above->clusters.nrows / 2)
		nrows = ALL_ROWS;
	clusters_split(&counter->splitter, &above->clusters, nrows, level->field, &level->clusters);
	level->rows_read = nrows;
	level->complete = above->complete && nrows >= above->clusters.nrows;
}

/*
 * Sees that a level has so many rows in its clusters, or all that there are.  The first field
 * splits all rows, since the beginning of a table would have only pieces of its clusters.
 */
static const CountedLevel *
extend_level(RemovalCounter *counter, int depth, size_t wanted)
{
	CountedLevel *level = &counter->levels[depth];

	while (!level->complete && (level->rows_read == 0 || level->clusters.nrows < wanted))
	{
		split_level(counter, depth,
					depth == 1 || wanted >= MAX_ROWS
						? ALL_ROWS
						: GREATER(wanted + wanted / 4, LEVEL_GROWTH * level->rows_read));

		/* Clusters that agree on the only right side cannot matter below. */
		if (is_one_side(level->sides))
			clusters_keep_conflicts(&counter->splitter, &level->clusters,
									counter->rhs[__builtin_ctzll(level->sides)]);
	}
	return level;
}

/*
 * Counts the removals of the left side that was entered at a depth.  Returns the right sides for
 * which they pass the limit.
 */
Sides
removal_counter_count(RemovalCounter *counter, int depth, Sides sides)
{
	const CountedLevel *level = &counter->levels[depth];
	size_t nrows = MIN_TRIAL_ROWS + TRIAL_ROWS_PER_REMOVAL * counter->limit;
	Sides failing = 0;

	while (sides != failing)
	{
		size_t fewest = counter->limit;
		double growth;

		if (!level->complete)
			split_level(counter, depth, nrows);
		conflict_map_load(&counter->splitter, &counter->map, &level->clusters);
		foreach_side(side, sides & ~failing)
		{
			counter->removals[side] = count_side(counter, side);
			fewest = LESSER(fewest, counter->removals[side]);
			if (counter->removals[side] > counter->limit)
				failing |= SIDE(side);
		}
		if (level->complete)
			break;

		/* The next trial has half as many rows again as it should take to decide every side. */
		growth = GREATER(1.5 * (double) (counter->limit + 1) / (double) (fewest + 1), TRIAL_GROWTH);
		nrows = (size_t) LESSER((double) nrows * growth, (double) MAX_ROWS);
	}
	return failing;
}

static size_t
widening_rows(const RemovalCounter *counter)
{
	return MIN_WIDENING_ROWS + WIDENING_ROWS_PER_REMOVAL * counter->limit;
}

/* Starts from the left side at a depth, which the widening leaves as it is. */
void
removal_counter_begin_widening(RemovalCounter *counter, int depth)
{
	counter->trial = &extend_level(counter, depth, widening_rows(counter))->clusters;
}

/*
 * Tries one more field, on a few rows only.  If the first of the sides still passes the limit, it
 * keeps the field and returns all the sides that do, with their new counts.  Otherwise it returns
 * none.
 */
Sides
removal_counter_widen(RemovalCounter *counter, int field, Sides sides)
{
	Clusters *narrower = &counter->scratch[counter->trial == &counter->scratch[0]];
	Sides failing = 0;

	clusters_split(&counter->splitter, counter->trial, widening_rows(counter), field, narrower);
	if (narrower->nrows - narrower->count <= counter->limit)
		return 0;
	conflict_map_load(&counter->splitter, &counter->map, narrower);
	foreach_side(side, sides)
	{
		size_t removals = count_side(counter, side);

		if (removals > counter->limit)
		{
			counter->removals[side] = removals;
			failing |= SIDE(side);
		}
		else if (failing == 0)
			return 0;
	}
	counter->trial = narrower;
	return failing;
}
