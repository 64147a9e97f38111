/*
 * removal_changes.c
 *	  Counts by how much some changes have moved the removals of many dependencies at once.
 *
 * A dependency's removals are a sum over the clusters of its left side, so only the clusters that
 * have an inserted or a deleted row can have moved it.  Those are found by splitting one field at a
 * time, and dropping every row that no longer agrees with a changed one.  Left
 * sides that have fields in common share those splits, whatever their right sides.
 *
 * A count from nothing is the same, with every row as an inserted one.
 *
 * Splitting keeps the order of the rows, so a cluster's changed rows are always its last.
 */
#include "removal_changes.h"

#include <math.h>
#include <string.h>

/* A pass that picks out one value costs about a quarter of splitting by all of them. */
#define MAX_PASSES 4

typedef struct ChangeCounter
{
	const ChangedRows *rows;
	Splitter splitter;
	double *selectivities; /* by field: -log of the chance that two paths agree, which is above 0 */
	FieldSet lhs;		   /* the fields that have been split by */
	Clusters *depths;	   /* by their number */

	/* Scratch space. */
	Clusters parts;
	double *gains;
} ChangeCounter;

/* Returns where the rows from "first" on begin, among a cluster's from start to end. */
static inline size_t
start_of_rows(const RowId *rows, size_t start, size_t end, RowId first)
{
	while (end > start && rows[end - 1] >= first)
		end--;
	return end;
}

/* Appends as one cluster those of some rows that have a code, if there are two or more. */
static inline void
append_rows_with(Runtime *runtime, const Code *codes, Code code, const RowId *rows, size_t count,
				 Clusters *result)
{
	RowId *kept = result->rows + result->nrows;
	size_t nkept = 0;

	for (size_t i = 0; i < count;)
	{
		size_t piece = LESSER(count - i, WORK_PIECE);

		for (size_t stop = i + piece; i < stop; i++)
		{
			kept[nkept] = rows[i];
			nkept += codes[rows[i]] == code;
		}
		spend(runtime, piece);
	}
	if (nkept > 1)
		result->ends[result->count++] = (uint32_t) (result->nrows += nkept);
}

/* Appends those parts of a cluster, split by a field, that have a changed row. */
static void
split_cluster_by_changes(ChangeCounter *counter, const RowId *rows, size_t size, int field,
						 Clusters *result)
{
	Splitter *splitter = &counter->splitter;
	size_t first = start_of_rows(rows, 0, size, counter->rows->first_inserted);
	size_t nvalues = splitter_tally(splitter, rows + first, size - first, field);
	Clusters whole = {(RowId *) rows, size, .ends = &(uint32_t){(uint32_t) size}, .count = 1};
	const Clusters *parts = &counter->parts;

	for (size_t i = 0; i < nvalues; i++)
		splitter->tally[splitter->distinct[i]] = 0;
	if (nvalues <= MAX_PASSES)
	{
		for (size_t i = 0; i < nvalues; i++)
			if (splitter->distinct[i] != splitter_unequal_code(splitter))
				append_rows_with(splitter->runtime, splitter->columns->codes[field],
								 splitter->distinct[i], rows, size, result);
		return;
	}

	clusters_split(splitter, &whole, ALL_ROWS, field, &counter->parts);
	for (size_t part = 0, start = 0; part < parts->count; start = parts->ends[part++])
	{
		size_t end = parts->ends[part];

		if (parts->rows[end - 1] < counter->rows->first_inserted)
			continue;
		memcpy(result->rows + result->nrows, parts->rows + start, (end - start) * sizeof(RowId));
		result->ends[result->count++] = (uint32_t) (result->nrows += end - start);
	}
}

static void
split_by_changes(ChangeCounter *counter, const Clusters *source, int field, Clusters *result)
{
	if (counter->rows->first_inserted == 0)
	{
		clusters_split(&counter->splitter, source, ALL_ROWS, field, result);
		return;
	}
	clusters_reset(&counter->splitter, result, source->nrows, source->nrows / 2);
	for (size_t cluster = 0, start = 0; cluster < source->count; start = source->ends[cluster++])
		split_cluster_by_changes(counter, source->rows + start, source->ends[cluster] - start,
								 field, result);
}

