/*
 * kernels.c
 *	  The inner loops that have a portable form and an AVX2 form.
 *
 * The AVX2 functions carry a target attribute, so the file needs no special compiler flag and
 * the library still loads on any processor.
 */
#include "kernels.h"

#include <limits.h>

#if defined(__x86_64__) && defined(__GNUC__)
#define HAVE_AVX2_KERNELS
#include <immintrin.h>
#endif

/* Spreads a weighted sum of codes over all 32 bits. */
ALWAYS_INLINE uint32_t
finish_hash(uint32_t sum)
{
	sum = (sum ^ (sum >> 16)) * 0x85EBCA6BU;
	sum = (sum ^ (sum >> 13)) * 0xC2B2AE35U;
	return sum ^ (sum >> 16);
}

ALWAYS_INLINE const FieldWord *
find_tightest(int words, const SetList *list, const FieldWord *rhs, const FieldWord *fields)
{
	const FieldWord *best = NULL;
	int fewest = INT_MAX;

	for (size_t i = 0; i < list->count && fewest > 0; i++)
	{
		const FieldWord *set = list->sets + i * words;
		int lacking = 0;

		for (int w = 0; w < words; w++)
			lacking += __builtin_popcountll(fields[w] & ~set[w]);
		if (lacking < fewest && !set_is_subset(words, rhs, set))
		{
			fewest = lacking;
			best = set;
		}
	}
	return best;
}

static void
compare_portable(const PathStore *store, const Code *row, const FieldWord *comparable,
				 const PathId *paths, size_t count, FieldWord *sets)
{
	for (size_t i = 0; i < count; i++)
	{
		const Code *other = store->codes + (size_t) paths[i] * store->nfields;

		for (int w = 0; w < store->words; w++)
		{
			int end = LESSER(store->nfields, w * 64 + 64);
			FieldWord word = 0;

			for (int field = w * 64; field < end; field++)
				word |= (FieldWord) (row[field] == other[field]) << (field % 64);
			*sets++ = word & comparable[w];
		}
	}
}

static void
hash_portable(const PathStore *store, const uint32_t *multipliers, const PathId *paths,
			  size_t count, uint32_t *hashes)
{
	for (size_t i = 0; i < count; i++)
	{
		const Code *row = store->codes + (size_t) paths[i] * store->nfields;
		uint32_t sum = 0;

		for (int field = 0; field < store->nfields; field++)
			sum += row[field] * multipliers[field];
		hashes[i] = finish_hash(sum);
	}
}

static const FieldWord *
tightest_portable(const SetList *list, const FieldWord *rhs, const FieldWord *fields)
{
	return BY_WIDTH(find_tightest, list->words, list, rhs, fields);
}

static const Kernels portable_kernels = {compare_portable, hash_portable, tightest_portable};

#ifdef HAVE_AVX2_KERNELS

#define AVX2 __attribute__((target("avx2,popcnt")))

AVX2 ALWAYS_INLINE __m256i
load_codes(const Code *codes)
{
	return _mm256_loadu_si256((const __m256i *) codes);
}

AVX2 ALWAYS_INLINE void
compare_vectors(int words, const PathStore *store, const Code *row, const FieldWord *comparable,
				const PathId *paths, size_t count, FieldWord *sets)
{
	int nfields = store->nfields;

	for (size_t i = 0; i < count; i++)
	{
		const Code *other = store->codes + (size_t) paths[i] * nfields;

		for (int w = 0; w < words; w++)
		{
			int end = LESSER(nfields, w * 64 + 64);
			FieldWord word = 0;

			for (int field = w * 64; field < end; field += 8)
			{
				__m256i same =
					_mm256_cmpeq_epi32(load_codes(row + field), load_codes(other + field));

				word |= (FieldWord) _mm256_movemask_ps(_mm256_castsi256_ps(same)) << (field & 63);
			}
			*sets++ = word & comparable[w];
		}
	}
}

AVX2 static void
compare_avx2(const PathStore *store, const Code *row, const FieldWord *comparable,
			 const PathId *paths, size_t count, FieldWord *sets)
{
	BY_WIDTH(compare_vectors, store->words, store, row, comparable, paths, count, sets);
}

AVX2 static void
hash_avx2(const PathStore *store, const uint32_t *multipliers, const PathId *paths, size_t count,
		  uint32_t *hashes)
{
	int nfields = store->nfields;

	for (size_t i = 0; i < count; i++)
	{
		const Code *row = store->codes + (size_t) paths[i] * nfields;
		__m256i sums = _mm256_setzero_si256();
		__m128i sum;

		for (int field = 0; field < nfields; field += 8)
			sums = _mm256_add_epi32(
				sums, _mm256_mullo_epi32(load_codes(row + field), load_codes(multipliers + field)));
		sum = _mm_add_epi32(_mm256_castsi256_si128(sums), _mm256_extracti128_si256(sums, 1));
		sum = _mm_add_epi32(sum, _mm_shuffle_epi32(sum, _MM_SHUFFLE(1, 0, 3, 2)));
		sum = _mm_add_epi32(sum, _mm_shuffle_epi32(sum, _MM_SHUFFLE(2, 3, 0, 1)));
		hashes[i] = finish_hash((uint32_t) _mm_cvtsi128_si32(sum));
	}
}

/* The same source as the portable form; here a popcount is one instruction. */
AVX2 static const FieldWord *
tightest_avx2(const SetList *list, const FieldWord *rhs, const FieldWord *fields)
{
	return BY_WIDTH(find_tightest, list->words, list, rhs, fields);
}

static const Kernels avx2_kernels = {compare_avx2, hash_avx2, tightest_avx2};

#endif

/* The fastest kernels that this processor runs, or else the portable ones on request. */
const Kernels *
kernels_choose(bool portable)
{
#ifdef HAVE_AVX2_KERNELS
	if (!portable && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("popcnt"))
		return &avx2_kernels;
#endif
	return &portable_kernels;
}
