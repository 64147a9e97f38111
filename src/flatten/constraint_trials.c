/*
 * constraint_trials.c
 *	  Finds out which proposed keys and references the rows of flat tables will satisfy.
 *
 * A proposal may have orphans, or match only by values that the tables will hold in other ways.
 * All are tried at once, much as SPIDER (Bauckmann et al.) tries inclusion dependencies.
 * The values of all columns concerned go through one sort, which spills to disk past work_mem.
 * Each run of equal values then shows which columns have that value, and how often.
 */
#include "compat.h"

#include "catalog/pg_type.h"
#include "common/hashfn.h"
#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/tuplesort.h"
#include "utils/typcache.h"

#include "flatten/constraint_trials.h"
#include "flatten/key_values.h"
#include "support/flat_copy.h"

/* A key, or one side of some references.  It starts with the reading, which the sink gets back. */
typedef struct Side
{
	KeyReading reading;
	List *references; /* the ReferenceTrials from it that have had no orphan so far */
	bool has_duplicates;

	/* Of the latest run that it was in. */
	int64 run;
	int64 row; /* of the source, or SEVERAL_ROWS */
} Side;

#define SEVERAL_ROWS (-1)

typedef struct ReferenceTrial
{
	ProposedReference *proposal;
	const Side *from;
	const Side *to;
	bool has_orphans;
	bool leaves_row; /* a column that only copies the key of its own row refers to nothing new */
} ReferenceTrial;

/*
 * What is sorted is a ValueHeader, an image and an Occurrence.  The hash lets the sort tell most
 * values apart by their first bytes, and the length keeps equal images together.
 */
typedef struct ValueHeader
{
	uint32 hash;
	uint32 length;
} ValueHeader;

typedef struct Occurrence
{
	Side *side;
	int64 row;
} Occurrence;

typedef struct Trials
{
	List *sides;
	List **sides_by_place; /* of their table */
	Tuplesortstate *sort;
} Trials;

static bool
same_reading(const KeyReading *a, const KeyReading *b)
{
	if (a->columns->size != b->columns->size || a->type != b->type ||
		(a->prefix != b->prefix &&
		 (a->prefix == NULL || b->prefix == NULL || strcmp(a->prefix, b->prefix) != 0)))
		return false;
	for (int i = 0; i < a->columns->size; i++)
		if (a->columns->parts[i].source != b->columns->parts[i].source ||
			a->columns->parts[i].path != b->columns->parts[i].path)
			return false;
	return true;
}

static Side *
side_for(Trials *trials, KeyReading reading)
{
	List **known = &trials->sides_by_place[reading.columns->place];
	Side *side;
	ListCell *cell;

	foreach(cell, *known)
		if (same_reading(lfirst(cell), &reading))
			return lfirst(cell);
	side = flat_copy((&(Side){reading}));
	*known = lappend(*known, side);
	trials->sides = lappend(trials->sides, side);
	return side;
}

static ReferenceTrial *
add_reference(Trials *trials, ProposedReference *proposal)
{
	HiddenType type =
		proposal->prefix != NULL ? proposal->to->parts[0].path->format.type : HIDDEN_NONE;
	Side *from = side_for(trials, (KeyReading){proposal->from, proposal->prefix, type});
	ReferenceTrial trial = {proposal, from, side_for(trials, (KeyReading){proposal->to})};

	from->references = lappend(from->references, flat_copy(&trial));
	return llast(from->references);
}

static void
sort_value(void *arg, const KeyReading *reading, Image image, int64 row)
{
	const Trials *trials = arg;
	ValueHeader header = {hash_bytes((const unsigned char *) image.bytes, (int) image.length),
						  (uint32) image.length};
	Occurrence occurrence = {(Side *) unconstify(KeyReading *, reading), row};
	Size size = VARHDRSZ + sizeof(header) + image.length + sizeof(occurrence);
	char *entry = palloc(size);

	SET_VARSIZE(entry, size);
	memcpy(entry + VARHDRSZ, &header, sizeof(header));
	memcpy(entry + VARHDRSZ + sizeof(header), image.bytes, image.length);
	memcpy(entry + size - sizeof(occurrence), &occurrence, sizeof(occurrence));
	tuplesort_putdatum(trials->sort, PointerGetDatum(entry), false);
	pfree(entry);
}

