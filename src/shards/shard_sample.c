/*
 * shard_sample.c
 *	  Tells from a sample of a distributed table how large the groups of a left side are.
 *
 * A sample with a share p of the rows has a share p * p of the pairs that agree.  So of n rows, a
 * few times the root of n are enough, and a group that they miss has fewer than n pairs.  Only
 * hashes are kept, since an estimate decides how to ask and never what the answer is.
 */
#include "compat.h"

#include <math.h>

#include "miscadmin.h"

#include "fields/equality.h"
#include "shards/shard_query.h"
#include "shards/shard_sample.h"
#include "support/scramble.h"

/* This times the root of the table's rows are taken, but no more than a share of them. */
#define SAMPLE_FACTOR 4.0
#define MAX_SAMPLE_SHARE 0.1

#define NULL_HASH 0

struct ShardSample
{
	Budget *budget;
	int64 table_rows;
	int64 nrows; /* that are kept */
	int64 max_rows;
	int width;
	Equality *equalities;
	int64 *bytes;	/* for each column, in all rows that are kept */
	uint32 *hashes; /* row after row */
	Size capacity;
	RowSink also;
};

/* Rows come shard by shard, so if they are too many, those kept are from some shards only. */
static void
accept_row(void *arg, Row *row, int64 copies)
{
	ShardSample *sample = arg;
	uint32 *hashes;

	if (sample->also.accept != NULL)
		sink_accept(sample->also, row, copies);
	if (sample->nrows == sample->max_rows)
		return;
	sample->hashes = budget_reserve(sample->budget, sample->hashes, &sample->capacity,
									sample->nrows + 1, sample->width * sizeof(uint32));
	hashes = sample->hashes + sample->nrows++ * sample->width;
	for (int i = 0; i < sample->width; i++)
	{
		Equality *equality = &sample->equalities[i];
		ValueImage value;
		uint64 space;

		hashes[i] = NULL_HASH;
		if (row->nulls[i])
			continue;
		value = datum_image(equality, row->values[i], &space);
		hashes[i] = (uint32) value_image_hash(equality, value) | 1U << 31;
		sample->bytes[i] += (int64) value.image.length;
	}
}

/*
 * Samples all columns of the scope.  "also" gets the rows too, unless it is all zero.  The sample
 * is freed with the source's budget.
 */
ShardSample *
shard_sample_take(Shards *shards, RowSink also)
{
	const Scope *scope = shards->source->scope;
	Budget *budget = shards->source->budget;
	ShardSample *sample = budget_resize(budget, NULL, sizeof(ShardSample));
	int64 nrows = shards_count_rows(shards);

	*sample = (ShardSample){
		.budget = budget,
		.table_rows = nrows,
		.max_rows =
			(int64) (budget_left(budget) / 8 / (scope->ncolumns * sizeof(uint32) + sizeof(uint64))),
		.width = scope->ncolumns,
		.equalities = budget_resize(budget, NULL, scope->ncolumns * sizeof(Equality)),
		.bytes = budget_zeroed(budget, scope->ncolumns * sizeof(int64)),
		.also = also,
	};
	for (int i = 0; i < scope->ncolumns; i++)
		equality_init(&sample->equalities[i], budget->context, scope->columns[i].type,
					  scope->columns[i].collation, false);
	shards_scan(
		shards,
		psprintf("random() < %.17g", Min(MAX_SAMPLE_SHARE, SAMPLE_FACTOR / sqrt((double) nrows))),
		NULL, NULL, (RowSink){accept_row, sample});
	return sample;
}

static int
compare_hashes(const void *a, const void *b, void *unused)
{
	uint64 left = *(const uint64 *) a;
	uint64 right = *(const uint64 *) b;

	return (left > right) - (left < right);
}

static uint32
hash_at(const ShardSample *sample, int64 row, const ShardField *field)
{
	return sample->hashes[row * sample->width + field->column->position];
}

/* Counts the groups, and the ordered pairs within them, of the rows that have some values. */
static int64
count_groups(const ShardSample *sample, const List *fields, const List *required, int64 *npairs)
{
	uint64 *keys = budget_resize(sample->budget, NULL, (sample->nrows + 1) * sizeof(uint64));
	int64 nkeys = 0;
	int64 ngroups = 0;
	ListCell *cell;

	for (int64 row = 0; row < sample->nrows; row++)
	{
		bool is_member = true;

		CHECK_FOR_INTERRUPTS();
		keys[nkeys] = 0;
		foreach(cell, fields)
			keys[nkeys] = scramble(keys[nkeys] + hash_at(sample, row, lfirst(cell)));
		foreach(cell, required)
			is_member &= hash_at(sample, row, lfirst(cell)) != NULL_HASH;
		nkeys += is_member;
	}
	qsort_interruptible(keys, nkeys, sizeof(uint64), compare_hashes, NULL);
	*npairs = 0;
	for (int64 i = 0, first = 0; i < nkeys; i++)
	{
		first = keys[i] == keys[first] ? first : i;
		ngroups += first == i;
		*npairs += 2 * (i - first);
	}
	pfree(keys);
	return ngroups;
}

int64
shard_sample_count_values(const ShardSample *sample, ShardField *field)
{
	int64 npairs;

	return count_groups(sample, list_make1(field), list_make1(field), &npairs);
}

/* If so, the table has few values in the field but for some rare ones. */
bool
shard_sample_values_repeat(const ShardSample *sample, ShardField *field)
{
	return 2 * shard_sample_count_values(sample, field) < sample->nrows;
}

/* The bytes that an average row has in some ShardFields. */
double
shard_sample_width(const ShardSample *sample, const List *fields)
{
	int64 bytes = 0;
	ListCell *cell;

	foreach(cell, fields)
		bytes += sample->bytes[((const ShardField *) lfirst(cell))->column->position];
	return (double) bytes / (double) Max(sample->nrows, 1);
}

/*
 * About how many rows agree with an average row on some ShardFields, itself included.  Rows that
 * lack a value in one of "required" agree with no other.
 */
double
shard_sample_group_size(const ShardSample *sample, const List *fields, const List *required)
{
	double nrows = (double) sample->nrows;
	int64 npairs;

	if (nrows < 2)
		return (double) sample->table_rows;
	count_groups(sample, fields, required, &npairs);
	return 1 + (double) npairs / (nrows * nrows) * (double) sample->table_rows;
}
