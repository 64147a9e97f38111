/*
 * spelling_counts.c
 *	  Lets a test feed signed values to a tally of spellings, and see the format that it gives.
 */
#include "compat.h"

#include "utils/array.h"
#include "utils/builtins.h"

#include "fields/document.h"
#include "fields/hidden_type.h"

/*
 * Takes JSON values and as many numbers of copies.  They go into two tallies in turn, which are
 * then merged.  Returns the format and the entries as text.
 */
SQL_FUNCTION(count_spellings);
Datum
count_spellings(PG_FUNCTION_ARGS)
{
	ArrayIterator documents = array_create_iterator(PG_GETARG_ARRAYTYPE_P(0), 0, NULL);
	ArrayIterator copies = array_create_iterator(PG_GETARG_ARRAYTYPE_P(1), 0, NULL);
	Budget *budget = budget_unlimited();
	SpellingTally tallies[2] = {0};
	StringInfoData text;
	FieldFormat format;
	Datum document;
	Datum count;
	bool is_null;

	for (int i = 0;
		 array_iterate(documents, &document, &is_null) && array_iterate(copies, &count, &is_null);
		 i++)
	{
		JsonbValue json;
		Value value;

		jsonb_as_value(DatumGetJsonbP(document), &json);
		value_of_json(&value, &json);
		spelling_tally_add(&tallies[i % 2], budget, &value, &(ColumnType){0}, DatumGetInt32(count));
	}
	for (int i = 0; i < tallies[1].nentries; i++)
		spelling_tally_count(tallies, budget, tallies[1].entries[i].spelling,
							 tallies[1].entries[i].count);

	format = choose_format(tallies, (FieldHints){0});
	initStringInfo(&text);
	appendStringInfo(&text, "%d %s %lld %lld", format.type, format_argument_text(&format),
					 (long long) format.placeholders, (long long) format.misfits);
	for (const SpellingCount *entry = tallies->entries;
		 entry != NULL && entry < tallies->entries + tallies->nentries; entry++)
		appendStringInfo(&text, ", %d.%d.%x: %lld", entry->spelling.sort, entry->spelling.word,
						 entry->spelling.traits, (long long) entry->count);
	budget_release(budget);
	PG_RETURN_TEXT_P(cstring_to_text(text.data));
}
