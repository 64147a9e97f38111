/*
 * kept_projection.c
 *	  The values at one end of some pairs, and how many of them the other ends have.
 *
 * A join of two projections has sums over the values that both have.  Each change to either end
 * looks its value up in the other, so the sums are always those of the two sets as they stand.
 * That holds in whatever order the two tables take their changes, and the sums are a pair's true
 * counts whenever both tables are at one snapshot.
 *
 * The ends may belong to different monitors.  A join goes with whichever is freed first.
 */
#include "compat.h"

#include "utils/timestamp.h"

#include "kept/kept_projection.h"

#define VALUES_PER_POLL 16384

/* It lies in the memory of its referring end. */
typedef struct KeptJoin
{
	dlist_node in_referring;
	dlist_node in_key;
	KeptProjection *from;
	KeptProjection *key;
	int64 matches;
	int64 distinct_matches;
	TimestampTz asked_at;
} KeptJoin;

static void
drop_join(KeptJoin *join)
{
	dlist_delete(&join->in_referring);
	dlist_delete(&join->in_key);
	pfree(join);
}

static void
count_in_coders(const KeptProjection *kept, int64 change)
{
	ListCell *cell;

	foreach(cell, kept->coders)
		((SharedCoder *) lfirst(cell))->in_use += change;
}

/*
 * A monitor that goes may have met an error, and that may have been in the middle of coding a
 * value.
 */
static void
let_go_of_others(void *arg)
{
	KeptProjection *kept = arg;
	ListCell *cell;

	while (!dlist_is_empty(&kept->as_referring))
		drop_join(dlist_head_element(KeptJoin, in_referring, &kept->as_referring));
	while (!dlist_is_empty(&kept->as_key))
		drop_join(dlist_head_element(KeptJoin, in_key, &kept->as_key));
	count_in_coders(kept, -kept->values.distinct);
	foreach(cell, kept->coders)
		if (!kept->is_dropped)
			shared_coder_retire(lfirst(cell));
}

/*
 * It starts empty.  There is a ColumnType for each of the
 * projection's fields that has a coder.
 */
KeptProjection *
kept_projection_create(const Budget *parent, const Projection *projection, const List *coded_types)
{
	Budget *budget = budget_within(parent);
	MemoryContext caller = MemoryContextSwitchTo(budget->context);
	MemoryContextCallback *callback = palloc(sizeof(MemoryContextCallback));
	ComparedField *fields = palloc(projection->size * sizeof(ComparedField));
	KeptProjection *kept = palloc(sizeof(KeptProjection));

	*kept = (KeptProjection){*projection, budget, .values = counted_set_create(budget)};
	dlist_init(&kept->as_referring);
	dlist_init(&kept->as_key);
	kept->projection.fields = fields;
	if (projection->subset.attribute != NULL)
		kept->projection.subset.text = pstrdup(projection->subset.text);
	for (int i = 0; i < projection->size; i++)
	{
		fields[i] = projection->fields[i];
		if (fields[i].prefix != NULL)
			fields[i].prefix = pstrdup(fields[i].prefix);
		if (fields[i].coder != NULL)
			kept->coders = lappend(
				kept->coders, shared_coder_hold(list_nth(coded_types, list_length(kept->coders)),
												budget->context));
	}

	/* The last callback runs first, and so while the coders are still held. */
	*callback = (MemoryContextCallback){let_go_of_others, kept};
	MemoryContextRegisterResetCallback(budget->context, callback);
	MemoryContextSwitchTo(caller);
	return kept;
}

bool
kept_projection_reads(const KeptProjection *kept, const Field *field)
{
	const Projection *projection = &kept->projection;

	for (int i = 0; i < projection->size; i++)
		if (projection->fields[i].attribute->field == field)
			return true;
	return projection->subset.attribute != NULL && projection->subset.attribute->field == field;
}

static void
count_value(KeptProjection *kept, Image value, int64 copies)
{
	int change = counted_set_add(&kept->values, value, copies);
	dlist_iter iter;

	dlist_foreach(iter, &kept->as_referring)
	{
		KeptJoin *join = dlist_container(KeptJoin, in_referring, iter.cur);

		if (counted_set_copies(&join->key->values, value) <= 0)
			continue;
		join->matches += copies;
		join->distinct_matches += change;
	}
	if (change == 0)
		return;
	count_in_coders(kept, change);
	dlist_foreach(iter, &kept->as_key)
	{
		KeptJoin *join = dlist_container(KeptJoin, in_key, iter.cur);
		int64 referring = counted_set_copies(&join->from->values, value);

		join->matches += change * referring;
		join->distinct_matches += change * (referring > 0);
	}
}

