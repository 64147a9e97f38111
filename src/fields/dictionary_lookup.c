/*
 * dictionary_lookup.c
 *	  Finds the code of a value in a dictionary, and adds the values that are new.
 *
 * Most values have been seen before.  So a lookup first guesses the code from two slots of the hash
 * table, and makes a full search only if that code has another value.
 */
#include "compat.h"

#include "common/hashfn.h"

#include "fields/dictionary.h"
#include "fields/dictionary_state.h"

/* Finds the probe's slot, or else adds one, whose code the caller must set. */
static inline Slot *
enter_slot(Dictionary *dictionary, uint32 hash, bool *found)
{
	if (dictionary->slots->size < MAX_SPARSE_SLOTS &&
		(uint64) dictionary->slots->members * SPARSENESS > dictionary->slots->size)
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

/*
 * Does for each image what dictionary_code_image does, or without "hashes" dictionary_code_bytes.
 * The dictionary must not be a sorted one.
 */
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
