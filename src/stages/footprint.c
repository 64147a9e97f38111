/*
 * footprint.c
 *	  Shows from a sample that some stages cannot fit, before they read the table.
 *
 * A monitor that would fit must not be refused, and the planner's statistics may be wrong by any
 * amount.  So those only tell whether to look.  The refusal rests on a lower bound on the number of
 * distinct values, known as Chao's: if a sample that takes each page with chance q has f1 values on
 * one page and f2 on two, at least f1^2 / (2 f2 + f1 q / (1 - q)) were not met.  Both counts are
 * moved by several standard deviations in the monitor's favour, as if all rows of a page were met
 * or missed together, which they are in a table that was loaded twice.
 *
 * The sample is doubled until the bound passes the limit, or the estimate without that margin falls
 * short of it.  A monitor that is only just too large is therefore read until it meets the limit.
 */
#include "compat.h"

#include <math.h>

#include "access/sysattr.h"
#include "catalog/pg_type.h"
#include "common/hashfn.h"
#include "nodes/makefuncs.h"
#include "storage/itemptr.h"

#include "fields/equality.h"
#include "rows/scan.h"
#include "stages/footprint.h"
#include "support/flat_copy.h"

#define FIRST_SAMPLE_PAGES 64
#define MAX_SAMPLE_PAGES 16384

/* Past this, the samples would cost as much as reading the table. */
#define MAX_SHARE 0.125

#define DEVIATIONS 4.0

/* A dictionary needs no room for a shorter value, and a longer one would make the mean unsure. */
#define LEAST_KEPT_LENGTH 9
#define MAX_KEPT_LENGTH 128

typedef struct SampledField
{
	const FieldName *name;
	const ScopeColumn *column;
	Equality equality; /* of a column */
} SampledField;

typedef struct SampledValue
{
	uint32 hash; /* few collide, and those that do only lower the bound */
	uint16 bytes;
	uint16 page; /* counted from the sample's first */
} SampledValue;

typedef struct Tally
{
	const Footprint *footprint;
	List *fields; /* SampledFields */
	List *required;
	int filter_position;
	SampledValue *values;
	Size count;
	Size capacity;
} Tally;

typedef struct Sample
{
	Budget *budget;
	Scope scope;
	List *tallies;
	int address_position; /* in a row, of its ctid */
	BlockNumber block;
	uint16 page;
	int rows_on_page;
	int most_on_page;
} Sample;

typedef struct Bytes
{
	double least;
	double likely;
} Bytes;

List *
add_footprint(List *footprints, Footprint footprint)
{
	return lappend(footprints, flat_copy(&footprint));
}

static List *
sampled_fields(const Scope *scope, const List *names)
{
	List *fields = NIL;
	ListCell *cell;

	foreach(cell, names)
	{
		SampledField field = {lfirst(cell), scope_find_field(scope, lfirst(cell))};

		Assert(field.column != NULL);
		if (!field.column->is_document)
			equality_init(&field.equality, CurrentMemoryContext, field.column->type,
						  field.column->collation, true);
		fields = lappend(fields, flat_copy(&field));
	}
	return fields;
}

/* Returns false if the row has no value there. */
static bool
find_image(SampledField *field, Row *row, ValueImage *image, uint64 *space)
{
	JsonbValue leaf;

	if (field->column->is_document ? !row_leaf(row, field->column, field->name->steps, &leaf)
								   : row->nulls[field->column->position])
		return false;
	*image = field->column->is_document
				 ? json_image(&leaf)
				 : datum_image(&field->equality, row->values[field->column->position], space);
	return true;
}

static void
tally_row(const Sample *sample, Tally *tally, Row *row)
{
	Size bytes = tally->footprint->bytes;
	uint64 hash = 0;
	ValueImage image;
	uint64 space;
	ListCell *cell;

	if (tally->footprint->filter != NULL &&
		(row->nulls[tally->filter_position] || !DatumGetBool(row->values[tally->filter_position])))
		return;
	foreach(cell, tally->required)
		if (!find_image(lfirst(cell), row, &image, &space))
			return;
	foreach(cell, tally->fields)
	{
		SampledField *field = lfirst(cell);

		/* Equal values of a type that is only sorted may have different hashes. */
		if (!find_image(field, row, &image, &space) || image.method == EQUAL_BY_SORT)
			continue;
		hash = hash_combine64(hash, value_image_hash(&field->equality, image));
		if (tally->footprint->keeps_values && image.image.length >= LEAST_KEPT_LENGTH)
			bytes += Min(image.image.length, MAX_KEPT_LENGTH);
	}
	tally->values = budget_reserve(sample->budget, tally->values, &tally->capacity,
								   tally->count + 1, sizeof(SampledValue));
	tally->values[tally->count++] =
		(SampledValue){(uint32) (hash ^ hash >> 32), (uint16) bytes, sample->page};
}

