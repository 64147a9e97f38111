/*
 * kernels.c
 *	  The inner loops that have a portable form and an AVX2 form.
 */
#include "kernels.h"

#include <limits.h>

#include "kernel_form.h"

#ifdef HAVE_VECTOR_KERNELS
#include <immintrin.h>
#endif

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
compare_pairs_portable(const PathStore *store, const PathPairs *pairs, Code unequal,
					   FieldWord *sets)
{
	for (size_t i = 0; i < pairs->count; i++)
	{
		const Code *a = store->codes + (size_t) pairs->younger[i] * store->nfields;
		const Code *b = store->codes + (size_t) pairs->older[i] * store->nfields;

		for (int w = 0; w < store->words; w++)
		{
			int end = LESSER(store->nfields, w * 64 + 64);
			FieldWord word = 0;

			for (int field = w * 64; field < end; field++)
				word |= (FieldWord) ((a[field] == b[field]) & (a[field] != unequal))
						<< (field % 64);
			*sets++ = word;
		}
	}
}

static void
hash_portable(const PathStore *store, const uint32_t *multipliers, const PathId *paths,
			  size_t count, uint32_t *hashes)
{
	for (size_t i = 0; i < count; i++)
		hashes[i] = hash_row(store->codes + (size_t) paths[i] * store->nfields, multipliers,
							 store->nfields);
}

static const FieldWord *
tightest_portable(const SetList *list, const FieldWord *rhs, const FieldWord *fields)
{
	return BY_WIDTH(find_tightest, list->words, list, rhs, fields);
}

static const Kernels portable_kernels = {compare_portable, compare_pairs_portable, hash_portable,
										 tightest_portable};

#ifdef HAVE_VECTOR_KERNELS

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

/* For rows of a few vectors, which stay in registers. */
AVX2 ALWAYS_INLINE void
compare_narrow(int nvectors, PathStore store, const Code *row, FieldWord comparable,
			   const PathId *paths, size_t count, FieldWord *restrict sets)
{
	for (size_t i = 0; i < count; i++)
	{
		const Code *other = store.codes + (size_t) paths[i] * store.nfields;
		FieldWord word = 0;

#pragma GCC unroll 4
		for (int field = 0; field < nvectors * 8; field += 8)
		{
			__m256i same = _mm256_cmpeq_epi32(load_codes(row + field), load_codes(other + field));

			word |= (FieldWord) _mm256_movemask_ps(_mm256_castsi256_ps(same)) << field;
		}
		sets[i] = word & comparable;
	}
}

AVX2 static void
compare_avx2(const PathStore *store, const Code *row, const FieldWord *comparable,
			 const PathId *paths, size_t count, FieldWord *sets)
{
	int nvectors = (store->nfields + 7) / 8;

	if (nvectors == 3)
		compare_narrow(3, *store, row, comparable[0], paths, count, sets);
	else if (store->words == 1)
		BY_WIDTH(compare_narrow, nvectors, *store, row, comparable[0], paths, count, sets);
	else
		BY_WIDTH(compare_vectors, store->words, store, row, comparable, paths, count, sets);
}

/* Writes one word of each pair's agree set, from the codes of "nvectors" vectors. */
AVX2 ALWAYS_INLINE void
compare_pair_vectors(int nvectors, PathStore store, PathPairs pairs, Code unequal, int w,
					 FieldWord *sets)
{
	int nfields = store.nfields - w * 64;
	FieldWord fields = nfields < 64 ? ((FieldWord) 1 << nfields) - 1 : ~(FieldWord) 0;
	const Code *codes = store.codes + (size_t) w * 64;
	__m256i unequals = _mm256_set1_epi32((int) unequal);

	for (size_t i = 0; i < pairs.count; i++)
	{
		const Code *a = codes + (size_t) pairs.younger[i] * store.nfields;
		const Code *b = codes + (size_t) pairs.older[i] * store.nfields;
		FieldWord word = 0;

#pragma GCC unroll 4
		for (int field = 0; field < nvectors * 8; field += 8)
		{
			__m256i own = load_codes(a + field);
			__m256i same = _mm256_andnot_si256(_mm256_cmpeq_epi32(own, unequals),
											   _mm256_cmpeq_epi32(own, load_codes(b + field)));

			word |= (FieldWord) _mm256_movemask_ps(_mm256_castsi256_ps(same)) << field;
		}
		sets[i * store.words + w] = word & fields;
	}
}

/* Narrow rows get copies without a loop over their vectors. */
AVX2 static void
compare_pairs_avx2(const PathStore *store, const PathPairs *pairs, Code unequal, FieldWord *sets)
{
	for (int w = 0; w < store->words; w++)
	{
		int nvectors = (LESSER(store->nfields - w * 64, 64) + 7) / 8;

		if (nvectors == 1)
			compare_pair_vectors(1, *store, *pairs, unequal, w, sets);
		else if (nvectors == 2)
			compare_pair_vectors(2, *store, *pairs, unequal, w, sets);
		else if (nvectors == 3)
			compare_pair_vectors(3, *store, *pairs, unequal, w, sets);
		else
			compare_pair_vectors(nvectors, *store, *pairs, unequal, w, sets);
	}
}

