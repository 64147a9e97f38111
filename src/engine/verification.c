/*
 * verification.c
 *	  Dependencies that may hold, and checking them against some rows.
 *
 * The left sides are walked as a tree, so that those which share fields share the clusters for
 * them.  Fields are applied with the most selective first, since that leaves the least to split.
 */
#include "verification.h"

/* Of the pairs that break a dependency, so many are compared to find the one that agrees most. */
#define MAX_PAIRS 64

typedef struct Verification
{
	Candidates *candidates;
	Runtime *runtime;
	int words;
	const Columns *columns;
	Splitter splitter;
	int *order; /* the fields of the left sides */
	int nordered;
	Clusters *clusters; /* by depth */
	CandidateVisitor visit;
	void *arg;
} Verification;

/* Returns the first candidate that it changes, or else their number, and what that has lost. */
ALWAYS_INLINE size_t
close_refuted(int words, Candidates *candidates, const FieldWord *agree, FieldWord *refuted)
{
	size_t first = candidates->lhs.count;

	for (size_t end = first; end > 0; end--)
	{
		FieldWord *open = candidates->rhs.sets + (end - 1) * words;

		if (!set_is_subset(words, candidates->lhs.sets + (end - 1) * words, agree) ||
			set_is_subset(words, open, agree))
			continue;
		first = end - 1;
		set_subtract(words, refuted, open, agree);
		set_intersect(words, open, open, agree);
	}
	return first;
}

/* Closes whatever the agree set of two rows refutes, and keeps the set if that is anything. */
void
candidates_learn(Candidates *candidates, const FieldWord *agree)
{
	int words = candidates->lhs.words;
	FieldSet refuted = {0};
	size_t first = BY_WIDTH(close_refuted, words, candidates, agree, refuted);

	spend(candidates->runtime, candidates->lhs.count);
	if (first == candidates->lhs.count)
		return;
	if (candidates->refuters.count < NOTED_FAILURES)
		candidates->failures[candidates->refuters.count] =
			(Failure){first, set_next(words, refuted, 0)};
	set_list_append(candidates->runtime, &candidates->refuters, agree);
}

/* The same for rows that agree on one candidate's left side, unless it has nothing to lose. */
static void
candidates_refute(Candidates *candidates, size_t candidate, const FieldWord *agree)
{
	int words = candidates->lhs.words;

	ENGINE_ASSERT(set_is_subset(words, set_list_at(&candidates->lhs, candidate), agree));
	if (!set_is_subset(words, set_list_at(&candidates->rhs, candidate), agree))
		candidates_learn(candidates, agree);
}

static inline bool
is_collecting(const Candidates *candidates)
{
	return candidates->refuters.count < candidates->nwanted;
}

/* Keeps an agree set that lacks "rhs" and closes nothing, unless a larger one has been kept. */
static void
collect(Candidates *candidates, const FieldWord *agree, int rhs)
{
	FieldSet fresh = {0};

	set_add(fresh, rhs);
	if (set_list_closure(candidates->runtime, &candidates->refuters, agree, fresh))
		set_list_append(candidates->runtime, &candidates->refuters, agree);
}

static void
find_agree_set(const Verification *self, RowId a, RowId b, FieldWord *agree)
{
	Code unequal = splitter_unequal_code(&self->splitter);

	set_clear(self->words, agree);
	for (int field = 0; field < self->columns->nfields; field++)
	{
		const Code *codes = self->columns->codes[field];

		if (codes[a] == codes[b] && codes[a] != unequal)
			set_add(agree, field);
	}
	spend(self->runtime, 2 * (Work) self->columns->nfields);
}

/* Finds the agree set of two neighbours in a cluster that differ on "rhs", if there are any. */
static bool
find_conflict(const Verification *self, const Clusters *clusters, int rhs, FieldWord *best)
{
	const Code *codes = rhs < self->columns->nfields ? self->columns->codes[rhs] : NULL;
	Code unequal = splitter_unequal_code(&self->splitter);
	const RowId *rows = clusters->rows;
	int npairs = 0;

	for (size_t cluster = 0, at = 1; cluster < clusters->count && npairs < MAX_PAIRS; at++)
	{
		FieldSet agree;

		if (at == clusters->ends[cluster])
		{
			cluster++;
			continue;
		}
		if (codes != NULL && codes[rows[at]] == codes[rows[at - 1]] && codes[rows[at]] != unequal)
			continue;
		find_agree_set(self, rows[at - 1], rows[at], agree);
		if (is_collecting(self->candidates))
			collect(self->candidates, agree, rhs);
		if (npairs++ == 0 || set_size(self->words, agree) > set_size(self->words, best))
			set_copy(self->words, best, agree);
	}
	spend(self->runtime, 4 + clusters->nrows);
	return npairs > 0;
}

