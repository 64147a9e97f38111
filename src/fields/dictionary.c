/*
 * dictionary.c
 *	  Gives each distinct value a code, counting from 1.
 *
 * Each code has one 64-bit cell.  A word is its own cell.  An image of up to seven bytes lies in
 * the cell, with its length in the last byte; a longer one lies in the arena after its length,
 * and the cell tells where.
 */
#include "compat.h"

#include "common/hashfn.h"
#include "lib/rbtree.h"
#include "port/pg_bswap.h"
#include "utils/memutils.h"

#include "fields/dictionary.h"

#define MAX_INLINE 7
#define IN_ARENA 0xFF
#define ARENA_HEADER MAXALIGN(sizeof(uint32))
#define MAX_CODE 0x7FFFFFFF

/* While a value is looked up, it goes by the one code that no value has. */
#define PROBE NULL_CODE

/* Converts between a cell and a number whose top byte is the cell's last. */
#ifdef WORDS_BIGENDIAN
#define LITTLE_ENDIAN_64(word) pg_bswap64(word)
#else
#define LITTLE_ENDIAN_64(word) (word)
#endif

typedef struct Slot
{
	uint32 hash;
	uint32 code : 31;
	uint32 status : 1;
} Slot;

typedef struct TreeNode
{
	RBTNode node;
	Code code;
} TreeNode;

struct Dictionary
{
	Budget *budget;
	DictionaryKind kind;
	ImageComparator compare;
	void *compare_arg;

	uint64 *cells; /* by code */
	Size ncells;
	Size cells_capacity;
	char *arena;
	Size arena_used;
	Size arena_capacity;
	Image probe;
	uint64 nrecodings;
	bool is_closed;

