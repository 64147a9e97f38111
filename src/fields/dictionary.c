/*
 * dictionary.c
 *	  Gives each distinct value a code, counting from 1.
 *
 * The values lie in cells, and a hash table or else a tree finds their codes.
 */
#include "compat.h"

#include "common/hashfn.h"

#include "fields/code_tree.h"
#include "fields/dictionary.h"
#include "fields/value_cells.h"

typedef struct Slot
{
	uint32 hash;
	uint32 code : 31;
	uint32 status : 1;
} Slot;

struct Dictionary
{
	Budget *budget;
	DictionaryKind kind;
	ImageComparator compare;
	void *compare_arg;

	ValueCells values;
	uint64 nrecodings;
	bool is_closed;

	PagedValues *pages; /* if not NULL, it has all the values, and the rest is empty */
	struct slots_hash *slots;
	CodeTree *tree;
};

static inline bool matches_probe(const Dictionary *dictionary, Code code);

#define SH_PREFIX slots
#define SH_ELEMENT_TYPE Slot
#define SH_KEY_TYPE Code
#define SH_KEY code
#define SH_HASH_KEY(table, key) (pg_unreachable(), 0) /* callers always bring the hash */
#define SH_EQUAL(table, stored, probe) matches_probe((table)->private_data, stored)
#define SH_STORE_HASH
#define SH_GET_HASH(table, slot) ((slot)->hash)
#define SH_SCOPE static inline
#define SH_USE_NONDEFAULT_ALLOCATOR
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

static inline void *
slots_allocate(slots_hash *table, Size size)
{
	return budget_zeroed(((Dictionary *) table->private_data)->budget, size);
}

static inline void
slots_free(slots_hash *table, void *pointer)
{
	pfree(pointer);
}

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

static inline bool
images_match(const Dictionary *dictionary, Image stored, Image probe)
{
	if (stored.length == probe.length && same_bytes(stored.bytes, probe.bytes, probe.length))
		return true;
	return dictionary->compare != NULL &&
		   dictionary->compare(dictionary->compare_arg, stored, probe) == 0;
}

