/*
 * sieve.c
 *	  Finds the agree sets of all pairs of rows that break some candidate dependencies.
 *
 * Rows go down the candidates' tree (lhs_tree.c), and a pair of them reaches a node if it agrees
 * on the node's left side.  They travel in two forms:
 *
 * - A large cluster is split by each child's field.  That is done a block of clusters at a time,
 *   whose rows stay in the cache for the whole subtree.
 * - A small cluster gives way to the masks of all its pairs.  Those are only filtered from then on,
 *   which takes no branch and no look at the rows.
 *
 * Either is dropped once it agrees on every right side below it.  A mask that lacks one of a node's
 * own right sides is a finding.  In a large cluster, each such pair has a row without the commonest
 * value of that right side.  There are few of those, since the candidate held on a sample.
 */
#include "sieve.h"

#include <string.h>

/* A block ends with the cluster that gives it this many rows. */
#define BLOCK_ROWS 2048

#define CLUSTERS_PER_PIECE 512
#define MAX_MASKS 2048

/* A row's number and gathered code, and the most that it adds to the clusters at one depth. */
#define ROW_SIZE 8
#define CLUSTERED_ROW_SIZE 6

/* What the node in hand has at one depth. */
typedef struct SieveLevel
{
	Clusters clusters;
	uint32_t block_ends[BLOCK_ROWS / 2 + 1];
	size_t nmasks;
	ByteMask masks[MAX_MASKS + MASK_SLACK];
} SieveLevel;

static size_t
count_slots(SieveLimits limits)
{
	size_t nslots = 4;

	while (nslots < 2 * limits.max_sets)
		nslots *= 2;
	return nslots;
}

size_t
findings_size(SieveLimits limits)
{
	return sizeof(Findings) + count_slots(limits) * sizeof(ByteMask);
}

void
findings_init(Findings *findings, SieveLimits limits)
{
	*findings = (Findings){limits, .nslots = count_slots(limits)};
	memset(findings->slots, 0, findings->nslots * sizeof(ByteMask));
}

static inline void
findings_add(Findings *findings, ByteMask set)
{
	ByteMask entry = set | IDENTITY_BYTE;
	size_t at = (entry ^ entry >> 32) * UINT64_C(0x9E3779B97F4A7C15) >> 40;

	for (;; at++)
	{
		ByteMask *slot = &findings->slots[at & (findings->nslots - 1)];

		if (*slot == entry)
			return;
		if (*slot != 0)
			continue;
		if (findings->count == findings->limits.max_sets)
			findings->gave_up = true;
		else
		{
			*slot = entry;
			findings->count++;
		}
		return;
	}
}

void
findings_merge(Findings *findings, const Findings *more)
{
	findings->gave_up |= more->gave_up;
	for (size_t i = 0; i < more->nslots && !findings->gave_up; i++)
		if (more->slots[i] != 0)
			findings_add(findings, more->slots[i]);
}

/* The most memory that a sieve takes for left sides of so many fields, without the packed rows. */
size_t
sieve_size(const RowLayout *layout, RowId nrows, int max_lhs, SieveLimits limits)
{
	return (size_t) nrows * (ROW_SIZE + CLUSTERED_ROW_SIZE * max_lhs) +
		   layout_count_codes(layout) * 2 * sizeof(Code) + findings_size(limits) +
		   (max_lhs + 2) * sizeof(SieveLevel);
}

/* There must be at least two rows. */
void
sieve_init(Sieve *sieve, Runtime *runtime, KernelForm form, const PackedRows *rows,
		   SieveLimits limits)
{
	Clusters *all = &sieve->all;

	*sieve = (Sieve){runtime, mask_kernels(form), rows,
					 runtime_resize(runtime, NULL, 1, findings_size(limits)),
					 .codes = runtime_resize(runtime, NULL, rows->nrows, sizeof(Code))};
	findings_init(sieve->findings, limits);
	splitter_init_gathered(&sieve->splitter, runtime, layout_count_codes(&rows->layout),
						   rows->layout.distinct_nulls);
	clusters_reset(&sieve->splitter, all, rows->nrows, 1);
	for (size_t start = 0; start < rows->nrows; start += WORK_PIECE)
	{
		for (size_t row = start, end = LESSER(start + WORK_PIECE, rows->nrows); row < end; row++)
			all->rows[row] = (RowId) row;
		spend(runtime, WORK_PIECE / 2);
	}
	all->ends[all->count++] = all->nrows = rows->nrows;
}

/* The findings stay, for the caller to free. */
void
sieve_free(Sieve *sieve)
{
	for (int depth = 0; depth < MAX_PACKED_BYTES + 2; depth++)
		if (sieve->levels[depth] != NULL)
		{
			clusters_free(&sieve->splitter, &sieve->levels[depth]->clusters);
			runtime_free(sieve->runtime, sieve->levels[depth]);
		}
	clusters_free(&sieve->splitter, &sieve->all);
	splitter_free(&sieve->splitter);
	runtime_free(sieve->runtime, sieve->codes);
}

