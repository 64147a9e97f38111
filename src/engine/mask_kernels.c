/*
 * mask_kernels.c
 *	  The inner loops on packed rows and their masks, in portable, AVX2 and AVX-512 forms.
 */
#include "mask_kernels.h"

#include <string.h>

#ifdef HAVE_VECTOR_KERNELS
#include <immintrin.h>
#endif

/* Sets a bit for each equal byte among at least the first "bytes". */
typedef ByteMask (*EqualBytes)(int bytes, const uint8_t *a, const uint8_t *b);

ALWAYS_INLINE void
compare_rows(EqualBytes equal_bytes, int bytes, const PackedRows *rows,
			 const Comparisons *comparisons, ByteMask *restrict masks)
{
	static const uint8_t nulls[MAX_PACKED_BYTES + 1] = {NULL_CODE};
	const RowLayout *layout = &rows->layout;
	const uint8_t *base = rows->bytes;
	size_t stride = layout->row_bytes;
	ByteMask all = ((ByteMask) 1 << stride) - 1;
	Comparisons wanted = *comparisons;

	for (size_t i = 0; i < wanted.nplaces; i++)
	{
		const RowId *run = wanted.rows + wanted.places[i];
		const uint8_t *pivot = base + run[wanted.pivot] * stride;
		ByteMask comparable = all;

		if (layout->distinct_nulls)
			comparable &= ~layout_whole_fields(layout, equal_bytes(bytes, pivot, nulls));
		for (size_t at = 0; at < wanted.length; at++)
			*masks++ = equal_bytes(bytes, pivot, base + run[at] * stride) & comparable;
	}
}

/* The top bit of each byte that is equal is set, and a multiplication gathers those eight bits. */
ALWAYS_INLINE ByteMask
equal_bytes_portable(int bytes, const uint8_t *a, const uint8_t *b)
{
	const uint64_t low_bits = UINT64_C(0x7F7F7F7F7F7F7F7F);
	ByteMask mask = 0;

	for (int at = 0; at < bytes; at += 8)
	{
		uint64_t words[2];
		uint64_t differ;

		memcpy(&words[0], a + at, sizeof(uint64_t));
		memcpy(&words[1], b + at, sizeof(uint64_t));
		differ = words[0] ^ words[1];
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
		differ = __builtin_bswap64(differ);
#endif
		differ |= ((differ & low_bits) + low_bits) | low_bits;
		mask |= (~differ * UINT64_C(0x0002040810204081) >> 56) << at;
	}
	return mask;
}

static void
compare_portable(const PackedRows *rows, const Comparisons *comparisons, ByteMask *masks)
{
	compare_rows(equal_bytes_portable, rows->layout.row_bytes, rows, comparisons, masks);
}

static size_t
select_portable(const ByteMask *masks, size_t count, ByteMask lhs, ByteMask rhs, ByteMask *selected)
{
	size_t nselected = 0;

	for (size_t i = 0; i < count; i++)
	{
		ByteMask mask = masks[i];

		selected[nselected] = mask;
		nselected += ((lhs & ~mask) == 0) & ((rhs & ~mask) != 0);
	}
	return nselected;
}

#ifdef HAVE_VECTOR_KERNELS

AVX2 ALWAYS_INLINE ByteMask
equal_bytes_avx2(int bytes, const uint8_t *a, const uint8_t *b)
{
	ByteMask mask = 0;

	for (int at = 0; at < bytes; at += 32)
	{
		__m256i same = _mm256_cmpeq_epi8(_mm256_loadu_si256((const __m256i *) (a + at)),
										 _mm256_loadu_si256((const __m256i *) (b + at)));

		mask |= (ByteMask) (uint32_t) _mm256_movemask_epi8(same) << at;
	}
	return mask;
}

AVX2 static void
compare_avx2(const PackedRows *rows, const Comparisons *comparisons, ByteMask *masks)
{
	if (rows->layout.row_bytes <= 32)
		compare_rows(equal_bytes_avx2, 32, rows, comparisons, masks);
	else
		compare_rows(equal_bytes_avx2, 64, rows, comparisons, masks);
}

/* Some processors are very slow to compress straight into memory, so that takes two steps. */
AVX512 static size_t
select_avx512(const ByteMask *masks, size_t count, ByteMask lhs, ByteMask rhs, ByteMask *selected)
{
	__m512i all_lhs = _mm512_set1_epi64((long long) lhs);
	__m512i all_rhs = _mm512_set1_epi64((long long) rhs);
	size_t nselected = 0;

	for (size_t i = 0; i < count; i += 8)
	{
		__mmask8 keep = (__mmask8) ((1U << LESSER(count - i, 8)) - 1);
		__m512i some = _mm512_maskz_loadu_epi64(keep, masks + i);

		keep = _mm512_mask_cmpeq_epi64_mask(keep, _mm512_and_si512(some, all_lhs), all_lhs);
		keep = _mm512_mask_cmpneq_epi64_mask(keep, _mm512_and_si512(some, all_rhs), all_rhs);
		_mm512_storeu_si512(selected + nselected, _mm512_maskz_compress_epi64(keep, some));
		nselected += __builtin_popcount(keep);
	}
	return nselected;
}

#endif

const MaskKernels *
mask_kernels(KernelForm form)
{
	static const MaskKernels forms[] = {
		[KERNELS_PORTABLE] = {compare_portable, select_portable},
#ifdef HAVE_VECTOR_KERNELS
		[KERNELS_AVX2] = {compare_avx2, select_portable},
		[KERNELS_AVX512] = {compare_avx2, select_avx512},
#endif
	};

	ENGINE_ASSERT(form <= kernel_form_fastest());
	return &forms[form];
}
