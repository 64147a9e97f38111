/*
 * search_validation.c
 *	  Asks the rows about a left side that no known agree set refutes, and keeps what they say.
 */
#include "search_validation.h"

#include "doubts.h"

/* A failed validation compares a share of the conflicting pairs, and keeps the best few. */
#define MIN_SAMPLE 16
#define SAMPLE_SHARE 32
#define MAX_LEARNED 8

/* A pair table may take this much, and as much again as the results so far. */
#define FREE_TABLE_BYTES 65536

/* Is the branch under way the only one that could still use an ancestor's partition? */
static bool
is_on_last_branch(const ExactSearch *search, const SearchNode *node)
{
	return !node->partitioned && set_is_empty(search->words, node->rhs) &&
		   set_only_field(search->words, node->branches) >= 0;
}

/* Is it time to turn from splitting a node's clusters to a table of their pairs? */
static bool
table_pays(const ExactSearch *search, const SearchNode *node)
{
	const SetList *found = &search->positive->grouped;
	size_t bytes = FREE_TABLE_BYTES + found->count * found->words * sizeof(FieldWord);

	return pair_table_pays(&search->refiner, &node->partition,
						   set_size(search->words, node->allowed),
						   search->refining - node->refining_before, bytes);
}

/* Makes the partition at "depth" from that above it, in either form. */
static void
refine(ExactSearch *search, int depth, int field, int rhs)
{
	const SearchNode *parent = search->nodes[depth - 1];
	SearchNode *node = search->nodes[depth];
	Work before = search->runtime->work;

	if (depth > search->table_depth)
		pair_list_refine(&search->table, &parent->pairs, field, rhs, &node->pairs);
	else
		partition_refine(&search->refiner, &parent->partition, field, rhs, &node->partition);
	search->refining += search->runtime->work - before;
	node->refining_before = search->refining;
}

/*
 * Where no other branch needs the partitions on the way, fields are applied with the most
 * selective first, since that leaves the least to refine.  The nodes on the way then hold
 * intermediate results, and are not marked as partitioned.
 */
static void
partition_at(ExactSearch *search, int depth)
{
	const int *field = search->branch_order + search->refiner.nfields;
	SearchNode **nodes = search->nodes;
	int done = depth - 1;
	FieldSet pending;

	if (nodes[depth]->partitioned)
		return;
	nodes[depth]->partitioned = true;
	if (depth == 0)
	{
		partition_all(&search->refiner, &nodes[0]->partition);
		return;
	}

	set_clear(search->words, pending);
	set_add(pending, nodes[depth]->field);
	for (; done > 0 && is_on_last_branch(search, nodes[done]); done--)
		set_add(pending, nodes[done]->field);
	partition_at(search, done);

	/* A table further down was for a branch that is finished. */
	if (done < search->table_depth)
		search->table_depth = NO_TABLE;
	if (search->table_depth == NO_TABLE && table_pays(search, nodes[done]))
	{
		pair_table_begin(&search->table, &search->refiner, &nodes[done]->partition,
						 &nodes[done]->pairs);
		search->table_depth = done;
	}

	for (done++; done < depth; done++)
	{
		do
			field--;
		while (!set_has(pending, *field));
		set_remove(pending, *field);
		refine(search, done, *field, nodes[depth]->only_rhs);
	}
	refine(search, depth, set_next(search->words, pending, 0), nodes[depth]->only_rhs);
}

/* Makes an agree set known to each node, down to "depth", whose left side it holds. */
static void
add_agree_set(ExactSearch *search, int depth, const FieldWord *set, Witness witness)
{
	if (search->negative != NULL)
		negative_cover_add(search->negative, set, witness);
	for (int at = 0; at <= depth && (at == 0 || set_has(set, search->nodes[at]->field)); at++)
		set_list_append(search->runtime, &search->nodes[at]->refuting, set);
}

