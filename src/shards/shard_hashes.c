/*
 * shard_hashes.c
 *	  Finds the small groups that conflict, from a hash of each row's left side.
 *
 * Rows with unequal hashes are in different groups.  Equal hashes prove nothing, so they only make
 * suspects, and a right side is sent as it is.  The nodes pack the rows into arrays, one for each
 * bucket of hashes, and Citus hands over one bucket at a time.  That costs a tenth of a repartition
 * join, which cannot be made to repartition hashes, but a part of it falls to this one process.
 */
#include "compat.h"

#include "port/pg_bitutils.h"
#include "utils/array.h"
#include "utils/guc.h"
#include "utils/typcache.h"

#include "fields/equality.h"
#include "shards/shard_hashes.h"
#include "shards/shard_query.h"
#include "support/flat_copy.h"
#include "support/pinned_settings.h"

/* About so many rows of one shard are in a bucket.  With more, a node would outgrow work_mem. */
#define ROWS_PER_ARRAY 256

/* A slice is the groups whose hashes begin with so many zeros. */
#define SLICE_BITS 3

typedef struct HashSearch
{
	const GroupQuestion *question;
	const char *hash;	  /* SQL */
	Equality *equalities; /* for the right side */
	int limit;
	int count;			 /* may exceed the limit */
	StringInfoData list; /* the suspects' hashes */
} HashSearch;

/* One field of the right side, for the rows of a bucket. */
typedef struct BucketColumn
{
	Datum *values;
	bool *nulls;
} BucketColumn;

static HashSearch
begin_search(const GroupQuestion *question, int limit)
{
	HashSearch search = {question, group_hash_sql(question->lhs), .limit = limit};

	initStringInfo(&search.list);
	return search;
}

static void
add_suspect(HashSearch *search, int64 hash)
{
	if (++search->count <= search->limit)
		appendStringInfo(&search->list, "%s" INT64_FORMAT, search->count > 1 ? "," : "", hash);
}

static Suspects *
end_search(const HashSearch *search)
{
	Suspects suspects = {Min(search->count, search->limit), search->count <= search->limit,
						 search->count == 0 ? "false"
											: psprintf("%s = ANY ('{%s}'::int8[])", search->hash,
													   search->list.data)};

	return flat_copy(&suspects);
}

static BucketColumn *
unpack_right_side(const HashSearch *search, const Row *row)
{
	int nrhs = list_length(search->question->rhs);
	BucketColumn *columns = palloc(nrhs * sizeof(BucketColumn));

	for (int i = 0; i < nrhs; i++)
	{
		ArrayType *array = DatumGetArrayTypeP(row->values[1 + i]);
		const TypeCacheEntry *type = lookup_type_cache(ARR_ELEMTYPE(array), 0);
		int count;

		deconstruct_array(array, type->type_id, type->typlen, type->typbyval, type->typalign,
						  &columns[i].values, &columns[i].nulls, &count);
	}
	return columns;
}

/* Would two rows of a bucket conflict, if they were in one group? */
static bool
rows_conflict(const HashSearch *search, const BucketColumn *columns, int a, int b)
{
	for (int i = 0; i < list_length(search->question->rhs); i++)
	{
		const BucketColumn *column = &columns[i];
		Equality *equality = &search->equalities[i];
		uint64 spaces[2];

		if (column->nulls[a] || column->nulls[b]
				? column->nulls[a] != column->nulls[b] || search->question->distinct_nulls
				: value_images_compare(equality,
									   datum_image(equality, column->values[a], &spaces[0]),
									   datum_image(equality, column->values[b], &spaces[1])) != 0)
			return true;
	}
	return search->question->rhs == NIL;
}

/* A slot has the number of the first row with some hash, from 1; negated once that is a suspect. */
static void
search_bucket(void *arg, Row *row, int64 copies)
{
	HashSearch *search = arg;
	ArrayType *array = DatumGetArrayTypeP(row->values[0]);
	const int64 *hashes = (const int64 *) ARR_DATA_PTR(array);
	int nrows = ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array));
	uint32 mask = pg_nextpower2_32(2 * nrows) - 1;
	int32 *slots = palloc0(((Size) mask + 1) * sizeof(int32));
	const BucketColumn *columns = unpack_right_side(search, row);

	budget_check(search->question->shards->source->budget, 0);
	for (int i = 0; i < nrows && search->count <= search->limit; i++)
	{
		uint32 at = (uint32) (hashes[i] >> 32) & mask;

		while (slots[at] != 0 && hashes[abs(slots[at]) - 1] != hashes[i])
			at = (at + 1) & mask;
		if (slots[at] == 0)
			slots[at] = i + 1;
		else if (slots[at] > 0 && rows_conflict(search, columns, slots[at] - 1, i))
		{
			slots[at] = -slots[at];
			add_suspect(search, hashes[i]);
		}
	}
}

/* Finds up to "limit" suspects, for a question whose groups meet by their hashes. */
Suspects *
suspects_by_hashes(const GroupQuestion *question, bool only_slice, int limit)
{
	Shards *shards = question->shards;
	HashSearch search = begin_search(question, limit);
	int64 nrows = shards_count_rows(shards) >> (only_slice ? SLICE_BITS : 0);
	uint64 nbuckets = pg_nextpower2_64(nrows / shards->nshards / ROWS_PER_ARRAY + 1);
	List *arrays = list_make1(psprintf("array_agg(%s)", search.hash));
	char *slice = only_slice ? psprintf("%s >> %d = 0", search.hash, 64 - SLICE_BITS) : NULL;
	int level = NewGUCNestLevel();
	ListCell *cell;

	search.equalities = palloc(list_length(question->rhs) * sizeof(Equality));
	foreach(cell, question->rhs)
	{
		const ShardField *field = lfirst(cell);

		arrays = lappend(arrays, psprintf("array_agg(%s)", field->sql));
		equality_init(&search.equalities[foreach_current_index(cell)], CurrentMemoryContext,
					  field->column->type, field->column->collation, false);
	}

	/* A sort spills, where a hash table would let all buckets grow in memory at once. */
	set_nested_option("enable_hashagg", "off");
	shards_run(shards,
			   psprintf("SELECT %s %s GROUP BY %s & " UINT64_FORMAT, join_names(arrays),
						shards_rows_sql(shards, and_sql(group_members_sql(question), slice)),
						search.hash, nbuckets - 1),
			   (RowSink){search_bucket, &search});
	AtEOXact_GUC(true, level);
	return end_search(&search);
}

static void
accept_hash(void *arg, Row *row, int64 copies)
{
	add_suspect(arg, DatumGetInt64(row->values[0]));
}

/*
 * Takes the suspects from queries that select the columns of the left side.  Named by their hashes,
 * many groups make a short condition that is true for hardly any other.
 */
Suspects *
suspects_named_by_hashes(const GroupQuestion *question, const List *queries, int limit)
{
	HashSearch search = begin_search(question, limit);
	ListCell *cell;

	foreach(cell, queries)
		if (search.count <= limit)
			shards_run(question->shards,
					   psprintf("SELECT %s FROM (%s LIMIT %d) " ROW_ALIAS, search.hash,
								(const char *) lfirst(cell), limit + 1),
					   (RowSink){accept_hash, &search});
	return end_search(&search);
}