static inline size_t
count_rows_with(Runtime *runtime, const Code *codes, Code code, const RowId *rows, size_t count)
{
	size_t found = 0;

	for (size_t i = 0; i < count;)
	{
		size_t piece = LESSER(count - i, WORK_PIECE);

		for (size_t stop = i + piece; i < stop; i++)
			found += codes[rows[i]] == code;
		spend(runtime, piece);
	}
	return found;
}

/* The rows to remove from one cluster: all but those with the commonest value, or one for a key. */
static size_t
count_removals(Splitter *splitter, const RowId *rows, size_t count, int rhs)
{
	if (count < 2 || rhs == splitter->columns->nfields)
		return count - (count > 0);
	return count - splitter_take_most(splitter, splitter_tally(splitter, rows, count, rhs));
}

/* By how much the changes have moved the removals that one cluster needs. */
static int64_t
count_change(ChangeCounter *counter, const RowId *rows, size_t size, int rhs)
{
	Splitter *splitter = &counter->splitter;
	size_t npresent = start_of_rows(rows, 0, size, counter->rows->first_deleted);
	size_t nkept = start_of_rows(rows, 0, npresent, counter->rows->first_inserted);
	size_t ninserted = npresent - nkept;
	size_t ndeleted = size - npresent;
	Clusters *former = &counter->parts;

	/*
	 * Near the limit, most clusters have a value that leads with or without the changes, and it is
	 * mostly that of any one row.  Then just the changed rows that have another value count.
	 */
	if (rhs < splitter->columns->nfields && nkept > 0)
	{
		const Code *codes = splitter->columns->codes[rhs];
		Runtime *runtime = splitter->runtime;
		Code code = codes[rows[0]];
		size_t kept = count_rows_with(runtime, codes, code, rows, nkept);
		size_t inserted = count_rows_with(runtime, codes, code, rows + nkept, ninserted);
		size_t deleted = count_rows_with(runtime, codes, code, rows + npresent, ndeleted);

		if (code != splitter_unequal_code(splitter) && 2 * (kept + inserted) >= npresent &&
			2 * (kept + deleted) >= nkept + ndeleted)
			return (int64_t) (ninserted - inserted) - (int64_t) (ndeleted - deleted);
	}

	clusters_reset(splitter, former, size, 1);
	memcpy(former->rows, rows, nkept * sizeof(RowId));
	memcpy(former->rows + nkept, rows + npresent, ndeleted * sizeof(RowId));
	return (int64_t) count_removals(splitter, rows, npresent, rhs) -
		   (int64_t) count_removals(splitter, former->rows, nkept + ndeleted, rhs);
}

/*
 * Counts the removals of one cluster, and marks the rows that prove them: those to be removed, and
 * as many of those with the commonest value.  That value then still leads, if only by a tie.
 */
static int64_t
count_and_mark(ChangeCounter *counter, const RowId *rows, size_t size, const BoundedRule *rule)
{
	Splitter *splitter = &counter->splitter;
	const Code *codes =
		rule->rhs < splitter->columns->nfields ? splitter->columns->codes[rule->rhs] : NULL;
	size_t removals = size - 1;
	Code leader = splitter_unequal_code(splitter);
	size_t nleading = 0;

	if (codes != NULL)
	{
		size_t nvalues = splitter_tally(splitter, rows, size, rule->rhs);

		for (size_t i = 0, most = 0; i < nvalues; i++)
			if (splitter->distinct[i] != splitter_unequal_code(splitter) &&
				splitter->tally[splitter->distinct[i]] > most)
				most = splitter->tally[leader = splitter->distinct[i]];
		removals = size - splitter_take_most(splitter, nvalues);
	}
	for (size_t i = 0; i < size && removals > 0; i++)
	{
		PathId path = counter->rows->paths[rows[i]];

		if (codes == NULL || leader == splitter_unequal_code(splitter) ||
			codes[rows[i]] != leader || nleading++ < removals)
			rule->bound->witnesses[path / 64] |= UINT64_C(1) << path % 64;
		spend(splitter->runtime, 2);
	}
	return (int64_t) removals;
}

/* Moves the rules whose left side has the field to the front, and returns how many they are. */
static size_t
take_rules_with(BoundedRule *rules, size_t nrules, int field)
{
	size_t count = 0;

	for (size_t i = 0; i < nrules; i++)
		if (set_has(rules[i].lhs, field))
		{
			BoundedRule other = rules[count];

			rules[count++] = rules[i];
			rules[i] = other;
		}
	return count;
}