/* The sets of one field are in no order, so each later field makes room by moving its first. */
static void
add_critical_set(ExactSearch *search, int depth, int place, const FieldWord *set)
{
	SearchNode *node = search->nodes[depth];
	SetList *critical = &node->critical;

	set_list_reserve(search->runtime, critical, ++critical->count);
	for (int i = depth - 1; i > place; i--)
		set_copy(search->words, set_list_at(critical, node->critical_ends[i]++),
				 set_list_at(critical, node->critical_ends[i - 1]));
	set_copy(search->words, set_list_at(critical, node->critical_ends[place]++), set);
}

/*
 * Takes in what another member of a shared search has learnt, while at a node of this depth.  Where
 * the set is critical for an exempt field, it saves results from doubt.
 */
void
search_adopt_set(ExactSearch *search, int depth, const LearntSet *learnt)
{
	int lacking = 0;

	add_agree_set(search, depth, learnt->set, learnt->witness);
	for (int at = 1; at <= depth; at++)
	{
		int field = search->nodes[at]->field;

		if (!set_has(learnt->set, field))
		{
			if (lacking > 0 || !set_has(search->exempt, field))
				break;
			lacking = at;
		}
		if (lacking > 0)
			add_critical_set(search, at, lacking - 1, learnt->set);
	}
	spend(search->runtime, 10);
}

void
search_note_for_others(ExactSearch *search, const FieldWord *set, Witness witness)
{
	LearntSet *learnt;

	set_list_reserve(search->runtime, &search->learnt, search->learnt.count + 1);
	learnt = (LearntSet *) set_list_at(&search->learnt, search->learnt.count++);
	learnt->witness = witness;
	set_copy(search->words, learnt->set, set);
}

/*
 * Learns from pairs that refute the left side.  The largest agree sets refute the most, so they
 * go first, and a set that adds nothing to them is passed over.
 */
static void
learn_from_pairs(ExactSearch *search, int depth, size_t npairs)
{
	SearchNode *node = search->nodes[depth];
	size_t *order;
	int learned = 0;

	set_list_reserve(search->runtime, &search->sample, npairs);
	search->sample.count = npairs;
	refiner_agree(&search->refiner, search->pairs, &search->sample);

	order = set_list_order_by_size(search->runtime, &search->sample);
	for (size_t end = npairs; end > 0 && learned < MAX_LEARNED; end--)
	{
		const FieldWord *set = set_list_at(&search->sample, order[end - 1]);
		FieldSet refuted;

		set_copy(search->words, refuted, node->rhs);
		if (!set_list_closure(search->runtime, &node->refuting, set, refuted))
			continue;
		ENGINE_ASSERT(set_is_subset(search->words, search->lhs, set));
		add_agree_set(search, depth, set, search->pairs[order[end - 1]]);
		if (search->doubts != NULL)
			search_note_for_others(search, set, search->pairs[order[end - 1]]);
		learned++;
	}
	runtime_free(search->runtime, order);
}

static void
add_results(ExactSearch *search, const FieldWord *lhs, const FieldWord *right_sides)
{
	int words = search->words;
	PositiveCover *positive = search->positive;

	if (set_is_empty(words, right_sides))
		return;
	BY_WIDTH(grouped_list_append, words, search->runtime, &positive->grouped, lhs, right_sides);
	search->nvariants += twins_variants(&search->twins, words, lhs, right_sides);
	positive->would_overflow |= search->nvariants > (double) positive->max_count;
	spend(search->runtime, 20);
}

/* Sets aside, out of "certain", the right sides for which an exempt field has no critical set. */
static void
set_aside_doubts(ExactSearch *search, int depth, FieldWord *certain)
{
	int words = search->words;
	const SearchNode *parent = search->nodes[depth - 1];
	FieldSet fields;
	FieldSet doubtful;

	set_clear(words, fields);
	set_clear(words, doubtful);
	for (int i = 0; i < depth - 1; i++)
	{
		FieldSet uncritical;

		if (!set_has(search->exempt, search->nodes[i + 1]->field))
			continue;
		set_copy(words, uncritical, certain);
		for (size_t at = i > 0 ? parent->critical_ends[i - 1] : 0;
			 at < parent->critical_ends[i] && !set_is_empty(words, uncritical); at++)
			if (set_has(set_list_at(&parent->critical, at), search->nodes[depth]->field))
				set_intersect(words, uncritical, uncritical, set_list_at(&parent->critical, at));
		if (!set_is_empty(words, uncritical))
			set_add(fields, search->nodes[i + 1]->field);
		set_union(words, doubtful, doubtful, uncritical);
	}
	if (!set_is_empty(words, doubtful))
		doubts_add(search->runtime, search->doubts, search->lhs, doubtful, fields);
	set_subtract(words, certain, certain, doubtful);
}

