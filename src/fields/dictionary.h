/*
 * dictionary.h
 *	  Gives each distinct value a code, counting from 1.
 */
#ifndef COD3_DICTIONARY_H
#define COD3_DICTIONARY_H

#include "engine/validation_graph.h"
#include "fields/dictionary_kind.h"
#include "fields/paged_values.h"

extern Dictionary *dictionary_create(Budget *budget, DictionaryKind kind, ImageComparator compare,
									 void *arg);
extern void dictionary_reserve(Dictionary *dictionary, Code count);
extern void dictionary_freeze(Dictionary *dictionary);
extern void dictionary_close(Dictionary *dictionary);
extern void dictionary_clear(Dictionary *dictionary);
extern void dictionary_reset(Dictionary *dictionary);
extern void dictionary_free(Dictionary *dictionary);
extern Size dictionary_bytes(const Dictionary *dictionary);

/* Each returns the value's code, adding the value if it is new. */
extern Code dictionary_code_word(Dictionary *dictionary, uint64 word);
extern Code dictionary_code_bytes(Dictionary *dictionary, Image image);
extern Code dictionary_code_image(Dictionary *dictionary, Image image, uint32 hash);

/* The same for a run of values.  RUN_SLACK bytes past the end of each image must be readable. */
#define MAX_RUN_LENGTH 256
#define RUN_SLACK 16

extern void dictionary_code_words(Dictionary *dictionary, const uint64 *words, int count,
								  Code *codes);
extern void dictionary_code_images(Dictionary *dictionary, const Image *images,
								   const uint32 *hashes, int count, Code *codes);

/* For moving values to another dictionary, without hashing them again. */
extern Image dictionary_stored(const Dictionary *dictionary, Code code);
extern uint32 *dictionary_hashes(const Dictionary *dictionary);
extern void dictionary_expect_stored(const Dictionary *dictionary, uint32 hash);
extern Code dictionary_code_stored(Dictionary *dictionary, Image stored, uint32 hash);

/* For a dictionary that would take too much memory. */
extern void dictionary_use_pages(Dictionary *dictionary, PagedValues *values);
extern void dictionary_move_to_pages(Dictionary *dictionary, Pager *pager);

/* For values that the caller knows to be new, and can often find again by itself. */
extern Code dictionary_append_word(Dictionary *dictionary, uint64 word);
extern Code dictionary_append_bytes(Dictionary *dictionary, Image image);
extern void dictionary_index_word(Dictionary *dictionary, Code code);

/* Each returns the value's code, or NULL_CODE if it has none. */
extern Code dictionary_find_word(Dictionary *dictionary, uint64 word);
extern Code dictionary_find_bytes(Dictionary *dictionary, Image image);

/* Each starts fetching the slot in which a value will be looked up.  None is for a sorted one. */
extern void dictionary_expect_word(const Dictionary *dictionary, uint64 word);
extern void dictionary_expect_bytes(Dictionary *dictionary, Image image);
extern void dictionary_expect_image(const Dictionary *dictionary, uint32 hash);

extern Code dictionary_size(const Dictionary *dictionary);
extern uint64 dictionary_word(const Dictionary *dictionary, Code code);
extern Image dictionary_image(const Dictionary *dictionary, Code code);
extern void dictionary_recode(Dictionary *dictionary, const Code *new_codes, size_t ncodes);
extern uint64 dictionary_count_recodings(const Dictionary *dictionary);
extern void dictionary_keep_marked(Dictionary *dictionary, Code *marks);

#endif
