/*
 * reference_search.c
 *	  Finds the fields that refer to keys, within and between tables.
 *
 * The method is that of IRIS-DS, which compares names and types, with evidence from the values
 * added.  Each step is a file that takes the results of those before it:
 *
 * 1. open_collections.c reads each table once.  field_statistics.c sketches its fields and samples
 *    its rows, and target_keys.c chooses the keys that references may lead to.
 *    wider_keys.c adds those that one of them may be only a part of.
 * 2. candidates.c compares every field with every key, by names and sketches alone, and keeps the
 *    best few pairs of each field.  foreign_keys.c adds the pairs that constraints declare.
 * 3. containment.c reads the tables a second time, and counts each pair's matches exactly.
 * 4. evidence.c, which scored the estimates in step 2, scores the exact counts.
 * 5. competition.c decides the pairs of all tables together.
 *
 * Only steps 1 and 3 read rows, and a monitor with refs takes those from its counts; see
 * kept/kept_references.c.  property_graph.c measures with node2vec how close the two ends of each
 * pair are, which bears on the score only where values are not compared.
 *
 * The known mistakes concern serial keys, whose values tell little.  A field that is marked as a
 * reference, and whose own target is not among the tables, can be paired with a serial key that
 * happens to span the same range.  An integer field whose name says nothing of its target is missed
 * if it has no marker or uses few of the key's values.  So are the targets of a polymorphic field
 * of small integers, if its labels name no table.
 *
 * The fractional constants of all steps are in reference_weights.h.
 */
#include "compat.h"

#include "utils/guc.h"
#include "utils/snapmgr.h"

#include "references/candidates.h"
#include "references/competition.h"
#include "references/containment.h"
#include "references/denormalized.h"
#include "references/evidence.h"
#include "references/open_collections.h"
#include "references/property_graph.h"
#include "references/reference_search.h"
#include "references/widening.h"
#include "support/pinned_settings.h"

/* Scores the references as measured, and drops those whose key has proved not to be one. */
static List *
score_measured(const List *references, bool compare_values)
{
	List *kept = NIL;
	ListCell *cell;

	foreach(cell, references)
	{
		Reference *reference = lfirst(cell);

		reference->demotion = NULL;
		reference_score(reference, compare_values);
		if (reference->declared && compare_values)
			reference->score = 1;
		if (reference->declared || reference->key->repeats ||
			reference->evidence.key_uniqueness >= NEARLY_UNIQUE)
			kept = lappend(kept, reference);
	}
	return kept;
}

static List *
keep_wanted(const List *references, double min_score)
{
	List *kept = NIL;
	ListCell *cell;

	foreach(cell, references)
	{
		Reference *reference = lfirst(cell);

		if (reference->score >= min_score && referring_collection(reference)->refers)
			kept = lappend(kept, reference);
	}
	return kept;
}

/* Steps 2 to 5.  Returns false if the measurer does. */
bool
references_among(const ReferenceContext *context, const List *collections, Measurer measure,
				 List **result)
{
	bool compare_values = context->options.compare_values;
	List *references = find_candidate_pairs(context, collections);
	List *tests = NIL;

	if (compare_values)
		tests = plan_denormalization_tests(context->budget, references);
	else
		embed_references(context->budget, context->vocabulary, references);
	if (!measure(context, collections,
				 list_concat(list_concat_copy(references, tests), list_wider_pairs(references))))
		return false;
	references = score_measured(references, compare_values);
	references = resolve_competition(context, collections, references, tests);
	*result = keep_wanted(references, context->options.min_score);
	if (compare_values)
		embed_references(context->budget, context->vocabulary, *result);
	return true;
}

ReferenceSearch *
find_references(const ReferenceOptions *options)
{
	ReferenceSearch *search = palloc0(sizeof(ReferenceSearch));
	ReferenceContext context = {*options};
	int level = NewGUCNestLevel();
	MemoryContext caller;
	List *collections;

	/* The same tables must give the same samples, so their scans must start at the same place. */
	set_nested_option("synchronize_seqscans", "off");
	search->budget = options->within != NULL ? budget_within(options->within) : budget_for_call();
	search->budget->ways_out = "rels, from_rels";
	context.budget = search->budget;
	context.vocabulary = vocabulary_create(search->budget, true);

	caller = MemoryContextSwitchTo(search->budget->context);

	/* It is opened now, since it must outlast the subtransactions in which tables are read. */
	context.spool_file = &(ByteFile){search->budget};
	byte_file_leave_memory(context.spool_file);
	collections = open_collections(&context, &search->sources);
	if (options->snapshot != NULL)
		PushActiveSnapshot(options->snapshot);
	collections = describe_collections(&context, collections);
	search->collections = collections;
	references_among(&context, collections, measure_containment, &search->references);
	if (options->snapshot != NULL)
		PopActiveSnapshot();
	byte_file_close(context.spool_file);
	MemoryContextSwitchTo(caller);

	AtEOXact_GUC(true, level);
	return search;
}

/* Closes the tables and frees the references. */
void
reference_search_end(ReferenceSearch *search)
{
	ListCell *cell;

	foreach(cell, search->sources)
		source_close(lfirst(cell));
	budget_release(search->budget);
}
