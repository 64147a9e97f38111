/*
 * references.c
 *	  Finds the fields that refer to keys, within and between tables.
 */
#include "compat.h"

#include "utils/guc.h"

#include "references/evidence.h"
#include "rows/filter.h"

/* Scores the references as measured, and drops those whose key has proved not to be one. */
static List *
rescore(const ReferenceSearch *search)
{
	List *kept = NIL;
	ListCell *cell;

	foreach(cell, search->references)
	{
		Reference *reference = lfirst(cell);

		reference_score(reference, search->options.compare_values);
		if (reference->declared && search->options.compare_values)
			reference->score = 1;
		if (reference->declared || reference->evidence.key_uniqueness >= NEARLY_UNIQUE)
			kept = lappend(kept, reference);
	}
	return kept;
}

static List *
keep_wanted(const ReferenceSearch *search)
{
	List *kept = NIL;
	ListCell *cell;

	foreach(cell, search->references)
	{
		Reference *reference = lfirst(cell);

		if (reference->score >= search->options.min_score &&
			referring_collection(reference)->refers)
			kept = lappend(kept, reference);
	}
	return kept;
}

ReferenceSearch *
find_references(const ReferenceOptions *options)
{
	ReferenceSearch *search = palloc0(sizeof(ReferenceSearch));
	int level = NewGUCNestLevel();
	MemoryContext caller;
	List *copy_tests;

	/* The same tables must give the same samples, so their scans must start at the same place. */
	set_nested_option("synchronize_seqscans", "off");
	search->options = *options;
	search->budget = options->within != NULL ? budget_within(options->within) : budget_for_call();
	search->budget->ways_out = "rels, from_rels";
	search->vocabulary = vocabulary_create(search->budget, true);

	caller = MemoryContextSwitchTo(search->budget->context);
	search->tapes = LogicalTapeSetCreate(false, NULL, -1);
	open_collections(search);
	nominate_pairs(search);
	embed_references(search);
	copy_tests = plan_copy_tests(search);
	measure_references(search, list_concat_copy(search->references, copy_tests));
	search->references = rescore(search);
	mark_copies(copy_tests);
	settle_rivalries(search);
	search->references = keep_wanted(search);
	LogicalTapeSetClose(search->tapes);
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
