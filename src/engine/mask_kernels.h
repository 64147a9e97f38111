/*
 * mask_kernels.h
 *	  The inner loops on packed rows and their masks, in portable, AVX2 and AVX-512 forms.
 */
#ifndef COD3_MASK_KERNELS_H
#define COD3_MASK_KERNELS_H

#include "kernel_form.h"
#include "packed_rows.h"

/* Kernels write whole vectors, so an array of masks needs room for this many more. */
#define MASK_SLACK 8

/* From each of several places in an array of rows, one row to compare with a run of others. */
typedef struct Comparisons
{
	const RowId *rows;
	const uint32_t *places;
	size_t nplaces;
	ptrdiff_t pivot; /* where the one row is, counted from the place */
	size_t length;	 /* of the run, which starts at the place */
} Comparisons;

typedef struct MaskKernels
{
	/* Writes nplaces * length masks. */
	void (*compare)(const PackedRows *rows, const Comparisons *comparisons, ByteMask *masks);

	/* Copies the masks that have all of "lhs" but not all of "rhs", and returns their number. */
	size_t (*select)(const ByteMask *masks, size_t count, ByteMask lhs, ByteMask rhs,
					 ByteMask *selected);
} MaskKernels;

extern KernelForm kernel_form_fastest(void);
extern const MaskKernels *mask_kernels(KernelForm form);

#endif