/* Judges the references from the Sides that are in a run. */
static void
end_run(const List *sides)
{
	ListCell *side;
	ListCell *cell;

	foreach(side, sides)
	{
		Side *from = lfirst(side);

		foreach(cell, from->references)
		{
			ReferenceTrial *trial = lfirst(cell);

			trial->has_orphans = trial->to->run != from->run;
			trial->leaves_row |= trial->to->row != from->row;
			if (trial->has_orphans)
				from->references = foreach_delete_current(from->references, cell);
		}
	}
}

static void
judge_runs(Tuplesortstate *sort)
{
	StringInfoData previous;
	List *sides = NIL;
	int64 run = 0;
	Datum entry;
	bool is_null;

	initStringInfo(&previous);
	while (next_sorted_datum(sort, &entry, &is_null))
	{
		Image value = varlena_image(DatumGetPointer(entry));
		Occurrence occurrence;
		Side *side;

		CHECK_FOR_INTERRUPTS();
		value.length -= sizeof(occurrence);
		memcpy(&occurrence, value.bytes + value.length, sizeof(occurrence));
		if (compare_images(value, (Image){previous.data, previous.len}) != 0)
		{
			end_run(sides);
			list_free(sides);
			sides = NIL;
			run++;
			resetStringInfo(&previous);
			appendBinaryStringInfo(&previous, value.bytes, (int) value.length);
		}
		side = occurrence.side;
		if (side->run != run)
		{
			side->run = run;
			side->row = occurrence.row;
			sides = lappend(sides, side);
		}
		else
		{
			side->has_duplicates = true;
			if (side->row != occurrence.row)
				side->row = SEVERAL_ROWS;
		}
		pfree(DatumGetPointer(entry));
	}
	end_run(sides);
}

static bool
is_key(const Side *side)
{
	return !side->has_duplicates && !side->reading.has_long_values;
}

/* The search has seen a prefix in the whole source, and this table may never have it. */
static bool
holds(const ReferenceTrial *trial)
{
	const KeyReading *from = &trial->from->reading;

	return is_key(trial->to) && !trial->has_orphans && trial->leaves_row &&
		   !from->has_long_values && (from->prefix == NULL || from->has_prefix);
}

/*
 * Leaves in the lists the TableColumns that are unique, and the ProposedReferences that hold and
 * lead to unique columns.  It also measures the links that come from the source.
 */
void
try_constraints(const FlatPlan *plan, List **keys, List **references)
{
	Trials trials = {.sides_by_place = palloc0(list_length(plan->relations) * sizeof(List *))};
	List *reference_trials = NIL;
	MemoryContext caller;
	ListCell *cell;

	foreach(cell, *keys)
		side_for(&trials, (KeyReading){lfirst(cell)});
	foreach(cell, *references)
	{
		budget_poll(plan->source->budget);
		reference_trials = lappend(reference_trials, add_reference(&trials, lfirst(cell)));
	}
	budget_check(plan->source->budget, 0);

	/* Like the sort of any query, it is bounded by work_mem and not by the call's budget. */
	caller = MemoryContextSwitchTo(CurTransactionContext);
	trials.sort =
		tuplesort_begin_datum(BYTEAOID, lookup_type_cache(BYTEAOID, TYPECACHE_LT_OPR)->lt_opr,
							  InvalidOid, false, work_mem, NULL, TUPLESORT_NONE);
	MemoryContextSwitchTo(caller);
	read_key_values(plan, trials.sides, (KeySink){sort_value, &trials});
	tuplesort_performsort(trials.sort);
	judge_runs(trials.sort);
	tuplesort_end(trials.sort);

	foreach(cell, *keys)
		if (!is_key(side_for(&trials, (KeyReading){lfirst(cell)})))
			*keys = foreach_delete_current(*keys, cell);
	*references = NIL;
	foreach(cell, reference_trials)
		if (holds(lfirst(cell)))
			*references = lappend(*references, ((ReferenceTrial *) lfirst(cell))->proposal);
}
