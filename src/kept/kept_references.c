/*
 * kept_references.c
 *	  Answers the search for references from the kept counts of some tables.
 *
 * The search is that of a call.  Its Collections come from kept_collection.c in place of the first
 * scan, and its exact counts from kept_projection.c in place of the second.
 *
 * An error here fails no monitor, so nothing that a monitor keeps may be left half changed.  A
 * search only adds empty projections, and joins that it has counted to the end.
 */
#include "compat.h"

#include "access/relation.h"

#include "kept/kept_references.h"
#include "reports/reference_report.h"

typedef struct MeasuredPair
{
	Reference *reference;
	KeptProjection *from;
	KeptProjection *key;
} MeasuredPair;

/* Adds the part's type to a list.  The coder is held for as long as the search lasts. */
static Coder *
hold_coder(void *coded_types, Attribute *part)
{
	*(List **) coded_types = lappend(*(List **) coded_types, &part->field->type);
	return shared_coder_hold(&part->field->type, CurrentMemoryContext)->coder;
}

static KeptProjection *
find_kept(const Projection *projection, const List *coded_types)
{
	return table_counts_projection(
		counts_behind(projection->fields[0].attribute->collection->shape), projection, coded_types);
}

/*
 * All ends are asked for before it gives up, so that one reading of each table can fill them all.
 */
static bool
measure_kept(const ReferenceContext *context, const List *collections, const List *references)
{
	MeasuredPair *pairs =
		budget_resize(context->budget, NULL, (list_length(references) + 1) * sizeof(MeasuredPair));
	bool are_filled = true;
	int npairs = 0;
	ListCell *cell;

	foreach(cell, references)
	{
		Reference *reference = lfirst(cell);
		List *coded_types = NIL;
		PairEnds ends;

		budget_poll(context->budget);
		if (reference->operators != NULL)
			continue;
		find_pair_ends(reference, hold_coder, &coded_types, &ends);
		pairs[npairs] = (MeasuredPair){reference, find_kept(&ends.from, coded_types),
									   find_kept(&ends.to, coded_types)};
		are_filled &= pairs[npairs].from->is_filled && pairs[npairs].key->is_filled;
		npairs++;
	}
	for (int i = 0; i < npairs && are_filled; i++)
	{
		PairCounts counts = kept_pair_counts(pairs[i].from, pairs[i].key, context->budget);

		store_pair_counts(pairs[i].reference, &counts);
	}
	return are_filled;
}

static List *
list_collections(ReferenceSearch *search, const List *tables, Vocabulary *vocabulary)
{
	List *collections = NIL;
	ListCell *cell;

	foreach(cell, tables)
	{
		Collection *collection = kept_table_collection(lfirst(cell));
		Source *source = collection->source;

		source->rel = relation_open(source->scope->relid, NoLock);
		search->sources = lcons(source, search->sources);
		collection_set_names(collection, vocabulary);
		collections = lappend(collections, collection);
		budget_poll(search->budget);
	}
	list_sort(collections, compare_collections);
	foreach(cell, collections)
		((Collection *) lfirst(cell))->number = foreach_current_index(cell);
	return collections;
}

/*
 * The KeptTables must be locked, and have caught up with one snapshot.  Returns NULL if some must
 * first catch up again, to count the ends of a pair that is new.
 */
ReferenceSearch *
find_kept_references(const List *tables, const Budget *within)
{
	Budget *budget = budget_within(within);
	MemoryContext caller = MemoryContextSwitchTo(budget->context);
	ReferenceContext context = {DEFAULT_REFERENCE_OPTIONS, budget, vocabulary_create(budget, true)};
	ReferenceSearch *search = palloc(sizeof(ReferenceSearch));
	bool is_measured;

	*search = (ReferenceSearch){budget};
	search->collections = list_collections(search, tables, context.vocabulary);
	is_measured =
		references_among(&context, search->collections, measure_kept, &search->references);
	MemoryContextSwitchTo(caller);
	if (is_measured)
		return search;
	kept_references_end(search);
	return NULL;
}

void
kept_references_end(ReferenceSearch *search)
{
	ListCell *cell;

	foreach(cell, search->sources)
	{
		Source *source = lfirst(cell);

		relation_close(source->rel, NoLock);
		source->rel = NULL;
	}
	budget_release(search->budget);
}
