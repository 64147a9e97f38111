/*
 * dictionary_state.h
 *	  The state of a dictionary, for the two files that implement it.
 */
#ifndef COD3_DICTIONARY_STATE_H
#define COD3_DICTIONARY_STATE_H

#include "fields/code_tree.h"
#include "fields/dictionary_kind.h"
#include "fields/paged_values.h"
#include "fields/value_cells.h"

/* Lookups far outnumber inserts, and are quickest in a sparse table while it is small. */
#define SPARSENESS 3
#define MAX_SPARSE_SLOTS 65536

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

#endif
