/*
 * dictionary.c
 *	  Gives each distinct value a code, counting from 1.
 *
 * The values lie in cells, and a hash table or else a tree finds their codes.  This file keeps
 * those, and dictionary_lookup.c searches them.
 */
#include "compat.h"

#include "fields/dictionary.h"
#include "fields/dictionary_state.h"

/* The image stays valid until the dictionary next changes, or if that is paged, gives another. */
Image
dictionary_image(const Dictionary *dictionary, Code code)
{
	if (unlikely(dictionary->pages != NULL))
		return paged_values_get(dictionary->pages, code);
	return cells_image(&dictionary->values, code);
}

uint64
dictionary_word(const Dictionary *dictionary, Code code)
{
	if (unlikely(dictionary->pages != NULL))
		return *(const uint64 *) paged_values_get(dictionary->pages, code).bytes;
	return dictionary->values.cells[code];
}

/* The number of values, which is also the greatest code. */
Code
dictionary_size(const Dictionary *dictionary)
{
	if (unlikely(dictionary->pages != NULL))
		return paged_values_count(dictionary->pages);
	return (Code) dictionary->values.count - 1;
}

static int
compare_codes(void *arg, Code a, Code b)
{
	const Dictionary *dictionary = arg;

	return dictionary->compare(dictionary->compare_arg, dictionary_image(dictionary, a),
							   dictionary_image(dictionary, b));
}

static void
start_empty(Dictionary *dictionary)
{
	Budget *budget = dictionary->budget;

	cells_init(&dictionary->values, budget, dictionary->kind == DICTIONARY_WORDS);
	if (dictionary->kind == DICTIONARY_SORTED)
		dictionary->tree = code_tree_create(budget, compare_codes, dictionary);
	else
		dictionary->slots = slots_create(budget->context, 8, dictionary);
}

/* "compare" may be NULL except for a sorted dictionary. */
Dictionary *
dictionary_create(Budget *budget, DictionaryKind kind, ImageComparator compare, void *arg)
{
	Dictionary *dictionary = budget_resize(budget, NULL, sizeof(Dictionary));

	*dictionary =
		(Dictionary){.budget = budget, .kind = kind, .compare = compare, .compare_arg = arg};
	start_empty(dictionary);
	return dictionary;
}

/*
 * Makes room for so many values at once.  A table that grows by itself is nearly full each time
 * before it does, and then takes long to find that a value is new.
 */
void
dictionary_reserve(Dictionary *dictionary, Code count)
{
	uint64 size = (uint64) Min(count, MAX_CODE) * 2;

	if (dictionary->slots != NULL && size > dictionary->slots->size)
		slots_grow(dictionary->slots, size);
}

/* Frees what finds the code of a value.  From then on, values can only be read by their codes. */
void
dictionary_freeze(Dictionary *dictionary)
{
	if (dictionary->tree != NULL)
		code_tree_free(dictionary->tree);
	if (dictionary->slots != NULL)
		slots_destroy(dictionary->slots);
	dictionary->tree = NULL;
	dictionary->slots = NULL;
}

void
dictionary_free(Dictionary *dictionary)
{
	dictionary_freeze(dictionary);
	cells_free(&dictionary->values);
	pfree(dictionary);
}

/* Forgets all values, so that codes count from 1 again.  It undoes freezing and closing. */
void
dictionary_clear(Dictionary *dictionary)
{
	dictionary_freeze(dictionary);
	cells_free(&dictionary->values);
	*dictionary = (Dictionary){dictionary->budget, dictionary->kind, dictionary->compare,
							   dictionary->compare_arg, .nrecodings = dictionary->nrecodings + 1};
	start_empty(dictionary);
}

/* The same for one that is neither, and that is to be filled again, so it keeps its memory. */
void
dictionary_reset(Dictionary *dictionary)
{
	if (dictionary->kind == DICTIONARY_SORTED)
	{
		dictionary_clear(dictionary);
		return;
	}
	if (dictionary->slots->members > 0)
		slots_reset(dictionary->slots);
	cells_reset(&dictionary->values);
	dictionary->nrecodings++;
}

/* From now on a new value is not added, and gets NULL_CODE. */
void
dictionary_close(Dictionary *dictionary)
{
	dictionary->is_closed = true;
}

/* The memory that it holds. */
Size
dictionary_bytes(const Dictionary *dictionary)
{
	return cells_bytes(&dictionary->values) +
		   (dictionary->slots != NULL ? dictionary->slots->size * sizeof(Slot) : 0) +
		   (dictionary->tree != NULL ? code_tree_bytes(dictionary->tree) : 0);
}

