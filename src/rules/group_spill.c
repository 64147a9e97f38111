/*
 * group_spill.c
 *	  Finishes counting a rule's groups in temporary files, when they are too many for memory.
 *
 * A checker counts in memory as ever.  Whenever that is full, it hands its tallies over and starts
 * afresh, so the rows of a common value take little space.  The tallies are split by the hash of
 * their left side.  A batch then has whole groups, and the totals are sums over the batches.  One
 * that turns out too large is split again.
 *
 * No such split divides a giant group, one with more right sides than fit.  Its tallies are split
 * by their right side instead.  Its rows are the sum over those pieces, and its commonest value is
 * the commonest in one of them.  A group that is to be listed is never divided, since its
 * description must fit in memory anyway.
 *
 * For a listing the tallies are numbered, and those of the chosen groups are sorted by rank and
 * number.  So groups and values come in the order, and with the spellings, that they have in
 * memory.
 */
#include "compat.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "rules/group_spill.h"
#include "rules/tally_file.h"
#include "spill/hash_batches.h"
#include "spill/record_sort.h"
#include "support/progress.h"
#include "support/scratch.h"

/* Counts that will be handed over anyway are quickest while they fit the processor's cache. */
#define CACHED_SIZE ((Size) 2 << 20)

/* Counts are left in memory while they take less than this part of what is free. */
#define NEGLIGIBLE_SHARE 16

/* A table is neither split nor replaced to save less than this. */
#define MIN_TABLE_SIZE ((Size) 64 << 10)

struct GroupSpill
{
	Budget *budget;
	TallyShape shape;
	bool will_list;
	int64 ntallies;
	int64 nlisted;		  /* groups */
	Bitmapset *respelled; /* fields; see tally_file.c */
	TallyFile *file;	  /* if not NULL, it gets the tallies before the batches do */
	HashBatches *batches;
	RecordSort *listing; /* by negated rank, the number of the group and that of the tally */
	GroupTotals totals;

	/* For one tally at a time. */
	StringInfoData bytes;
	Tally tally;
	MemoryContext scratch;
};

/* The groups that have one hash, in pieces. */
typedef struct GiantGroup
{
	uint32 hash;
	HashBatches *pieces; /* NULL if there is none */
} GiantGroup;

/* Boyer and Moore's vote: a hash that most tallies have is the one that leads. */
typedef struct HashVote
{
	uint32 hash;
	Code lead;
} HashVote;

/*
 * Is it time for a checker to hand over its counts, which are all that its own budget holds?  They
 * can nearly double in one step, as can those of other checkers.  So it must ask whenever they have
 * grown.  "spill" is NULL until the first time.
 */
bool
counts_must_spill(const Budget *own, const GroupSpill *spill)
{
	Size size = MemoryContextMemAllocated(own->context, true);

	return (spill != NULL && size > CACHED_SIZE) ||
		   (budget_used(own) > budget_limit(own) / 2 && size > budget_left(own) / NEGLIGIBLE_SHARE);
}

/*
 * A type without a hash needs one spelling for its values to be hashed by.  Others need it only to
 * be shown, and a left side of one field has the first in its group's first tally.
 */
static bool
needs_respelling(const GroupSpill *spill, int field)
{
	const Equality *equality = coder_equality(spill->shape.models[field]);

	if (equality != NULL && images_are_canonical(equality->method))
		return false;
	return (equality != NULL && equality->method == EQUAL_BY_SORT) ||
		   (spill->will_list && (field > 0 || spill->shape.rule.nlhs != 1));
}

/*
 * "counts" holds what is about to be handed over.  The shape is copied, and its coders may hold
 * values.  Unless an error comes first, the result must be closed before the budget is released.
 */
