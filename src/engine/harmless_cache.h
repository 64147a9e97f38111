/*
 * harmless_cache.h
 *	  A direct-mapped cache of agree sets that break no dependency, each with a spare witness.
 */
#ifndef COD3_HARMLESS_CACHE_H
#define COD3_HARMLESS_CACHE_H

#include "negative_cover.h"

typedef struct HarmlessCache
{
	const ValidationGraph *graph;
	SetList sets;
	int bits;	   /* of a place; 0 until it is first sized */
	size_t misses; /* since it last grew */

	/*
	 * By place, the pair with that agree set whose older path, "b", is youngest.  It is NULL until
	 * a witness has been lost.
	 */
	Witness *spares;
} HarmlessCache;

extern void harmless_init(HarmlessCache *cache, const ValidationGraph *graph);
extern void harmless_free(HarmlessCache *cache);
extern void harmless_fit(HarmlessCache *cache);
extern void harmless_evict_subsets(HarmlessCache *cache, const FieldWord *fields);
extern bool harmless_find_spare(HarmlessCache *cache, const FieldWord *set, Witness *spare);
extern void harmless_renumber(HarmlessCache *cache, const PathId *moved);

/* Loops keep "bits" in a variable, since their stores could otherwise be taken to change it. */
ALWAYS_INLINE size_t
harmless_place(int words, int bits, const FieldWord *set)
{
	return set_hash(words, set) >> (64 - bits);
}

/* Offers a pair as a place's spare.  Unless its set was "known" there, the old spare is void. */
ALWAYS_INLINE void
harmless_offer_spare(Witness *spare, bool known, Witness pair)
{
	bool keep = known & (spare->b > pair.b);

	*spare = (Witness){keep ? spare->a : pair.a, keep ? spare->b : pair.b};
}

#endif