/* A value of any kind as bytes.  They stay valid until the dictionary next changes. */
Image
dictionary_stored(const Dictionary *dictionary, Code code)
{
	return dictionary->kind == DICTIONARY_WORDS
			   ? (Image){(const char *) &dictionary->values.cells[code], sizeof(uint64)}
			   : cells_image(&dictionary->values, code);
}

/* The values' hashes by code, all 0 in a sorted dictionary.  The caller frees them. */
uint32 *
dictionary_hashes(const Dictionary *dictionary)
{
	uint32 *hashes = budget_zeroed(dictionary->budget, dictionary->values.count * sizeof(uint32));

	for (uint64 i = 0; dictionary->slots != NULL && i < dictionary->slots->size; i++)
	{
		const Slot *slot = &dictionary->slots->data[i];

		/* A free slot is all zeros, and so writes to the entry that no value has. */
		hashes[slot->code] = slot->hash;
		if (i % ((uint64) 16 * WORK_PIECE) == 0)
			budget_poll(dictionary->budget);
	}
	return hashes;
}

/*
 * Puts values, as dictionary_stored and dictionary_hashes give them, in place of its own.  They can
 * then be read, and unless it is sorted, found and added to.  It cannot be recoded.
 */
void
dictionary_use_pages(Dictionary *dictionary, PagedValues *values)
{
	dictionary_clear(dictionary);
	dictionary->pages = values;
}

/* The same with the values that it has, if they are still in memory. */
void
dictionary_move_to_pages(Dictionary *dictionary, Pager *pager)
{
	PagedValues *values;
	uint32 *hashes;

	if (dictionary->pages != NULL)
		return;
	values = paged_values_create(pager);
	hashes = dictionary_hashes(dictionary);
	dictionary_freeze(dictionary);
	for (Code code = 1; code < dictionary->values.count; code++)
		paged_values_add(values, dictionary_stored(dictionary, code), hashes[code]);
	pfree(hashes);
	dictionary_use_pages(dictionary, values);
}

static void
refill_tree(Dictionary *dictionary)
{
	code_tree_clear(dictionary->tree);
	for (Code code = 1; code < dictionary->values.count; code++)
	{
		code_tree_enter(dictionary->tree, code);
		if (code % WORK_PIECE == 0)
			budget_poll(dictionary->budget);
	}
}

static void
refill_slots(Dictionary *dictionary, const Code *new_codes, size_t ncodes)
{
	slots_hash *old = dictionary->slots;
	Size count = dictionary->values.count + 8;
	slots_iterator iterator;
	Slot *slot;

	dictionary->slots =
		slots_create(dictionary->budget->context,
					 Max(count, Min(count * SPARSENESS, MAX_SPARSE_SLOTS / 2)), dictionary);
	slots_start_iterate(old, &iterator);
	while ((slot = slots_iterate(old, &iterator)) != NULL)
	{
		Code code = slot->code < ncodes ? new_codes[slot->code] : NULL_CODE;
		bool found;

		if (code == NULL_CODE)
			continue;
		dictionary->values.cells[PROBE] = dictionary->values.cells[code];
		if (dictionary->kind != DICTIONARY_WORDS)
			dictionary->values.probe = dictionary_image(dictionary, code);
		slots_insert_hash(dictionary->slots, code, slot->hash, &found);
		if (code % WORK_PIECE == 0)
			budget_poll(dictionary->budget);
	}
	slots_destroy(old);
}

/* Renumbers the values and forgets the unused ones; see RecodeCallback. */
void
dictionary_recode(Dictionary *dictionary, const Code *new_codes, size_t ncodes)
{
	Size last = dictionary->values.count - 1;

	if (last < ncodes && new_codes[last] == last)
		return;
	dictionary->nrecodings++;
	cells_squeeze(&dictionary->values, new_codes, ncodes);
	if (dictionary->kind == DICTIONARY_SORTED)
		refill_tree(dictionary);
	else
		refill_slots(dictionary, new_codes, ncodes);
}

/* A code keeps its meaning for as long as this stays the same. */
uint64
dictionary_count_recodings(const Dictionary *dictionary)
{
	return dictionary->nrecodings;
}

/*
 * Forgets the values whose entry in "marks" is zero, and renumbers the others in their order.  The
 * array has an entry for each code, NULL_CODE included, and gets the new codes.
 */
void
dictionary_keep_marked(Dictionary *dictionary, Code *marks)
{
	Size ncodes = dictionary->values.count;
	Code last = NULL_CODE;

	marks[NULL_CODE] = NULL_CODE;
	for (Size code = 1; code < ncodes; code++)
		marks[code] = marks[code] ? ++last : NULL_CODE;
	if (last + 1 < ncodes)
		dictionary_recode(dictionary, marks, ncodes);
}