GroupSpill *
group_spill_create(Budget *budget, const Budget *counts, const TallyShape *shape, bool will_list)
{
	Size others = budget_used(budget) - MemoryContextMemAllocated(counts->context, true);
	Budget *own = budget_within(budget);
	MemoryContext caller = MemoryContextSwitchTo(own->context);
	GroupSpill *spill = palloc(sizeof(GroupSpill));

	*spill = (GroupSpill){
		.budget = own,
		.shape = {coded_rule_copy(own, &shape->rule), shape->nulls, shape->nfields,
				  palloc(shape->nfields * sizeof(Coder *))},
		.will_list = will_list,
		.batches = hash_batches_create(own),
		.tally.values = palloc(shape->nfields * sizeof(ValueImage)),
		.scratch = AllocSetContextCreate(own->context, "cod3 tally", ALLOCSET_SMALL_SIZES),
	};
	initStringInfo(&spill->bytes);
	for (int i = 0; i < shape->nfields; i++)
	{
		spill->shape.models[i] = coder_like(own, shape->models[i]);
		if (needs_respelling(spill, i))
			spill->respelled = bms_add_member(spill->respelled, i);
	}

	/* Many checkers may share a scan, and cannot each have the buffers of a split. */
	if (spill->respelled != NULL || others > budget_limit(budget) / 4)
		spill->file = tally_file_create(own, &spill->shape);
	MemoryContextSwitchTo(caller);
	return spill;
}

const TallyShape *
group_spill_shape(const GroupSpill *spill)
{
	return &spill->shape;
}

/* Adds a tally to the next split by its left side, or to the pieces of the giant. */
static void
split_tally(GroupSpill *spill, HashBatches *batches, const GiantGroup *giant, const Tally *tally)
{
	const TallyShape *shape = &spill->shape;
	MemoryContext caller = MemoryContextSwitchTo(spill->scratch);
	uint32 hash = tally_hash(shape, tally, 0, shape->rule.nlhs);

	CHECK_FOR_INTERRUPTS();
	if (giant->pieces != NULL && hash == giant->hash)
	{
		batches = giant->pieces;
		hash = tally_hash(shape, tally, shape->rule.nlhs, shape->nfields);
	}
	tally_write(&spill->bytes, shape, tally);
	hash_batches_add(batches, hash, spill->bytes.data, spill->bytes.len);
	MemoryContextSwitchTo(caller);
	reset_scratch(spill->scratch);
}

/* Tallies must come in the order of their first rows.  This gives each its number. */
void
group_spill_add(GroupSpill *spill, Tally *tally)
{
	CHECK_FOR_INTERRUPTS();
	spill->ntallies++;
	tally->number = spill->will_list ? spill->ntallies : 0;
	if (spill->file != NULL)
		tally_file_add(spill->file, tally);
	else
		split_tally(spill, spill->batches, &(GiantGroup){0}, tally);
}

static Code
load_tally(GroupSpill *spill, TallyTable *table, const char *bytes)
{
	MemoryContext caller = MemoryContextSwitchTo(spill->scratch);
	Code tally;

	tally_read(&spill->tally, &spill->shape, bytes);
	tally = tally_table_add(table, &spill->tally);
	MemoryContextSwitchTo(caller);
	reset_scratch(spill->scratch);
	return tally;
}

/* Splits the current batch, of which a table has the first part.  This frees the table. */
static void
split_batch(GroupSpill *spill, HashBatches *batches, const GiantGroup *giant, TallyTable *table)
{
	BatchRecord record;

	for (Code tally = 1; tally <= group_counter_ntallies(table->counter); tally++)
		split_tally(spill, batches, giant, tally_table_get(table, tally));
	budget_release(table->budget);
	while (hash_batches_read(batches, &record))
	{
		MemoryContext caller = MemoryContextSwitchTo(spill->scratch);

		tally_read(&spill->tally, &spill->shape, record.data);
		MemoryContextSwitchTo(caller);
		split_tally(spill, batches, giant, &spill->tally);
	}
}

