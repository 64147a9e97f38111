/*
 * sieve_plan.c
 *	  Arranges candidate dependencies as a tree of the fields by which rows are split.
 *
 * Each child of a node costs a pass over the node's rows.  So a good field to split by is in many
 * of the left sides, which then share that pass, and tells many rows apart, which leaves little for
 * the passes below it.  Children are chosen greedily by the product of the two.
 */
#include "sieve_plan.h"

#include <math.h>

typedef struct Planner
{
	Runtime *runtime;
	const RowLayout *layout;
	double bits[MAX_PACKED_BYTES]; /* by field, how often it halves the pairs that agree */
	SieveNode *nodes;
	size_t nnodes;
	size_t capacity;
} Planner;

static int
choose_field(const Planner *planner, const SieveCandidate *candidates, size_t count)
{
	size_t uses[MAX_PACKED_BYTES] = {0};
	FieldWord used = 0;
	double best_score = -1;
	int best = 0;

	for (size_t i = 0; i < count; i++)
	{
		used |= candidates[i].lhs;
		for (FieldWord rest = candidates[i].lhs; rest != 0; rest &= rest - 1)
			uses[__builtin_ctzll(rest)]++;
	}
	foreach_field(field, 1, &used)
	{
		double score = (double) uses[field] * planner->bits[field];

		if (score > best_score)
		{
			best_score = score;
			best = field;
		}
	}
	spend(planner->runtime, 20 + 10 * count);
	return best;
}

/* Moves the candidates that have a field to the front, without it, and returns their number. */
static size_t
take_field(SieveCandidate *candidates, size_t count, int field)
{
	size_t taken = 0;

	for (size_t i = 0; i < count; i++)
	{
		SieveCandidate candidate = candidates[i];

		if (!set_has(&candidate.lhs, field))
			continue;
		set_remove(&candidate.lhs, field);
		candidates[i] = candidates[taken];
		candidates[taken++] = candidate;
	}
	return taken;
}

/* The candidates' left sides have lost the fields that lead to the new node. */
static void
add_subtree(Planner *planner, int field, SieveCandidate *candidates, size_t count)
{
	size_t number = planner->nnodes++;
	SieveNode node = {.field = field};
	size_t nbelow = 0;

	planner->nodes = runtime_reserve(planner->runtime, planner->nodes, &planner->capacity,
									 planner->nnodes, sizeof(SieveNode));
	for (size_t i = 0; i < count; i++)
		if (candidates[i].lhs == 0)
			node.own |= candidates[i].rhs;
		else
		{
			node.below |= candidates[i].rhs;
			candidates[nbelow++] = candidates[i];
		}
	for (size_t done = 0; done < nbelow; node.nchildren++)
	{
		int next = choose_field(planner, candidates + done, nbelow - done);
		size_t taken = take_field(candidates + done, nbelow - done, next);
		size_t child = planner->nnodes;

		add_subtree(planner, next, candidates + done, taken);
		node.height = GREATER(node.height, planner->nodes[child].height + 1);
		done += taken;
	}
	node.size = planner->nnodes - number;
	node.field_bytes = field < 0 ? 0 : layout_bytes_of(planner->layout, (FieldWord) 1 << field);
	node.own_bytes = layout_bytes_of(planner->layout, node.own);
	node.rhs_bytes = layout_bytes_of(planner->layout, node.own | node.below);
	planner->nodes[number] = node;
}

/*
 * "agreement" has for each field the chance, above 0, that two rows agree on it.  This spoils the
 * candidates, and returns the root, which the caller frees.
 */
SieveNode *
sieve_plan(Runtime *runtime, const RowLayout *layout, const double *agreement,
		   SieveCandidate *candidates, size_t count)
{
	Planner planner = {runtime, .layout = layout};

	for (int field = 0; field < layout->nfields; field++)
		planner.bits[field] = -log2(agreement[field]);
	add_subtree(&planner, -1, candidates, count);
	return planner.nodes;
}