static void
accept_row(void *arg, Row *row, int64 copies)
{
	Sample *sample = arg;
	BlockNumber block = ItemPointerGetBlockNumber(
		(ItemPointer) DatumGetPointer(row->values[sample->address_position]));
	ListCell *cell;

	if (block != sample->block)
	{
		sample->block = block;
		sample->page++;
		sample->rows_on_page = 0;
	}
	sample->rows_on_page++;
	sample->most_on_page = Max(sample->most_on_page, sample->rows_on_page);
	foreach(cell, sample->tallies)
		tally_row(sample, lfirst(cell), row);
}

static int
compare_values(const void *a, const void *b)
{
	const SampledValue *left = a;
	const SampledValue *right = b;

	return left->hash != right->hash ? (left->hash > right->hash ? 1 : -1)
									 : left->page - right->page;
}

static double
values_not_met(double once, double twice, double share)
{
	return once > 0 ? once * once / (2 * twice + once * share / (1 - share)) : 0;
}

/* Adds what the tally's values take in the whole table, and empties it. */
static void
add_bytes(Bytes *total, Tally *tally, double share, double page_rows)
{
	const SampledValue *values = tally->values;
	double once = 0;
	double twice = 0;
	double bytes_of_once = 0;
	double mean;

	if (tally->count > 0)
		qsort(tally->values, tally->count, sizeof(SampledValue), compare_values);
	for (Size first = 0, next; first < tally->count; first = next)
	{
		int pages = 1;

		for (next = first + 1; next < tally->count && values[next].hash == values[first].hash;
			 next++)
			pages += values[next].page != values[next - 1].page;
		once += pages == 1;
		twice += pages == 2;
		bytes_of_once += pages == 1 ? values[first].bytes : 0;
	}
	tally->count = 0;
	mean = bytes_of_once / Max(once, 1);
	total->likely += mean * values_not_met(once, twice, share);
	total->least +=
		mean * values_not_met(once - DEVIATIONS * sqrt(once * page_rows),
							  pow(sqrt(twice) + DEVIATIONS * sqrt(page_rows), 2), share);
}

static Sample
begin_sample(const List *footprints, const Scope *scope, Budget *budget)
{
	Sample sample = {budget, *scope};
	ListCell *cell;

	sample.scope.extras = list_copy(scope->extras);
	sample.address_position =
		scope_add_extra(&sample.scope, (Expr *) makeVar(1, SelfItemPointerAttributeNumber, TIDOID,
														-1, InvalidOid, 0));
	foreach(cell, footprints)
	{
		const Footprint *footprint = lfirst(cell);
		Tally tally = {footprint, sampled_fields(scope, footprint->fields),
					   sampled_fields(scope, footprint->required)};

		if (footprint->filter != NULL)
			tally.filter_position = scope_add_extra(&sample.scope, footprint->filter);
		sample.tallies = lappend(sample.tallies, flat_copy(&tally));
	}
	return sample;
}

static double
most_bytes_per_row(const List *footprints)
{
	double bytes = 0;
	ListCell *cell;

	foreach(cell, footprints)
		bytes += (double) ((const Footprint *) lfirst(cell))->bytes + MAX_KEPT_LENGTH;
	return bytes;
}

/*
 * Raises the budget's error if the Footprints of a scope's rows are all but certain to pass its
 * limit.  The scope must have neither a window nor "each".
 */
void
require_room_for(const List *footprints, const Scope *scope, Budget *budget, TableSize size)
{
	double room = Max(0, (double) budget_limit(budget) - (double) budget_used(budget));
	Bytes total = {.likely = size.rows * most_bytes_per_row(footprints)};
	ScanRequest request = {.whole_pages = true};
	Sample sample;

	if (footprints == NIL || total.likely <= room)
		return;
	request.budget = budget_within(budget);
	request.stop_after = 1 + (uint64) (room / 2) / sizeof(SampledValue) / list_length(footprints);
	sample = begin_sample(footprints, scope, request.budget);
	for (int pages = FIRST_SAMPLE_PAGES; pages <= Min(MAX_SAMPLE_PAGES, MAX_SHARE * size.pages) &&
										 total.least <= room && total.likely > room;
		 pages *= 2)
	{
		ListCell *cell;

		/* Only a whole sample is a random one. */
		request.share = pages / size.pages;
		sample.block = InvalidBlockNumber;
		if ((uint64) scan_rows(&sample.scope, &request, (RowSink){accept_row, &sample}) ==
			request.stop_after)
			break;
		total = (Bytes){0};
		foreach(cell, sample.tallies)
		{
			add_bytes(&total, lfirst(cell), request.share, sample.most_on_page);
			budget_poll(budget);
		}
	}
	budget_release(request.budget);
	if (total.least > room)
		budget_refuse(budget, psprintf("A sample shows that they need at least %.0f kB.",
									   (total.least + (double) budget_used(budget)) / 1024));
}