/* Eight parts of a path's weighted sum of codes. */
AVX2 ALWAYS_INLINE __m256i
weigh_codes(int nvectors, const PathStore *store, const uint32_t *multipliers, PathId path)
{
	const Code *row = store->codes + (size_t) path * store->nfields;
	__m256i sums = _mm256_mullo_epi32(load_codes(row), load_codes(multipliers));

	for (int field = 8; field < nvectors * 8; field += 8)
		sums = _mm256_add_epi32(
			sums, _mm256_mullo_epi32(load_codes(row + field), load_codes(multipliers + field)));
	return sums;
}

/* For four paths, each half of the result has the sum of that half's parts. */
AVX2 ALWAYS_INLINE __m256i
weigh_four(int nvectors, const PathStore *store, const uint32_t *multipliers, const PathId *paths)
{
	__m256i a = weigh_codes(nvectors, store, multipliers, paths[0]);
	__m256i b = weigh_codes(nvectors, store, multipliers, paths[1]);
	__m256i c = weigh_codes(nvectors, store, multipliers, paths[2]);
	__m256i d = weigh_codes(nvectors, store, multipliers, paths[3]);
	__m256i ab = _mm256_add_epi32(_mm256_unpacklo_epi32(a, b), _mm256_unpackhi_epi32(a, b));
	__m256i cd = _mm256_add_epi32(_mm256_unpacklo_epi32(c, d), _mm256_unpackhi_epi32(c, d));

	return _mm256_add_epi32(_mm256_unpacklo_epi64(ab, cd), _mm256_unpackhi_epi64(ab, cd));
}

AVX2 ALWAYS_INLINE __m256i
fold_down(__m256i sums, int bits)
{
	return _mm256_xor_si256(sums, _mm256_srli_epi32(sums, bits));
}

/* Eight paths share the adding up and the steps of finish_hash. */
AVX2 ALWAYS_INLINE void
hash_vectors(int nvectors, PathStore store, const uint32_t *multipliers, const PathId *paths,
			 size_t count, uint32_t *restrict hashes)
{
	size_t i = 0;

	for (; i + 8 <= count; i += 8)
	{
		__m256i low = weigh_four(nvectors, &store, multipliers, paths + i);
		__m256i high = weigh_four(nvectors, &store, multipliers, paths + i + 4);
		__m256i sums = _mm256_add_epi32(_mm256_permute2x128_si256(low, high, 0x20),
										_mm256_permute2x128_si256(low, high, 0x31));

		sums = _mm256_mullo_epi32(fold_down(sums, 16), _mm256_set1_epi32((int) FIRST_MIXER));
		sums = _mm256_mullo_epi32(fold_down(sums, 13), _mm256_set1_epi32((int) SECOND_MIXER));
		_mm256_storeu_si256((__m256i *) (hashes + i), fold_down(sums, 16));
	}
	for (; i < count; i++)
	{
		__m256i sums = weigh_codes(nvectors, &store, multipliers, paths[i]);
		__m128i sum =
			_mm_add_epi32(_mm256_castsi256_si128(sums), _mm256_extracti128_si256(sums, 1));

		sum = _mm_add_epi32(sum, _mm_shuffle_epi32(sum, _MM_SHUFFLE(1, 0, 3, 2)));
		sum = _mm_add_epi32(sum, _mm_shuffle_epi32(sum, _MM_SHUFFLE(2, 3, 0, 1)));
		hashes[i] = finish_hash((uint32_t) _mm_cvtsi128_si32(sum));
	}
}

AVX2 static void
hash_avx2(const PathStore *store, const uint32_t *multipliers, const PathId *paths, size_t count,
		  uint32_t *hashes)
{
	BY_WIDTH(hash_vectors, (store->nfields + 7) / 8, *store, multipliers, paths, count, hashes);
}

/* The same source as the portable form; here a popcount is one instruction. */
AVX2 static const FieldWord *
tightest_avx2(const SetList *list, const FieldWord *rhs, const FieldWord *fields)
{
	return BY_WIDTH(find_tightest, list->words, list, rhs, fields);
}

static const Kernels avx2_kernels = {compare_avx2, compare_pairs_avx2, hash_avx2, tightest_avx2};

#endif

/* The fastest kernels that this processor runs, or else the portable ones on request. */
const Kernels *
kernels_choose(bool portable)
{
#ifdef HAVE_VECTOR_KERNELS
	if (!portable && kernel_form_fastest() >= KERNELS_AVX2)
		return &avx2_kernels;
#endif
	return &portable_kernels;
}
