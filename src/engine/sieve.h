/*
 * sieve.h
 *	  Finds the agree sets of all pairs of rows that break some candidate dependencies.
 */
#ifndef COD3_SIEVE_H
#define COD3_SIEVE_H

#include "mask_kernels.h"
#include "sieve_plan.h"

/* The sieve gives up when it passes either of these. */
typedef struct SieveLimits
{
	size_t max_sets;	/* distinct agree sets */
	uint64_t max_pairs; /* compared in large clusters */
} SieveLimits;

/* A hash table of agree sets, each as the last bytes of its fields.  It holds no pointer. */
typedef struct Findings
{
	SieveLimits limits;
	bool gave_up;
	size_t count;
	size_t nslots;
	ByteMask slots[]; /* 0 if free, and otherwise with IDENTITY_BYTE added */
} Findings;

typedef struct Sieve
{
	Runtime *runtime;
	const MaskKernels *kernels;
	const PackedRows *rows;
	Findings *findings;
	uint64_t npairs; /* compared in large clusters */
	Splitter splitter;
	Code *codes; /* of the rows in hand */
	Clusters all;
	struct SieveLevel *levels[MAX_PACKED_BYTES + 2]; /* by depth */
} Sieve;

extern size_t findings_size(SieveLimits limits);
extern void findings_init(Findings *findings, SieveLimits limits);
extern void findings_merge(Findings *findings, const Findings *more);

extern size_t sieve_size(const RowLayout *layout, RowId nrows, int max_lhs, SieveLimits limits);
extern void sieve_init(Sieve *sieve, Runtime *runtime, KernelForm form, const PackedRows *rows,
					   SieveLimits limits);
extern void sieve_root(Sieve *sieve, const SieveNode *root);
extern void sieve_branch(Sieve *sieve, const SieveNode *branch);
extern void sieve_free(Sieve *sieve);

#endif
