/*
 * doubts.c
 *	  Tells which of the doubtful left sides of a right side are minimal.
 *
 * Every field of such a left side is known to be needed, but for the doubtful ones.  So if it is
 * not minimal, then leaving out some of those gives one that is.
 */
#include "doubts.h"

/* Left sides that hold, in an open-addressed table whose free slots are NULL. */
typedef struct HoldingSets
{
	int words;
	int bits; /* of the number of slots */
	const FieldWord **slots;
} HoldingSets;

void
doubts_add(Runtime *runtime, SetList *doubts, const FieldWord *lhs, const FieldWord *fields)
{
	int words = doubts->words / 2;
	FieldWord *entry;

	ENGINE_ASSERT(set_size(words, fields) <= MAX_DOUBTFUL_FIELDS);
	set_list_reserve(runtime, doubts, doubts->count + 1);
	entry = set_list_at(doubts, doubts->count++);
	set_copy(words, entry, lhs);
	set_copy(words, entry + words, fields);
}

/* The slot that has the set, or else the free one where it belongs. */
static const FieldWord **
find_slot(const HoldingSets *table, const FieldWord *set)
{
	size_t at = set_hash(table->words, set) >> (64 - table->bits);

	while (table->slots[at] != NULL && !set_equals(table->words, table->slots[at], set))
		at = (at + 1) & (((size_t) 1 << table->bits) - 1);
	return &table->slots[at];
}

static void
enter_all(Runtime *runtime, HoldingSets *table, const SetList *list)
{
	for (size_t i = 0; i < list->count; i++)
	{
		*find_slot(table, set_list_at(list, i)) = set_list_at(list, i);
		spend(runtime, 10);
	}
}

/* Does the table have the left side less some of the fields, from "first" on? */
static bool
has_smaller(const HoldingSets *table, FieldWord *lhs, const FieldWord *fields, int first)
{
	bool found = false;

	for (int field = set_next(table->words, fields, first); field >= 0 && !found;
		 field = set_next(table->words, fields, field + 1))
	{
		set_remove(lhs, field);
		found = *find_slot(table, lhs) != NULL || has_smaller(table, lhs, fields, field + 1);
		set_add(lhs, field);
	}
	return found;
}

/* Every minimal left side must be in one of the two lists. */
void
doubts_keep_minimal(Runtime *runtime, SetList *doubts, const SetList *certain)
{
	int words = certain->words;
	HoldingSets table = {.words = words, .bits = 1};
	bool *is_minimal;
	size_t kept = 0;

	if (doubts->count == 0)
		return;
	while (((size_t) 1 << table.bits) < 2 * (doubts->count + certain->count))
		table.bits++;
	table.slots = runtime_zeroed(runtime, (size_t) 1 << table.bits, sizeof(FieldWord *));
	enter_all(runtime, &table, certain);
	enter_all(runtime, &table, doubts);

	is_minimal = runtime_resize(runtime, NULL, doubts->count, sizeof(bool));
	for (size_t i = 0; i < doubts->count; i++)
	{
		const FieldWord *fields = set_list_at(doubts, i) + words;
		FieldSet lhs;

		set_copy(words, lhs, set_list_at(doubts, i));
		is_minimal[i] = !has_smaller(&table, lhs, fields, 0);
		spend(runtime, (Work) 10 << set_size(words, fields));
	}
	for (size_t i = 0; i < doubts->count; i++)
		if (is_minimal[i])
			set_copy(doubts->words, set_list_at(doubts, kept++), set_list_at(doubts, i));
	doubts->count = kept;
	runtime_free(runtime, is_minimal);
	runtime_free(runtime, table.slots);
}