static inline SieveLevel *
level_at(Sieve *sieve, int depth)
{
	if (sieve->levels[depth] == NULL)
		sieve->levels[depth] = runtime_zeroed(sieve->runtime, 1, sizeof(SieveLevel));
	return sieve->levels[depth];
}

/* Takes the masks that have gathered at a node through its subtree. */
static void
sift_masks(Sieve *sieve, const SieveNode *node, int depth)
{
	SieveLevel *level = sieve->levels[depth];
	SieveLevel *next = level_at(sieve, depth + 1);
	size_t count = level->nmasks;

	level->nmasks = 0;
	if (node->own != 0)
	{
		size_t nfound =
			sieve->kernels->select(level->masks, count, 0, node->own_bytes, next->masks);

		for (size_t i = 0; i < nfound; i++)
			findings_add(sieve->findings,
						 layout_whole_fields(&sieve->rows->layout, next->masks[i]));
	}
	foreach_child(child, node)
	{
		next->nmasks = sieve->kernels->select(level->masks, count, child->field_bytes,
											  child->rhs_bytes, next->masks);
		if (next->nmasks > 0)
			sift_masks(sieve, child, depth + 1);
	}
	spend(sieve->runtime, count + (node->nchildren + 1) * (4 + count / 4));
}

/* Adds the masks to those of a node.  A run must be no longer than MAX_MASKS. */
static void
compare(Sieve *sieve, const SieveNode *node, int depth, Comparisons wanted)
{
	SieveLevel *level = sieve->levels[depth];

	while (wanted.nplaces > 0)
	{
		Comparisons some = wanted;

		if (level->nmasks + wanted.length > MAX_MASKS)
			sift_masks(sieve, node, depth);
		some.nplaces = LESSER(wanted.nplaces, (MAX_MASKS - level->nmasks) / wanted.length);
		sieve->kernels->compare(sieve->rows, &some, level->masks + level->nmasks);
		level->nmasks += some.nplaces * some.length;
		wanted.places += some.nplaces;
		wanted.nplaces -= some.nplaces;
	}
}

/*
 * Compares all pairs in some clusters: first the second row of each with the first, then the third
 * with those two, and so on.  In that order the loops have lengths that the processor can predict.
 */
static void
compare_small_clusters(Sieve *sieve, const SieveNode *node, int depth, uint32_t *starts,
					   uint32_t *sizes, size_t count)
{
	const RowId *rows = sieve->levels[depth]->clusters.rows;

	for (uint32_t row = 1; count > 0; row++)
	{
		size_t nlonger = 0;

		compare(sieve, node, depth, (Comparisons){rows, starts, count, row, row});
		for (size_t i = 0; i < count; i++)
		{
			uint32_t size = sizes[i];

			starts[nlonger] = starts[i];
			sizes[nlonger] = size;
			nlonger += size > row + 1;
		}
		count = nlonger;
	}
}

static void
gather_codes(Sieve *sieve, int field, const RowId *rows, size_t count)
{
	for (size_t start = 0; start < count; start += WORK_PIECE)
	{
		size_t length = LESSER(WORK_PIECE, count - start);

		packed_rows_gather(sieve->rows, field, rows + start, length, sieve->codes + start);
		spend(sieve->runtime, length);
	}
}

static inline Comparisons
one_against_run(const RowId *pivot, const RowId *run, size_t length)
{
	static const uint32_t place = 0;

	return (Comparisons){run, &place, 1, pivot - run, length};
}

/* Do all rows of a cluster agree on these bytes?  If not, the first few mostly show it. */
static bool
cluster_agrees(Sieve *sieve, const RowId *rows, size_t count, ByteMask bytes)
{
	ByteMask masks[64];

	for (size_t start = 1, length = 2; start < count; start += length, length = 64)
	{
		Comparisons some = one_against_run(rows, rows + start, LESSER(length, count - start));
		ByteMask common = bytes;

		sieve->kernels->compare(sieve->rows, &some, masks);
		for (size_t i = 0; i < some.length; i++)
			common &= masks[i];
		if (common != bytes)
			return false;
		spend(sieve->runtime, length);
	}
	return true;
}

/* The code that most of them have if there is one, by Boyer and Moore's vote. */
static Code
find_majority(const Code *codes, size_t count)
{
	Code leader = NULL_CODE;
	size_t lead = 0;

	for (size_t i = 0; i < count; i++)
	{
		leader = lead == 0 ? codes[i] : leader;
		lead += codes[i] == leader ? 1 : -1;
	}
	return leader;
}

/* Compares one row of a cluster with those from "start" to "end". */
static void
compare_with_range(Sieve *sieve, const SieveNode *node, int depth, const RowId *pivot,
				   const RowId *start, const RowId *end)
{
	for (; start < end; start += LESSER(MAX_MASKS, end - start))
		compare(sieve, node, depth, one_against_run(pivot, start, LESSER(MAX_MASKS, end - start)));
}