static inline bool
is_full(TallyTable *table)
{
	Size size;

	if (!budget_has_grown(table->budget, &table->size_seen))
		return false;
	size = MemoryContextMemAllocated(table->budget->context, true);
	return size > Max(MIN_TABLE_SIZE, budget_left(table->budget) / 2);
}

/*
 * Loads the current batch until it ends or memory does, and returns true in the first case.  With
 * "keeps_whole", tallies that all have one hash are loaded until the budget refuses them.
 */
static bool
load_batch(GroupSpill *spill, HashBatches *batches, TallyTable *table, bool keeps_whole,
		   HashVote *vote)
{
	BatchRecord record;
	Code count = 0;

	*vote = (HashVote){0};
	while (hash_batches_read(batches, &record))
	{
		if (load_tally(spill, table, record.data) <= count)
			continue;
		count++;
		vote->hash = vote->lead == 0 ? record.hash : vote->hash;
		vote->lead += record.hash == vote->hash ? 1 : -1;
		if (is_full(table) && count > 1 && !(keeps_whole && vote->lead == count))
			return false;
	}
	return true;
}

/* Groups whose hashes collide share the pieces, so what those tell is gathered by group. */
static void
count_giant(GroupSpill *spill, const GiantGroup *giant)
{
	TallyTable *groups = tally_table_create(spill->budget, &spill->shape);
	Vote *sums = NULL; /* by the tally of "groups" */
	Size capacity = 0;
	Code count = 0;
	HashVote vote;

	while (hash_batches_next(giant->pieces))
	{
		TallyTable *piece = tally_table_create(spill->budget, &spill->shape);

		if (!load_batch(spill, giant->pieces, piece, true, &vote))
		{
			split_batch(spill, giant->pieces, giant, piece);
			continue;
		}
		for (Code group = 1; group <= group_counter_ngroups(piece->counter); group++)
		{
			Code last = group_counter_last_tally(piece->counter, group);
			Vote part = group_counter_tally_vote(piece->counter, last);
			Tally *left_side = tally_table_get(piece, last);
			Code own;

			left_side->values[spill->shape.rule.rhs] = (ValueImage){0};
			tally_write(&spill->bytes, &spill->shape, left_side);
			own = load_tally(spill, groups, spill->bytes.data);
			sums = budget_reserve(groups->budget, sums, &capacity, (Size) own + 1, sizeof(Vote));
			if (own > count)
				sums[++count] = (Vote){0};
			sums[own].rows += part.rows;
			sums[own].leading = Max(sums[own].leading, part.leading);
		}
		progress_advance(hash_batches_size(giant->pieces).records);
		budget_release(piece->budget);
	}
	for (Code own = 1; own <= count; own++)
	{
		spill->totals.removals += sums[own].rows - sums[own].leading;
		spill->totals.violating_rows += sums[own].rows > sums[own].leading ? sums[own].rows : 0;
	}
	budget_release(groups->budget);
}

static void
keep_for_listing(GroupSpill *spill, TallyTable *table, Code group, int64 rank)
{
	const GroupCounter *counter = table->counter;
	Code last = group_counter_last_tally(counter, group);
	Code first = last;

	while (group_counter_tally(counter, first).previous != NULL_CODE)
		first = group_counter_tally(counter, first).previous;
	for (Code tally = last; tally != NULL_CODE;
		 tally = group_counter_tally(counter, tally).previous)
	{
		Datum keys[] = {Int64GetDatum(-rank), Int64GetDatum(table->numbers[first]),
						Int64GetDatum(table->numbers[tally])};

		CHECK_FOR_INTERRUPTS();
		tally_write(&spill->bytes, &spill->shape, tally_table_get(table, tally));
		record_sort_add(spill->listing, (SortedRecord){keys, spill->bytes.data, spill->bytes.len});
	}
	spill->nlisted++;
}