/*
 * Returns the field to split by next, or -1 if the rules have no other.  A good one is shared by
 * many of them, and leaves few rows.
 */
static int
choose_field(ChangeCounter *counter, const BoundedRule *rules, size_t nrules)
{
	int nfields = counter->rows->columns.nfields;
	double *gains = counter->gains;
	int best = -1;

	memset(gains, 0, nfields * sizeof(double));
	for (size_t i = 0; i < nrules; i++)
	{
		FieldSet unsplit;

		set_subtract(SET_WORDS(nfields), unsplit, rules[i].lhs, counter->lhs);
		foreach_field(field, SET_WORDS(nfields), unsplit)
			gains[field] += counter->selectivities[field];
		spend(counter->splitter.runtime, 10);
	}
	for (int field = 0; field < nfields; field++)
		if (gains[field] > (best < 0 ? 0 : gains[best]))
			best = field;
	spend(counter->splitter.runtime, nfields);
	return best;
}

/* Each rule's left side has all the fields that have been split by. */
static void
count_rules(ChangeCounter *counter, int depth, BoundedRule *rules, size_t nrules)
{
	const Clusters *clusters = &counter->depths[depth];
	int field;

	if (clusters->count == 0)
		return;
	while (nrules > 0 && (field = choose_field(counter, rules, nrules)) >= 0)
	{
		size_t count = take_rules_with(rules, nrules, field);

		split_by_changes(counter, clusters, field, &counter->depths[depth + 1]);

		/* One rule counted on all rows has no use for the clusters that already agree. */
		if (count == 1 && counter->rows->first_inserted == 0)
			clusters_keep_conflicts(&counter->splitter, &counter->depths[depth + 1], rules[0].rhs);
		set_add(counter->lhs, field);
		count_rules(counter, depth + 1, rules, count);
		set_remove(counter->lhs, field);
		rules += count;
		nrules -= count;
	}

	/* The rules that remain have no further field. */
	for (size_t i = 0; i < nrules; i++)
	{
		int64_t change = 0;

		for (size_t cluster = 0, start = 0; cluster < clusters->count;
			 start = clusters->ends[cluster++])
		{
			const RowId *rows = clusters->rows + start;
			size_t size = clusters->ends[cluster] - start;

			change += rules[i].bound->witnesses != NULL
						  ? count_and_mark(counter, rows, size, &rules[i])
						  : count_change(counter, rows, size, rules[i].rhs);
		}
		spend(counter->splitter.runtime, 10 * clusters->count);
		rules[i].bound->least += change;
		rules[i].bound->most += change;
	}
}

/*
 * Adds to each rule's bounds what the changes did to its removals.  The rules are reordered.  If
 * all the rows are inserted ones, a bound may have room for witnesses, which are then marked.
 */
void
add_removal_changes(const ValidationGraph *graph, const ChangedRows *rows, BoundedRule *rules,
					size_t nrules)
{
	Runtime *runtime = graph->runtime;
	int nfields = rows->columns.nfields;
	double all_pairs = (double) graph->nlinked * (double) graph->nlinked;
	ChangeCounter counter = {.rows = rows};

	if (nrules == 0 || rows->first_inserted == rows->columns.nrows)
		return;
	splitter_init(&counter.splitter, runtime, &rows->columns, graph->distinct_nulls);
	counter.depths = runtime_zeroed(runtime, nfields + 1, sizeof(Clusters));
	counter.gains = runtime_resize(runtime, NULL, nfields + 1, sizeof(double));
	counter.selectivities = runtime_resize(runtime, NULL, nfields + 1, sizeof(double));
	for (int field = 0; field < nfields; field++)
		counter.selectivities[field] =
			log(all_pairs + 2) - log((double) graph->levels[field].pairs + 1);

	clusters_of_all(&counter.splitter, &counter.depths[0]);
	count_rules(&counter, 0, rules, nrules);

	for (int depth = 0; depth <= nfields; depth++)
		clusters_free(&counter.splitter, &counter.depths[depth]);
	clusters_free(&counter.splitter, &counter.parts);
	splitter_free(&counter.splitter);
	runtime_free(runtime, counter.depths);
	runtime_free(runtime, counter.selectivities);
	runtime_free(runtime, counter.gains);
}
