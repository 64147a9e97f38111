/*
 * suggest.c
 *	  Finds the rules that some tables are likely to go on following.
 */
#include "compat.h"

#include "utils/guc.h"

#include "references/reference_search.h"
#include "reports/report.h"
#include "suggest/field_rules.h"
#include "suggest/suggest.h"
#include "suggest/volume_rules.h"
#include "support/flat_copy.h"
#include "support/pinned_settings.h"

/* The rules that a table and each of its kinds can have. */
static void
suggest_for_history(History *history)
{
	suggest_field_rules(history);
	suggest_volume(history);
}

static Suggestion *
copy_suggestion(const Suggestion *original)
{
	Suggestion *copy = flat_copy(original);

	copy->name = pstrdup(original->name);
	copy->rule = pstrdup(original->rule);
	copy->reason = pstrdup(original->reason);
	copy->filter = original->filter != NULL ? pstrdup(original->filter) : NULL;
	copy->statement = original->statement != NULL ? pstrdup(original->statement) : NULL;
	return copy;
}

static List *
suggest_for_table(const ReferenceSearch *search, Collection *collection)
{
	Budget *budget = budget_within(search->budget);
	MemoryContext caller = MemoryContextSwitchTo(budget->context);
	List *suggestions = NIL;
	List *copies = NIL;
	ListCell *cell;

	suggest_for_history(history_read(collection, budget, &suggestions));
	MemoryContextSwitchTo(caller);
	foreach(cell, suggestions)
		copies = lappend(copies, copy_suggestion(lfirst(cell)));
	budget_release(budget);
	return copies;
}

/*
 * Takes OIDs, or NIL for the readable tables on the search path.  Returns Suggestions in the
 * current memory context, table by table in order of name.  The tables stay locked.
 */
List *
suggest_rules(List *rels)
{
	ReferenceSearch *search =
		find_references(&(ReferenceOptions){.from_rels = rels,
											.compare_values = true,
											.min_score = DEFAULT_MIN_SCORE,
											.min_support = DEFAULT_MIN_SUPPORT});
	int level = pin_filter_settings();
	List *suggestions = NIL;
	ListCell *cell;

	set_nested_option("synchronize_seqscans", "off");
	foreach(cell, search->collections)
	{
		Collection *collection = lfirst(cell);

		if (collection->refers)
			suggestions = list_concat(suggestions, suggest_for_table(search, collection));
	}
	AtEOXact_GUC(true, level);
	reference_search_end(search);
	return suggestions;
}