/* Compares at least the pairs of a cluster that differ on a right side. */
static void
compare_exceptions(Sieve *sieve, const SieveNode *node, int depth, const RowId *rows, size_t count,
				   int rhs)
{
	bool all_differ = rhs == sieve->rows->layout.nfields;
	Findings *findings = sieve->findings;
	Code usual = NULL_CODE;

	if (!all_differ)
	{
		gather_codes(sieve, rhs, rows, count);
		usual = find_majority(sieve->codes, count);
		all_differ = usual == splitter_unequal_code(&sieve->splitter);
	}
	for (size_t i = 0; i < count && !findings->gave_up; i++)
	{
		if (!all_differ && sieve->codes[i] == usual)
			continue;
		compare_with_range(sieve, node, depth, rows + i, rows, rows + i);
		if (!all_differ)
			compare_with_range(sieve, node, depth, rows + i, rows + i + 1, rows + count);
		sieve->npairs += count;
		findings->gave_up |= sieve->npairs > findings->limits.max_pairs;
	}
}

/* Checks a node's own candidates on a large cluster, and returns whether its children need that. */
static bool
check_large_cluster(Sieve *sieve, const SieveNode *node, int depth, const RowId *rows, size_t count)
{
	if (cluster_agrees(sieve, rows, count, node->rhs_bytes))
		return false;
	foreach_field(rhs, 1, &node->own)
		if (!cluster_agrees(sieve, rows, count,
							layout_bytes_of(&sieve->rows->layout, (FieldWord) 1 << rhs)))
			compare_exceptions(sieve, node, depth, rows, count, rhs);
	return node->nchildren > 0;
}

static void sift_clusters(Sieve *sieve, const SieveNode *node, int depth, const Clusters *above);

static void
pass_block_down(Sieve *sieve, const SieveNode *node, int depth, Clusters *block)
{
	foreach_child(child, node)
		sift_clusters(sieve, child, depth + 1, block);
	block->nrows = block->count = 0;
}

/* The block takes the place of clusters that have been dealt with. */
static void
add_to_block(Clusters *block, RowId *rows, size_t count)
{
	if (block->count == 0)
		block->rows = rows;
	else if (block->rows + block->nrows != rows)
		memmove(block->rows + block->nrows, rows, count * sizeof(RowId));
	block->nrows += count;
	block->ends[block->count++] = (uint32_t) block->nrows;
}

/* A cluster of n rows has n / 2 pairs a row.  Checking a row costs four pairs, a split two. */
static inline uint32_t
largest_small_cluster(const SieveNode *node)
{
	return 8 + 4 * node->nchildren;
}

/* Splits clusters of a node's parent by its field, and takes the parts through its subtree. */
static void
sift_clusters(Sieve *sieve, const SieveNode *node, int depth, const Clusters *above)
{
	SieveLevel *level = level_at(sieve, depth);
	Clusters *clusters = &level->clusters;
	Clusters block = {.ends = level->block_ends};
	uint32_t most = largest_small_cluster(node);
	uint32_t start = 0;

	gather_codes(sieve, node->field, above->rows, above->nrows);
	clusters_split_gathered(&sieve->splitter, above, sieve->codes,
							sieve->rows->layout.fields[node->field].ncodes, clusters);
	for (size_t next = 0; next < clusters->count && !sieve->findings->gave_up;)
	{
		/* The small clusters fill these from the front, and the large ones from the back. */
		uint32_t starts[CLUSTERS_PER_PIECE];
		uint32_t sizes[CLUSTERS_PER_PIECE];
		size_t count = LESSER(CLUSTERS_PER_PIECE, clusters->count - next);
		size_t nsmall = 0;

		for (size_t i = 0; i < count; i++, start = clusters->ends[next++])
		{
			uint32_t size = clusters->ends[next] - start;
			size_t back = count - 1 - (i - nsmall);

			starts[nsmall] = starts[back] = start;
			sizes[nsmall] = sizes[back] = size;
			nsmall += size <= most;
		}
		compare_small_clusters(sieve, node, depth, starts, sizes, nsmall);
		while (count-- > nsmall)
		{
			RowId *rows = clusters->rows + starts[count];

			if (check_large_cluster(sieve, node, depth, rows, sizes[count]))
				add_to_block(&block, rows, sizes[count]);
			if (block.nrows >= BLOCK_ROWS)
				pass_block_down(sieve, node, depth, &block);
		}
	}
	if (block.count > 0)
		pass_block_down(sieve, node, depth, &block);
	if (level->nmasks > 0)
		sift_masks(sieve, node, depth);
}

/* Checks the candidates with an empty left side. */
void
sieve_root(Sieve *sieve, const SieveNode *root)
{
	level_at(sieve, 0);
	check_large_cluster(sieve, root, 0, sieve->all.rows, sieve->all.nrows);
	sift_masks(sieve, root, 0);
}

/* Checks the candidates under one child of the root. */
void
sieve_branch(Sieve *sieve, const SieveNode *branch)
{
	sift_clusters(sieve, branch, 1, &sieve->all);
}
