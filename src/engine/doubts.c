/*
 * doubts.c
 *	  Tells for which of its right sides a doubtful left side is minimal.
 *
 * Every field of such a left side is known to be needed, but for the doubtful ones.  So if it is
 * not minimal, then leaving out some of those gives one that is.
 */
#include "doubts.h"

/*
 * Entries that begin with a left side and right sides for which it holds, in an open-addressed
 * table whose free slots are NULL.  A left side may have several.
 */
typedef struct HoldingSets
{
	int words;
	int bits; /* of the number of slots */
	const FieldWord **slots;
} HoldingSets;

void
doubts_add(Runtime *runtime, SetList *doubts, const FieldWord *lhs, const FieldWord *right_sides,
		   const FieldWord *fields)
{
	int words = doubts->words / 3;
	FieldWord *entry;

	ENGINE_ASSERT(set_size(words, fields) <= MAX_DOUBTFUL_FIELDS);
	set_list_reserve(runtime, doubts, doubts->count + 1);
	entry = set_list_at(doubts, doubts->count++);
	set_copy(words, entry, lhs);
	set_copy(words, entry + words, right_sides);
	set_copy(words, entry + 2 * words, fields);
}

static size_t
first_slot(const HoldingSets *table, const FieldWord *lhs)
{
	return set_hash(table->words, lhs) >> (64 - table->bits);
}

static size_t
next_slot(const HoldingSets *table, size_t slot)
{
	return (slot + 1) & (((size_t) 1 << table->bits) - 1);
}

static void
enter_all(Runtime *runtime, HoldingSets *table, const SetList *list)
{
	for (size_t i = 0; i < list->count; i++)
	{
		size_t slot = first_slot(table, set_list_at(list, i));

		while (table->slots[slot] != NULL)
			slot = next_slot(table, slot);
		table->slots[slot] = set_list_at(list, i);
		spend(runtime, 10);
	}
}

/* Removes the right sides that the left side has without some of the fields, from "first" on. */
static void
remove_those_of_subsets(const HoldingSets *table, FieldWord *lhs, const FieldWord *fields,
						int first, FieldWord *right_sides)
{
	int words = table->words;

	for (int field = set_next(words, fields, first);
		 field >= 0 && !set_is_empty(words, right_sides);
		 field = set_next(words, fields, field + 1))
	{
		set_remove(lhs, field);
		for (size_t slot = first_slot(table, lhs); table->slots[slot] != NULL;
			 slot = next_slot(table, slot))
			if (set_equals(words, table->slots[slot], lhs))
				set_subtract(words, right_sides, right_sides, table->slots[slot] + words);
		remove_those_of_subsets(table, lhs, fields, field + 1, right_sides);
		set_add(lhs, field);
	}
}

/*
 * Leaves each doubt the right sides for which it is minimal, which may be none.  Every minimal
 * dependency must be among the doubts or in the grouped list.
 */
void
doubts_keep_minimal(Runtime *runtime, SetList *doubts, const SetList *certain)
{
	int words = certain->words / 2;
	HoldingSets table = {.words = words, .bits = 1};

	if (doubts->count == 0)
		return;
	while (((size_t) 1 << table.bits) < 2 * (doubts->count + certain->count))
		table.bits++;
	table.slots = runtime_zeroed(runtime, (size_t) 1 << table.bits, sizeof(FieldWord *));
	enter_all(runtime, &table, certain);
	enter_all(runtime, &table, doubts);

	for (size_t i = 0; i < doubts->count; i++)
	{
		FieldWord *entry = set_list_at(doubts, i);
		const FieldWord *fields = entry + 2 * words;
		FieldSet lhs;

		set_copy(words, lhs, entry);
		remove_those_of_subsets(&table, lhs, fields, 0, entry + words);
		spend(runtime, (Work) 10 << set_size(words, fields));
	}
	runtime_free(runtime, table.slots);
}
