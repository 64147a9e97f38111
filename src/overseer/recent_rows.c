/*
 * recent_rows.c
 *	  A small sample of a stream's rows, in which to look for the field that tells its kinds apart.
 *
 * It is a reservoir that favours new rows.  A row stays in it after it has been deleted or has
 * expired, which does no harm: nothing is counted here, and only the name of a field comes out.
 */
#include "compat.h"

#include "access/detoast.h"
#include "access/heaptoast.h"
#include "access/htup_details.h"
#include "common/pg_prng.h"
#include "utils/memutils.h"

#include "overseer/recent_rows.h"
#include "rows/scan.h"
#include "schema/discriminator.h"
#include "support/subtransaction.h"

#define MAX_RECENT_ROWS 1000
#define MAX_RECENT_BYTES ((Size) 1024 * 1024)

/* A row that is larger would crowd out too many others. */
#define MAX_ROW_BYTES (MAX_RECENT_BYTES / 16)

struct RecentRows
{
	Budget *budget;
	const Scope *scope;
	TupleDesc descriptor; /* of the scope's columns */
	HeapTuple rows[MAX_RECENT_ROWS];
	int nrows;
	int nsearched; /* how many there were at the last search */
	Size bytes;
	int64 noffered;
	pg_prng_state random;
};

typedef struct DiscriminatorSearch
{
	RecentRows *recent;
	Budget *budget;
	MemoryContext for_name;
	char *name;
} DiscriminatorSearch;

/* The scope must outlast the sample, which is freed with the budget. */
RecentRows *
recent_rows_create(Budget *budget, const Scope *scope)
{
	RecentRows *recent = budget_zeroed(budget, sizeof(RecentRows));
	MemoryContext caller = MemoryContextSwitchTo(budget->context);

	recent->budget = budget;
	recent->scope = scope;
	recent->descriptor =
		scope_row_descriptor(&(Scope){.ncolumns = scope->ncolumns, .columns = scope->columns});
	pg_prng_seed(&recent->random, 0);
	MemoryContextSwitchTo(caller);
	return recent;
}

/* This reads no toasted value. */
static bool
is_too_large(const RecentRows *recent, const Row *row)
{
	Size size = 0;

	for (int i = 0; i < recent->descriptor->natts; i++)
		if (!row->nulls[i] && TupleDescAttr(recent->descriptor, i)->attlen == -1)
			size += toast_raw_datum_size(row->values[i]);
	return size > MAX_ROW_BYTES;
}

static void
remove_row(RecentRows *recent, int place)
{
	recent->bytes -= recent->rows[place]->t_len;
	heap_freetuple(recent->rows[place]);
	recent->rows[place] = recent->rows[--recent->nrows];
}

static int
random_below(RecentRows *recent, int64 limit)
{
	uint64 number = pg_prng_uint64_range(&recent->random, 0, limit - 1);

	return (int) Min(number, (uint64) MAX_RECENT_ROWS);
}

/* Needs a transaction, and leaks into the current memory context. */
void
recent_rows_offer(RecentRows *recent, Row *row)
{
	bool is_full =
		recent->nrows == MAX_RECENT_ROWS || recent->bytes > MAX_RECENT_BYTES - MAX_ROW_BYTES;
	HeapTuple tuple;
	MemoryContext caller;

	recent->noffered++;
	if ((is_full && random_below(recent, recent->noffered) >= recent->nrows) ||
		is_too_large(recent, row))
		return;
	tuple =
		toast_build_flattened_tuple(recent->descriptor, (Datum *) row->values, (bool *) row->nulls);
	while (recent->nrows == MAX_RECENT_ROWS ||
		   (recent->nrows > 0 && recent->bytes + tuple->t_len > MAX_RECENT_BYTES))
		remove_row(recent, random_below(recent, recent->nrows));

	caller = MemoryContextSwitchTo(recent->budget->context);
	recent->rows[recent->nrows++] = heap_copytuple(tuple);
	recent->bytes += tuple->t_len;
	MemoryContextSwitchTo(caller);
}

/* Has the rows so far count for no more than as many new ones as the sample holds. */
void
recent_rows_age(RecentRows *recent)
{
	recent->noffered = recent->nrows;
}

/* Since the last search. */
bool
recent_rows_have_doubled(const RecentRows *recent)
{
	return recent->nrows > 0 && recent->nrows >= 2 * recent->nsearched;
}

static void
scan_sample(void *arg, RowSink sink)
{
	const RecentRows *recent = arg;
	Datum *values = palloc((recent->descriptor->natts + 1) * sizeof(Datum));
	bool *nulls = palloc(recent->descriptor->natts + 1);
	MemoryContext row_context =
		AllocSetContextCreate(CurrentMemoryContext, "cod3 row", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(row_context);

	for (int i = 0; i < recent->nrows; i++)
	{
		heap_deform_tuple(recent->rows[i], recent->descriptor, values, nulls);
		sink_accept(sink, &(Row){values, nulls}, 1);
		MemoryContextReset(row_context);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(row_context);
}

static void
search_sample(void *arg)
{
	DiscriminatorSearch *search = arg;
	Source source = {.scope = unconstify(Scope *, search->recent->scope)};
	const Field *field;
	Shape *shape;

	MemoryContextSwitchTo(search->budget->context);
	shape = shape_create(&source, search->budget);
	shape->scanner = (ShapeScanner){scan_sample, search->recent};
	shape_learn(shape, NULL);
	field = find_discriminator(shape);
	if (field != NULL)
		search->name = MemoryContextStrdup(search->for_name, field->base.name);
}

/*
 * Returns the field's name, or NULL.  The search enters arrays, which the overseer does not, and so
 * may meet a limit that must not fail the overseer.
 */
char *
recent_rows_discriminator(RecentRows *recent)
{
	DiscriminatorSearch search = {recent, budget_within(recent->budget), CurrentMemoryContext};
	ErrorData *error = subtransaction_try(search_sample, &search, CurrentMemoryContext);

	budget_release(search.budget);
	if (error != NULL && error->sqlerrcode != ERRCODE_PROGRAM_LIMIT_EXCEEDED)
		ReThrowError(error);
	recent->nsearched = recent->nrows;
	return search.name;
}