static void
count_groups(GroupSpill *spill, TallyTable *table, GroupRanker rank, void *arg)
{
	GroupTotals totals = group_counter_totals(table->counter);

	spill->totals.removals += totals.removals;
	spill->totals.violating_rows += totals.violating_rows;
	for (Code group = 1; rank != NULL && group <= group_counter_ngroups(table->counter); group++)
	{
		int64 own = rank(arg, table, group);

		CHECK_FOR_INTERRUPTS();
		if (own != UNRANKED && spill->will_list)
			keep_for_listing(spill, table, group, own);
	}
}

static void
count_batch(GroupSpill *spill, GroupRanker rank, void *arg)
{
	TallyTable *table = tally_table_create(spill->budget, &spill->shape);
	bool keeps_whole = rank != NULL || spill->shape.rule.rhs == NO_FIELD;
	GiantGroup giant = {0};
	HashVote vote;

	if (load_batch(spill, spill->batches, table, keeps_whole, &vote))
	{
		count_groups(spill, table, rank, arg);
		progress_advance(hash_batches_size(spill->batches).records);
		budget_release(table->budget);
		return;
	}
	if (!keeps_whole && vote.lead > group_counter_ntallies(table->counter) / 4)
		giant = (GiantGroup){vote.hash, hash_batches_create(spill->budget)};
	split_batch(spill, spill->batches, &giant, table);
	if (giant.pieces == NULL)
		return;
	count_giant(spill, &giant);
	hash_batches_close(giant.pieces);
}

/*
 * To be called once, after the last tally.  If there is a ranker, it sees each group, and those
 * that it ranks can be listed.
 */
GroupTotals
group_spill_count(GroupSpill *spill, GroupRanker rank, void *arg)
{
	if (spill->file != NULL)
	{
		const Tally *tally;

		tally_file_respell(spill->file, spill->respelled);
		while ((tally = tally_file_read(spill->file)) != NULL)
			split_tally(spill, spill->batches, &(GiantGroup){0}, tally);
		tally_file_close(spill->file);
		spill->file = NULL;
	}
	if (spill->will_list)
		spill->listing =
			record_sort_create(spill->budget, 3, (Oid[]){INT8OID, INT8OID, INT8OID}, InvalidOid);
	progress_phase("counting groups", spill->ntallies);
	while (hash_batches_next(spill->batches))
		count_batch(spill, rank, arg);
	return spill->totals;
}

/* Visits the group of the highest rank first, and then the one that appeared first. */
void
group_spill_list(GroupSpill *spill, GroupVisitor visit, void *arg)
{
	MemoryContext group_context =
		AllocSetContextCreate(spill->budget->context, "cod3 group", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(group_context);
	TallyTable *table = tally_table_create(spill->budget, &spill->shape);
	SortedRecord record;
	bool has_record;

	progress_phase("listing violations", spill->nlisted);
	has_record = record_sort_read(spill->listing, &record);
	while (has_record)
	{
		int64 group = DatumGetInt64(record.keys[1]);
		bool is_large;

		for (; has_record && DatumGetInt64(record.keys[1]) == group;
			 has_record = record_sort_read(spill->listing, &record))
			load_tally(spill, table, record.data);
		is_large = MemoryContextMemAllocated(table->budget->context, true) > MIN_TABLE_SIZE;
		if (is_large)
			tally_table_freeze(table);
		visit(arg, table, group_counter_ngroups(table->counter));
		if (is_large)
		{
			budget_release(table->budget);
			table = tally_table_create(spill->budget, &spill->shape);
		}
		MemoryContextReset(group_context);
		progress_advance(1);
	}
	MemoryContextSwitchTo(caller);
}

void
group_spill_close(GroupSpill *spill)
{
	if (spill->file != NULL)
		tally_file_close(spill->file);
	if (spill->listing != NULL)
		record_sort_close(spill->listing);
	hash_batches_close(spill->batches);
	budget_release(spill->budget);
}
