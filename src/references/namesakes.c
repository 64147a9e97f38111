/*
 * namesakes.c
 *	  Gathers the fields of all tables that have the same name.
 *
 * Together they show how a schema uses a name.  One that is unique wherever it occurs, as row_id
 * may be, is each table's own.  And the key that a name comes from has the most values under it.
 */
#include "compat.h"

#include "references/namesakes.h"
#include "references/reference_weights.h"

/* Sets the namesakes of every attribute, which is one of them itself. */
void
find_namesakes(Budget *budget, const List *collections)
{
	Dictionary *names = dictionary_create(budget, DICTIONARY_HASHED, NULL, NULL);
	List *groups = NIL;
	ListCell *collection;
	ListCell *cell;

	foreach(collection, collections)
		foreach(cell, ((Collection *) lfirst(collection))->attributes)
		{
			Attribute *attribute = lfirst(cell);
			const Words *words = naming_own_words(&attribute->naming);
			Word name[MAX_WORDS + 1] = {attribute->naming.marker};
			Namesakes *group;
			int place;

			memcpy(name + 1, words->words, words->count * sizeof(Word));
			place = (int) dictionary_code_bytes(names, (Image){(char *) name, sizeof(name)}) - 1;
			if (place == list_length(groups))
				groups = lappend(groups, budget_zeroed(budget, sizeof(Namesakes)));
			group = attribute->namesakes = list_nth(groups, place);
			group->attributes = lappend(group->attributes, attribute);
			group->any_repeats |=
				attribute->nvalues > 0 && attribute->summary.uniqueness < NEARLY_UNIQUE;
			group->most_distinct = Max(group->most_distinct, attribute->summary.distinct);
		}
	dictionary_free(names);
	list_free(groups);
}