/* To be called at the end of a batch. */
void
kept_projection_settle(KeptProjection *kept)
{
	if (kept->waiting_copies != 0)
		count_value(kept, (Image){kept->waiting, kept->waiting_length}, kept->waiting_copies);
	kept->waiting_copies = 0;
}

/*
 * Most of the time would go on waiting for memory.  So a value is counted when the next one comes.
 */
void
kept_projection_add(KeptProjection *kept, Image value, int64 copies)
{
	dlist_iter iter;

	if (value.length > MAX_WAITING_LENGTH)
	{
		count_value(kept, value, copies);
		return;
	}
	kept_projection_settle(kept);
	memcpy(kept->waiting, value.bytes, value.length);
	kept->waiting_length = value.length;
	kept->waiting_copies = copies;
	dictionary_expect_bytes(kept->values.values, value);
	dlist_foreach(iter, &kept->as_referring)
		dictionary_expect_bytes(
			dlist_container(KeptJoin, in_referring, iter.cur)->key->values.values, value);
	dlist_foreach(iter, &kept->as_key)
		dictionary_expect_bytes(dlist_container(KeptJoin, in_key, iter.cur)->from->values.values,
								value);
}

/*
 * Forgets the values that have gone, and the joins that are not asked for.  False if it must go
 * too.
 */
bool
kept_projection_tidy(KeptProjection *kept, TimestampTz unasked_since)
{
	dlist_mutable_iter iter;
	ListCell *cell;

	foreach(cell, kept->coders)
	{
		shared_coder_retire_if_sparse(lfirst(cell));
		if (((SharedCoder *) lfirst(cell))->is_retired)
			return false;
	}
	if (kept->asked_at < unasked_since)
		return false;
	dlist_foreach_modify(iter, &kept->as_referring)
		if (dlist_container(KeptJoin, in_referring, iter.cur)->asked_at < unasked_since)
			drop_join(dlist_container(KeptJoin, in_referring, iter.cur));
	counted_set_compact(&kept->values);
	return true;
}

void
kept_projection_free(KeptProjection *kept)
{
	kept->is_dropped = true;
	budget_release(kept->budget);
}

/* Goes through the smaller of the two ends. */
static KeptJoin
count_matches(KeptProjection *from, KeptProjection *key, Budget *budget)
{
	const CountedSet *smaller =
		from->values.distinct <= key->values.distinct ? &from->values : &key->values;
	KeptJoin join = {.from = from, .key = key};

	for (Code code = 1; code <= dictionary_size(smaller->values); code++)
	{
		Image value = dictionary_image(smaller->values, code);

		if (code % VALUES_PER_POLL == 0)
			budget_poll(budget);
		if (smaller->copies[code] > 0 && counted_set_copies(&key->values, value) > 0)
		{
			int64 referring = counted_set_copies(&from->values, value);

			join.matches += referring;
			join.distinct_matches += referring > 0;
		}
	}
	return join;
}

static KeptJoin *
find_join(KeptProjection *from, KeptProjection *key, Budget *budget)
{
	KeptJoin counted;
	KeptJoin *join;
	dlist_iter iter;

	dlist_foreach(iter, &from->as_referring)
		if (dlist_container(KeptJoin, in_referring, iter.cur)->key == key)
			return dlist_container(KeptJoin, in_referring, iter.cur);
	counted = count_matches(from, key, budget);
	join = MemoryContextAlloc(from->budget->context, sizeof(KeptJoin));
	*join = counted;
	dlist_push_tail(&from->as_referring, &join->in_referring);
	dlist_push_tail(&key->as_key, &join->in_key);
	return join;
}

/*
 * Both must be filled and settled.  The pair is followed from now on.  The budget is polled.
 */
PairCounts
kept_pair_counts(KeptProjection *from, KeptProjection *key, Budget *budget)
{
	PairCounts counts = {from->values.total, from->values.total, from->values.distinct,
						 key->values.total, key->values.distinct};
	KeptJoin *join;

	Assert(from->is_filled && key->is_filled);
	if (from == key)
		return counts;
	join = find_join(from, key, budget);
	join->asked_at = from->asked_at;
	counts.matches = join->matches;
	counts.distinct_matches = join->distinct_matches;
	return counts;
}