static void
check_candidate(const Verification *self, size_t candidate, const Clusters *clusters)
{
	const FieldWord *open = set_list_at(&self->candidates->rhs, candidate);
	FieldSet agree;

	if (clusters->count > 0)
		foreach_field(rhs, self->words, open)
			if (find_conflict(self, clusters, rhs, agree) && !is_collecting(self->candidates))
				candidates_refute(self->candidates, candidate, agree);
	if (self->visit != NULL && candidate_is_open(self->candidates, candidate))
		self->visit(self->arg, candidate, clusters);
}

/* Moves the candidates that have a field on the left to the front, and returns their number. */
size_t
candidates_select(const Candidates *candidates, size_t *chosen, size_t count, int field)
{
	size_t nselected = 0;

	for (size_t i = 0; i < count; i++)
	{
		size_t candidate = chosen[i];

		if (!set_has(set_list_at(&candidates->lhs, candidate), field))
			continue;
		chosen[i] = chosen[nselected];
		chosen[nselected++] = candidate;
	}
	spend(candidates->runtime, 2 + 2 * count);
	return nselected;
}

static bool
any_is_open(const Candidates *candidates, const size_t *chosen, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (candidate_is_open(candidates, chosen[i]))
			return true;
	return false;
}

/*
 * The candidates all have the same fields before order[next], and the rows have been split by
 * those.  So at most one has no further field.
 */
static void
check_subtree(Verification *self, size_t *chosen, size_t count, int depth, int next)
{
	const Clusters *clusters = &self->clusters[depth];

	for (; next < self->nordered && count > 0 && clusters->count > 0; next++)
	{
		int field = self->order[next];
		size_t nselected = candidates_select(self->candidates, chosen, count, field);

		if (any_is_open(self->candidates, chosen, nselected))
		{
			clusters_split(&self->splitter, clusters, ALL_ROWS, field, &self->clusters[depth + 1]);
			check_subtree(self, chosen, nselected, depth + 1, next + 1);
		}
		chosen += nselected;
		count -= nselected;
	}
	for (size_t i = 0; i < count; i++)
		check_candidate(self, chosen[i], clusters);
}

/* The pairs of rows that agree on a field, each row with itself included. */
static uint64_t
count_pairs(Verification *self, int field)
{
	Splitter *splitter = &self->splitter;
	const Clusters *all = &self->clusters[0];
	size_t ndistinct = splitter_tally(splitter, all->rows, all->nrows, field);
	uint64_t pairs = 0;

	for (size_t i = 0; i < ndistinct; i++)
	{
		uint64_t tally = splitter->tally[splitter->distinct[i]];

		pairs += splitter->distinct[i] != splitter_unequal_code(splitter) ? tally * tally : 0;
		splitter->tally[splitter->distinct[i]] = 0;
	}
	return pairs;
}

/* A field that all left sides have costs only one split, so those come first. */
static void
order_fields(Verification *self, const size_t *chosen, size_t count)
{
	uint64_t *pairs = runtime_zeroed(self->runtime, self->columns->nfields + 1, sizeof(uint64_t));
	FieldSet in_any = {0};
	FieldSet in_all;

	set_copy(self->words, in_all, set_list_at(&self->candidates->lhs, chosen[0]));
	for (size_t i = 0; i < count; i++)
	{
		set_union(self->words, in_any, in_any, set_list_at(&self->candidates->lhs, chosen[i]));
		set_intersect(self->words, in_all, in_all, set_list_at(&self->candidates->lhs, chosen[i]));
	}
	foreach_field(field, self->words, in_any)
	{
		int at = self->nordered++;

		if (!set_has(in_all, field))
			pairs[field] = count_pairs(self, field) + 1;
		for (; at > 0 && pairs[self->order[at - 1]] > pairs[field]; at--)
			self->order[at] = self->order[at - 1];
		self->order[at] = field;
	}
	runtime_free(self->runtime, pairs);
}

/*
 * Refutes whatever the rows break of some candidates, and reorders "chosen".  Only the fields of
 * their left sides need codes below columns->ncodes.  "visit" may be NULL.
 */
void
candidates_check(Candidates *candidates, size_t *chosen, size_t count, const Columns *columns,
				 CandidateVisitor visit, void *arg)
{
	Runtime *runtime = candidates->runtime;
	Verification self = {candidates, runtime,		 candidates->lhs.words,
						 columns,	 .visit = visit, .arg = arg};

	if (count == 0)
		return;
	self.order = runtime_resize(runtime, NULL, columns->nfields + 1, sizeof(int));
	self.clusters = runtime_zeroed(runtime, columns->nfields + 1, sizeof(Clusters));
	splitter_init(&self.splitter, runtime, columns, candidates->distinct_nulls);
	clusters_of_all(&self.splitter, &self.clusters[0]);
	order_fields(&self, chosen, count);
	check_subtree(&self, chosen, count, 0, 0);

	for (int depth = 0; depth <= self.nordered; depth++)
		clusters_free(&self.splitter, &self.clusters[depth]);
	splitter_free(&self.splitter);
	runtime_free(runtime, self.clusters);
	runtime_free(runtime, self.order);
}