	PagedValues *pages; /* if not NULL, it has all the values, and the rest is empty */
	struct slots_hash *slots;
	MemoryContext tree_context;
	RBTree *tree;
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

static inline int
cell_tag(uint64 cell)
{
	return (int) (LITTLE_ENDIAN_64(cell) >> 56);
}

static inline uint64
arena_cell(Size offset)
{
	return LITTLE_ENDIAN_64((uint64) IN_ARENA << 56 | offset);
}

static inline Image
image_of(const Dictionary *dictionary, Code code)
{
	const uint64 *cell = &dictionary->cells[code];
	const char *stored;

	if (code == PROBE)
		return dictionary->probe;
	if (cell_tag(*cell) != IN_ARENA)
		return (Image){(const char *) cell, cell_tag(*cell)};
	stored = dictionary->arena + (LITTLE_ENDIAN_64(*cell) << 8 >> 8);
	return (Image){stored + ARENA_HEADER, *(const uint32 *) stored};
}

/* The image stays valid until the dictionary next changes, or if that is paged, gives another. */
Image
dictionary_image(const Dictionary *dictionary, Code code)
{
	if (unlikely(dictionary->pages != NULL))
		return paged_values_get(dictionary->pages, code);
	return image_of(dictionary, code);
}

uint64
dictionary_word(const Dictionary *dictionary, Code code)
{
	if (unlikely(dictionary->pages != NULL))
		return *(const uint64 *) paged_values_get(dictionary->pages, code).bytes;
	return dictionary->cells[code];
}

/* The number of values, which is also the greatest code. */
Code
dictionary_size(const Dictionary *dictionary)
{
	if (unlikely(dictionary->pages != NULL))
		return paged_values_count(dictionary->pages);
	return (Code) dictionary->ncells - 1;
}

static inline uint64
load_word(const char *bytes)
{
	uint64 word;

	memcpy(&word, bytes, sizeof(word));
	return word;
}

/* Most values are short, and two overlapping words of each beat a call of memcmp. */
static inline bool
same_bytes(const char *a, const char *b, Size length)
{
	Size last = length - sizeof(uint64);

	if (last > sizeof(uint64))
		return memcmp(a, b, length) == 0;
	return ((load_word(a) ^ load_word(b)) | (load_word(a + last) ^ load_word(b + last))) == 0;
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
	return dictionary->cells[code] == dictionary->cells[PROBE] ||
		   (dictionary->kind != DICTIONARY_WORDS &&
			images_match(dictionary, image_of(dictionary, code), dictionary->probe));
}

static int
compare_nodes(const RBTNode *a, const RBTNode *b, void *arg)
{
	const Dictionary *dictionary = arg;

	return dictionary->compare(dictionary->compare_arg,
							   dictionary_image(dictionary, ((const TreeNode *) a)->code),
							   dictionary_image(dictionary, ((const TreeNode *) b)->code));
}

static void
keep_existing_node(RBTNode *existing, const RBTNode *newdata, void *arg)
{
}

static RBTNode *
allocate_node(void *arg)
{
	return MemoryContextAlloc(((Dictionary *) arg)->tree_context, sizeof(TreeNode));
}

static void
start_tree(Dictionary *dictionary)
{
	MemoryContext caller = MemoryContextSwitchTo(dictionary->tree_context);

	dictionary->tree = rbt_create(sizeof(TreeNode), compare_nodes, keep_existing_node,
								  allocate_node, NULL, dictionary);
	MemoryContextSwitchTo(caller);
}

static void
start_empty(Dictionary *dictionary)
{
	Budget *budget = dictionary->budget;

	dictionary->ncells = 1;
	dictionary->cells =
		budget_reserve(budget, NULL, &dictionary->cells_capacity, 1, sizeof(uint64));
	if (dictionary->kind == DICTIONARY_SORTED)
	{
		dictionary->tree_context = AllocSetContextCreate(budget->context, "cod3 sorted values",
														 ALLOCSET_START_SMALL_SIZES);
		start_tree(dictionary);
	}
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
	if (dictionary->tree_context != NULL)
		MemoryContextDelete(dictionary->tree_context);
	if (dictionary->slots != NULL)
		slots_destroy(dictionary->slots);
	dictionary->tree_context = NULL;
	dictionary->tree = NULL;
	dictionary->slots = NULL;
}

static void
free_values(Dictionary *dictionary)
{
	dictionary_freeze(dictionary);
	budget_resize(dictionary->budget, dictionary->arena, 0);
	pfree(dictionary->cells);
}

void
dictionary_free(Dictionary *dictionary)
{
	free_values(dictionary);
	pfree(dictionary);
}

/* Forgets all values, so that codes count from 1 again.  It undoes freezing and closing. */
void
dictionary_clear(Dictionary *dictionary)
{
	free_values(dictionary);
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
	dictionary->ncells = 1;
	dictionary->arena_used = 0;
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
	return dictionary->cells_capacity * sizeof(uint64) + dictionary->arena_capacity +
		   (dictionary->slots != NULL ? dictionary->slots->size * sizeof(Slot) : 0) +
		   (dictionary->tree != NULL ? MemoryContextMemAllocated(dictionary->tree_context, false)
									 : 0);
}

/* Stores the probe under the next code. */
static Code
store_probe(Dictionary *dictionary)
{
	uint64 cell = dictionary->cells[PROBE];

	if (dictionary->ncells > MAX_CODE)
		budget_check(dictionary->budget, SIZE_MAX);
	if (dictionary->kind != DICTIONARY_WORDS && cell_tag(cell) == IN_ARENA)
	{
		Image image = dictionary->probe;
		Size offset = dictionary->arena_used;

		dictionary->arena_used += ARENA_HEADER + MAXALIGN(image.length);
		dictionary->arena = budget_reserve(dictionary->budget, dictionary->arena,
										   &dictionary->arena_capacity, dictionary->arena_used, 1);
		*(uint32 *) (dictionary->arena + offset) = (uint32) image.length;
		memcpy(dictionary->arena + offset + ARENA_HEADER, image.bytes, image.length);
		cell = arena_cell(offset);
	}
	if (unlikely(dictionary->ncells == dictionary->cells_capacity))
		dictionary->cells =
			budget_reserve(dictionary->budget, dictionary->cells, &dictionary->cells_capacity,
						   dictionary->ncells + 1, sizeof(uint64));
	dictionary->cells[dictionary->ncells] = cell;
	return (Code) dictionary->ncells++;
}

static inline Slot *
add_slot(Dictionary *dictionary, uint32 hash)
{
	bool found;

	/* Lookups far outnumber inserts, and are quickest in a sparse table while it is small. */
	if (dictionary->slots->size < 65536 &&
		(uint64) dictionary->slots->members * 3 > dictionary->slots->size)
		slots_grow(dictionary->slots, dictionary->slots->size * 2);
	return slots_insert_hash(dictionary->slots, PROBE, hash, &found);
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

static pg_noinline Code
add_hashed_probe(Dictionary *dictionary, uint32 hash)
{
	Slot *slot;

	if (dictionary->is_closed)
		return NULL_CODE;
	if (dictionary->pages != NULL)
		return look_up_in_pages(dictionary, hash, true);
	slot = add_slot(dictionary, hash);
	slot->code = store_probe(dictionary);
	return slot->code;
}

static pg_attribute_always_inline Code
code_hashed_probe(Dictionary *dictionary, uint32 hash)
{
	Slot *slot = slots_lookup_hash_internal(dictionary->slots, PROBE, hash);

	return slot != NULL ? slot->code : add_hashed_probe(dictionary, hash);
}

static inline uint32
hash_word(uint64 word)
{
	word *= UINT64CONST(0x9E3779B97F4A7C15);
	return (uint32) (((word ^ (word >> 32)) * UINT64CONST(0xD6E8FEB86659FD93)) >> 32);
}

Code
dictionary_code_word(Dictionary *dictionary, uint64 word)
{
	dictionary->cells[PROBE] = word;
	return code_hashed_probe(dictionary, hash_word(word));
}

/* Gives a word the next code, but no slot.  No lookup finds it until it is indexed. */
Code
dictionary_append_word(Dictionary *dictionary, uint64 word)
{
	dictionary->cells[PROBE] = word;
	return store_probe(dictionary);
}

void
dictionary_index_word(Dictionary *dictionary, Code code)
{
	dictionary->cells[PROBE] = dictionary->cells[code];
	add_slot(dictionary, hash_word(dictionary->cells[code]))->code = code;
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

/* Packs up to MAX_INLINE bytes with a few overlapping loads, which beats a variable memcpy. */
static inline uint64
inline_cell(Image image)
{
	const unsigned char *bytes = (const unsigned char *) image.bytes;
	uint64 packed = (uint64) image.length << 56;

	if (image.length >= 4)
	{
		const unsigned char *tail = bytes + image.length - 4;
		uint32 low = bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (uint32) bytes[3] << 24;
		uint32 high = tail[0] | tail[1] << 8 | tail[2] << 16 | (uint32) tail[3] << 24;

		packed |= low | (uint64) high << (image.length - 4) * 8;
	}
	else if (image.length > 0)
		packed |= bytes[0] | (uint64) bytes[image.length / 2] << image.length / 2 * 8 |
				  (uint64) bytes[image.length - 1] << (image.length - 1) * 8;
	return LITTLE_ENDIAN_64(packed);
}

static inline void
set_probe(Dictionary *dictionary, Image image)
{
	dictionary->probe = image;
	dictionary->cells[PROBE] = image.length <= MAX_INLINE ? inline_cell(image) : ~UINT64CONST(0);
}

/* Like dictionary_append_word, but it cannot be indexed. */
Code
dictionary_append_bytes(Dictionary *dictionary, Image image)
{
	set_probe(dictionary, image);
	return store_probe(dictionary);
}

/* For an image of at least one word.  It takes eight bytes a step, where hash_bytes takes four. */
static inline uint32
hash_long_image(Image image)
{
	const char *last = image.bytes + image.length - sizeof(uint64);
	uint64 state = image.length;

	for (const char *at = image.bytes; at < last; at += sizeof(uint64))
	{
		state = (state ^ load_word(at)) * UINT64CONST(0xFF51AFD7ED558CCD);
		state ^= state >> 29;
	}
	return hash_word(state * UINT64CONST(0xC4CEB9FE1A85EC53) ^ load_word(last));
}

/* Makes the image the probe, and returns the hash of its bytes. */
static pg_attribute_always_inline uint32
probe_bytes(Dictionary *dictionary, Image image)
{
	set_probe(dictionary, image);
	return image.length <= MAX_INLINE ? hash_word(dictionary->cells[PROBE])
									  : hash_long_image(image);
}

/* For values that are equal only if identical. */
Code
dictionary_code_bytes(Dictionary *dictionary, Image image)
{
	return code_hashed_probe(dictionary, probe_bytes(dictionary, image));
}

void
dictionary_expect_bytes(Dictionary *dictionary, Image image)
{
	expect_hash(dictionary, probe_bytes(dictionary, image));
}

void
dictionary_expect_image(const Dictionary *dictionary, uint32 hash)
{
	expect_hash(dictionary, murmurhash32(hash));
}

static inline Code
find_hashed_probe(Dictionary *dictionary, uint32 hash)
{
	Slot *slot = slots_lookup_hash_internal(dictionary->slots, PROBE, hash);

	if (unlikely(dictionary->pages != NULL))
		return look_up_in_pages(dictionary, hash, false);
	return slot != NULL ? slot->code : NULL_CODE;
}

Code
dictionary_find_word(Dictionary *dictionary, uint64 word)
{
	dictionary->cells[PROBE] = word;
	return find_hashed_probe(dictionary, hash_word(word));
}

Code
dictionary_find_bytes(Dictionary *dictionary, Image image)
{
	return find_hashed_probe(dictionary, probe_bytes(dictionary, image));
}

/* Equal values must bring equal hashes, which a sorted dictionary ignores. */
Code
dictionary_code_image(Dictionary *dictionary, Image image, uint32 hash)
{
	TreeNode probe = {.code = PROBE};
	TreeNode *node;
	bool is_new;

	set_probe(dictionary, image);
	if (dictionary->kind != DICTIONARY_SORTED)
		return code_hashed_probe(dictionary, murmurhash32(hash));

	if (dictionary->is_closed)
	{
		node = (TreeNode *) rbt_find(dictionary->tree, &probe.node);
		return node != NULL ? node->code : NULL_CODE;
	}
	node = (TreeNode *) rbt_insert(dictionary->tree, &probe.node, &is_new);
	if (is_new)
		node->code = store_probe(dictionary);
	return node->code;
}

/* A value of any kind as bytes.  They stay valid until the dictionary next changes. */
Image
dictionary_stored(const Dictionary *dictionary, Code code)
{
	return dictionary->kind == DICTIONARY_WORDS
			   ? (Image){(const char *) &dictionary->cells[code], sizeof(uint64)}
			   : image_of(dictionary, code);
}

/* The values' hashes by code, all 0 in a sorted dictionary.  The caller frees them. */
uint32 *
dictionary_hashes(const Dictionary *dictionary)
{
	uint32 *hashes = budget_zeroed(dictionary->budget, dictionary->ncells * sizeof(uint32));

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

/* Codes a value, which must be aligned, as it and its hash were given for a dictionary like this
 * one. */
Code
dictionary_code_stored(Dictionary *dictionary, Image stored, uint32 hash)
{
	if (dictionary->kind == DICTIONARY_SORTED)
		return dictionary_code_image(dictionary, stored, hash);
	if (dictionary->kind == DICTIONARY_WORDS)
		dictionary->cells[PROBE] = load_word(stored.bytes);
	else
		set_probe(dictionary, stored);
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
	for (Code code = 1; code < dictionary->ncells; code++)
		paged_values_add(values, dictionary_stored(dictionary, code), hashes[code]);
	pfree(hashes);
	dictionary_use_pages(dictionary, values);
}

/* Moves the surviving cells and images down over the others. */
static void
squeeze_values(Dictionary *dictionary, const Code *new_codes, size_t ncodes)
{
	Size kept = 1;

	dictionary->arena_used = 0;
	for (Code code = 1; code < Min(ncodes, dictionary->ncells); code++)
	{
		uint64 cell = dictionary->cells[code];

		if (new_codes[code] == NULL_CODE)
			continue;
		if (dictionary->kind != DICTIONARY_WORDS && cell_tag(cell) == IN_ARENA)
		{
			Image image = dictionary_image(dictionary, code);

			memmove(dictionary->arena + dictionary->arena_used, image.bytes - ARENA_HEADER,
					ARENA_HEADER + image.length);
			cell = arena_cell(dictionary->arena_used);
			dictionary->arena_used += ARENA_HEADER + MAXALIGN(image.length);
		}
		dictionary->cells[kept++] = cell;
	}

	dictionary->ncells = dictionary->cells_capacity = kept;
	dictionary->cells = budget_resize(dictionary->budget, dictionary->cells, kept * sizeof(uint64));
	dictionary->arena_capacity = dictionary->arena_used;
	dictionary->arena =
		budget_resize(dictionary->budget, dictionary->arena, dictionary->arena_used);
}

static void
refill_tree(Dictionary *dictionary)
{
	MemoryContextReset(dictionary->tree_context);
	start_tree(dictionary);
	for (TreeNode node = {.code = 1}; node.code < dictionary->ncells; node.code++)
	{
		bool is_new;

		rbt_insert(dictionary->tree, &node.node, &is_new);
		if (node.code % WORK_PIECE == 0)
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
		slots_create(dictionary->budget->context, dictionary->ncells + 8, dictionary);
	slots_start_iterate(old, &iterator);
	while ((slot = slots_iterate(old, &iterator)) != NULL)
	{
		Code code = slot->code < ncodes ? new_codes[slot->code] : NULL_CODE;
		bool found;

		if (code == NULL_CODE)
			continue;
		dictionary->cells[PROBE] = dictionary->cells[code];
		if (dictionary->kind != DICTIONARY_WORDS)
			dictionary->probe = dictionary_image(dictionary, code);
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
	squeeze_values(dictionary, new_codes, ncodes);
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
	Size ncodes = dictionary->ncells;
	Code last = NULL_CODE;

	marks[NULL_CODE] = NULL_CODE;
	for (Size code = 1; code < ncodes; code++)
		marks[code] = marks[code] ? ++last : NULL_CODE;
	if (last + 1 < ncodes)
		dictionary_recode(dictionary, marks, ncodes);
}