/* A long probe's cell points nowhere, so it equals no other. */
static inline bool
matches_probe(const Dictionary *dictionary, Code code)
{
	return dictionary->values.cells[code] == dictionary->values.cells[PROBE] ||
		   (dictionary->kind != DICTIONARY_WORDS &&
			images_match(dictionary, cells_image(&dictionary->values, code),
						 dictionary->values.probe));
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

/* Finds the probe's slot, or else adds one, whose code the caller must set. */
static inline Slot *
enter_slot(Dictionary *dictionary, uint32 hash, bool *found)
{
	/* Lookups far outnumber inserts, and are quickest in a sparse table while it is small. */
	if (dictionary->slots->size < 65536 &&
		(uint64) dictionary->slots->members * 3 > dictionary->slots->size)
		slots_grow(dictionary->slots, dictionary->slots->size * 2);
	return slots_insert_hash(dictionary->slots, PROBE, hash, found);
}

static bool
paged_value_matches_probe(void *arg, Image stored)
{
	const Dictionary *dictionary = arg;

	return images_match(dictionary, stored, dictionary_stored(dictionary, PROBE));
}

static pg_noinline Code
look_up_in_pages(Dictionary *dictionary, uint32 hash, bool add)
{
	Code code = paged_values_find(dictionary->pages, hash, paged_value_matches_probe, dictionary);

	if (code != NULL_CODE || !add)
		return code;
	return paged_values_add(dictionary->pages, dictionary_stored(dictionary, PROBE), hash);
}

static Code
find_hashed_probe(Dictionary *dictionary, uint32 hash)
{
	Slot *slot;

	if (unlikely(dictionary->pages != NULL))
		return look_up_in_pages(dictionary, hash, false);
	slot = slots_lookup_hash(dictionary->slots, PROBE, hash);
	return slot != NULL ? slot->code : NULL_CODE;
}

static pg_noinline Code
enter_hashed_probe(Dictionary *dictionary, uint32 hash)
{
	Slot *slot;
	bool found;

	if (dictionary->is_closed)
		return find_hashed_probe(dictionary, hash);
	if (dictionary->pages != NULL)
		return look_up_in_pages(dictionary, hash, true);
	slot = enter_slot(dictionary, hash, &found);
	if (!found)
		slot->code = cells_store_probe(&dictionary->values);
	return slot->code;
}

/* What a lookup reads, for a loop to keep in registers.  It lasts until a value is added. */
typedef struct Lookup
{
	const Slot *slots;
	uint32 mask;
	const uint64 *cells;
} Lookup;

static inline Lookup
lookup_in(const Dictionary *dictionary)
{
	return (Lookup){dictionary->slots->data, dictionary->slots->sizemask, dictionary->values.cells};
}

/*
 * Most values lie in their own slot or the next.  This picks the likelier without a branch, and
 * returns its code, which may be another value's or NULL_CODE.
 */
static inline Code
guess_code(Lookup lookup, uint32 hash)
{
	return lookup.slots[(hash + (lookup.slots[hash & lookup.mask].hash != hash)) & lookup.mask]
		.code;
}

static inline bool
has_cell(Lookup lookup, Code code, uint64 cell)
{
	return code != NULL_CODE && lookup.cells[code] == cell;
}

static inline bool
has_long_image(const Dictionary *dictionary, Code code, Image image)
{
	Image stored = cells_image(&dictionary->values, code);

	return code != NULL_CODE && stored.length == image.length &&
		   same_bytes(stored.bytes, image.bytes, image.length);
}

static pg_attribute_always_inline Code
code_hashed_probe(Dictionary *dictionary, uint32 hash)
{
	Lookup lookup = lookup_in(dictionary);
	Code code = guess_code(lookup, hash);
	bool is_found =
		dictionary->kind == DICTIONARY_WORDS || dictionary->values.probe.length <= MAX_INLINE
			? has_cell(lookup, code, lookup.cells[PROBE])
			: has_long_image(dictionary, code, dictionary->values.probe);

	return is_found ? code : enter_hashed_probe(dictionary, hash);
}

Code
dictionary_code_word(Dictionary *dictionary, uint64 word)
{
	dictionary->values.cells[PROBE] = word;
	return code_hashed_probe(dictionary, hash_word(word));
}

/* Gives a word the next code, but no slot.  No lookup finds it until it is indexed. */
Code
dictionary_append_word(Dictionary *dictionary, uint64 word)
{
	dictionary->values.cells[PROBE] = word;
	return cells_store_probe(&dictionary->values);
}

void
dictionary_index_word(Dictionary *dictionary, Code code)
{
	bool found;

	dictionary->values.cells[PROBE] = dictionary->values.cells[code];
	enter_slot(dictionary, hash_word(dictionary->values.cells[code]), &found)->code = code;
}

static inline void
expect_hash(const Dictionary *dictionary, uint32 hash)
{
	__builtin_prefetch(&dictionary->slots->data[hash & dictionary->slots->sizemask]);
}

void
dictionary_expect_word(const Dictionary *dictionary, uint64 word)
{
	expect_hash(dictionary, hash_word(word));
}

/* Like dictionary_append_word, but it cannot be indexed. */
Code
dictionary_append_bytes(Dictionary *dictionary, Image image)
{
	cells_set_probe(&dictionary->values, image);
	return cells_store_probe(&dictionary->values);
}

/* For values that are equal only if identical. */
Code
dictionary_code_bytes(Dictionary *dictionary, Image image)
{
	return code_hashed_probe(dictionary, cells_probe_bytes(&dictionary->values, image));
}

void
dictionary_expect_bytes(Dictionary *dictionary, Image image)
{
	expect_hash(dictionary, cells_probe_bytes(&dictionary->values, image));
}

void
dictionary_expect_image(const Dictionary *dictionary, uint32 hash)
{
	expect_hash(dictionary, murmurhash32(hash));
}

/* A run is hashed first and looked up afterwards, so that its cache misses overlap. */
void
dictionary_code_words(Dictionary *dictionary, const uint64 *words, int count, Code *codes)
{
	Lookup lookup = lookup_in(dictionary);
	uint32 hashes[MAX_RUN_LENGTH];

	for (int i = 0; i < count; i++)
	{
		hashes[i] = hash_word(words[i]);
		__builtin_prefetch(&lookup.slots[hashes[i] & lookup.mask]);
	}
	for (int i = 0; i < count; i++)
	{
		Code code = guess_code(lookup, hashes[i]);

		if (unlikely(!has_cell(lookup, code, words[i])))
		{
			dictionary->values.cells[PROBE] = words[i];
			code = enter_hashed_probe(dictionary, hashes[i]);
			lookup = lookup_in(dictionary);
		}
		codes[i] = code;
	}
}

/* Like dictionary_code_image, or without "hashes" like dictionary_code_bytes.  It is not sorted. */
void
dictionary_code_images(Dictionary *dictionary, const Image *images, const uint32 *hashes, int count,
					   Code *codes)
{
	Lookup lookup = lookup_in(dictionary);
	uint64 cells[MAX_RUN_LENGTH];
	uint32 slot_hashes[MAX_RUN_LENGTH];

	for (int i = 0; i < count; i++)
	{
		Image image = images[i];
		uint64 cell = image.length <= MAX_INLINE ? inline_cell_of_word(image) : LONG_PROBE;
		uint32 hash = hashes != NULL			   ? murmurhash32(hashes[i])
					  : image.length <= MAX_INLINE ? hash_word(cell)
												   : hash_long_image(image);

		cells[i] = cell;
		slot_hashes[i] = hash;
		__builtin_prefetch(&lookup.slots[hash & lookup.mask]);
	}
	for (int i = 0; i < count; i++)
	{
		Code code = guess_code(lookup, slot_hashes[i]);

		if (unlikely(!(cells[i] != LONG_PROBE ? has_cell(lookup, code, cells[i])
											  : has_long_image(dictionary, code, images[i]))))
		{
			dictionary->values.probe = images[i];
			dictionary->values.cells[PROBE] = cells[i];
			code = enter_hashed_probe(dictionary, slot_hashes[i]);
			lookup = lookup_in(dictionary);
		}
		codes[i] = code;
	}
}

Code
dictionary_find_word(Dictionary *dictionary, uint64 word)
{
	dictionary->values.cells[PROBE] = word;
	return find_hashed_probe(dictionary, hash_word(word));
}

Code
dictionary_find_bytes(Dictionary *dictionary, Image image)
{
	return find_hashed_probe(dictionary, cells_probe_bytes(&dictionary->values, image));
}

/* Equal values must bring equal hashes, which a sorted dictionary ignores. */
Code
dictionary_code_image(Dictionary *dictionary, Image image, uint32 hash)
{
	Code *code;

	cells_set_probe(&dictionary->values, image);
	if (dictionary->kind != DICTIONARY_SORTED)
		return code_hashed_probe(dictionary, murmurhash32(hash));
	if (dictionary->is_closed)
		return code_tree_find(dictionary->tree, PROBE);
	code = code_tree_enter(dictionary->tree, PROBE);
	if (*code == PROBE)
		*code = cells_store_probe(&dictionary->values);
	return *code;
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

void
dictionary_expect_stored(const Dictionary *dictionary, uint32 hash)
{
	if (dictionary->slots != NULL)
		expect_hash(dictionary, hash);
}

/* Codes an aligned value, as it and its hash were given for a dictionary like this one. */
Code
dictionary_code_stored(Dictionary *dictionary, Image stored, uint32 hash)
{
	if (dictionary->kind == DICTIONARY_SORTED)
		return dictionary_code_image(dictionary, stored, hash);
	if (dictionary->kind == DICTIONARY_WORDS)
		dictionary->values.cells[PROBE] = load_word(stored.bytes);
	else
		cells_set_probe(&dictionary->values, stored);
	return code_hashed_probe(dictionary, hash);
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
	slots_iterator iterator;
	Slot *slot;

	dictionary->slots =
		slots_create(dictionary->budget->context, dictionary->values.count + 8, dictionary);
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