/* Takes right sides that the left side determines out of the node, and may change that set. */
static void
report(ExactSearch *search, int depth, FieldWord *right_sides)
{
	int words = search->words;
	SearchNode *node = search->nodes[depth];

	ENGINE_ASSERT(set_is_subset(words, right_sides, node->rhs) &&
				  !set_overlaps(words, right_sides, search->lhs));
	ENGINE_ASSERT(set_size(words, search->lhs) <= search->positive->max_lhs);
	set_subtract(words, node->rhs, node->rhs, right_sides);
	if (search->proven != NULL)
	{
		foreach_field(rhs, words, right_sides)
			positive_cover_generalize(search->positive, search->lhs, rhs);
		return;
	}
	if (depth > 1 && !set_is_empty(words, search->exempt))
		set_aside_doubts(search, depth, right_sides);
	add_results(search, search->lhs, right_sides);
}

/* Reports those of the doubtful dependencies that are minimal.  The whole tree must be searched. */
void
search_settle_doubts(ExactSearch *search)
{
	doubts_keep_minimal(search->runtime, search->doubts, &search->positive->grouped);
	for (size_t i = 0; i < search->doubts->count; i++)
		add_results(search, set_list_at(search->doubts, i),
					set_list_at(search->doubts, i) + search->words);
}

/*
 * Does the left side determine the proven fields, and through them the right sides?  The lost set
 * refuted no dependency among its own fields, so the negative cover is still complete for those.
 */
static bool
holds_by_transitivity(const ExactSearch *search)
{
	FieldSet rest;
	FieldSet determined;

	if (search->proven == NULL)
		return false;
	set_subtract(search->words, rest, search->proven, search->lhs);
	set_intersect(search->words, determined, rest, search->positive->targets);
	set_list_closure(search->runtime, &search->negative->sets, search->lhs, determined);
	return set_equals(search->words, determined, rest);
}

/* Checks the left side against the rows for each of "unrefuted", and reports those it holds for. */
void
search_validate(ExactSearch *search, int depth, FieldWord *unrefuted)
{
	SearchNode *node = search->nodes[depth];
	bool in_table;
	size_t size;
	size_t limit;

	if (holds_by_transitivity(search))
	{
		report(search, depth, unrefuted);
		return;
	}

	partition_at(search, depth);
	in_table = depth > search->table_depth;
	size = in_table ? node->pairs.count : node->partition.nrows;
	limit = LESSER(MAX_SAMPLE, MIN_SAMPLE + size / SAMPLE_SHARE);

	/* What is left of "unrefuted" holds, since no set that is learnt can lack one of those. */
	for (int rhs = set_next(search->words, unrefuted, 0); rhs >= 0 && size > 0;
		 rhs = set_next(search->words, unrefuted, rhs + 1))
	{
		size_t known = node->refuting.count;
		size_t npairs = in_table ? pair_list_find_conflicts(&search->table, &node->pairs, rhs,
															search->pairs, limit)
								 : partition_find_conflicts(&search->refiner, &node->partition, rhs,
															search->pairs, limit);

		if (npairs == 0)
			continue;
		learn_from_pairs(search, depth, npairs);
		for (size_t i = known; i < node->refuting.count; i++)
			set_intersect(search->words, unrefuted, unrefuted, set_list_at(&node->refuting, i));
	}
	report(search, depth, unrefuted);
}
