/*
 * edge_plan.c
 *	  Chooses the groups of fields that get edges.
 *
 * Every left side must hold a group.  A small group serves many left sides but leads a row to
 * many paths; a large one does the opposite.  That is weighted set cover, solved greedily with
 * costs measured on the youngest rows.
 */
#include "edge_plan.h"

/* How many rows are measured, and at most how many of the paths each is compared with. */
#define MEASURED_ROWS 24
#define MEASURED_PATHS 32768

/* Costs, in visits to a path on a chain: of one lookup, and of one path in a full comparison. */
#define LOOKUP_COST 4.0
#define SCAN_COST 0.25

#define BATCH 256

typedef struct AgreeCountTable
{
	AgreeCounts *agree_counts;
	size_t capacity;
	uint32_t *slots; /* an index into agree_counts plus one, or 0 */
	int bits;
} AgreeCountTable;

ALWAYS_INLINE uint32_t *
find_slot(int words, const AgreeCountTable *table, const FieldWord *set)
{
	const FieldWord *sets = table->agree_counts->sets.sets;
	size_t at = set_hash(words, set) >> (64 - table->bits);

	while (table->slots[at] != 0 &&
		   !set_equals(words, sets + (size_t) (table->slots[at] - 1) * words, set))
		at = (at + 1) & (((size_t) 1 << table->bits) - 1);
	return &table->slots[at];
}

/* Returns the slot of a set that is new to the table. */
static uint32_t *
add_agree_set(Runtime *runtime, AgreeCountTable *table, const FieldWord *set)
{
	AgreeCounts *agree_counts = table->agree_counts;
	SetList *sets = &agree_counts->sets;
	uint32_t *slot;

	if (sets->count * 4 >= (size_t) 1 << table->bits)
	{
		runtime_free(runtime, table->slots);
		table->bits += 2;
		table->slots = runtime_zeroed(runtime, (size_t) 1 << table->bits, sizeof(uint32_t));
		for (size_t i = 0; i < sets->count; i++)
			*find_slot(sets->words, table, set_list_at(sets, i)) = (uint32_t) i + 1;
	}
	slot = find_slot(sets->words, table, set);
	agree_counts->per_row = runtime_reserve(runtime, agree_counts->per_row, &table->capacity,
											sets->count + 1, sizeof(float));
	agree_counts->per_row[sets->count] = 0;
	set_list_append(runtime, sets, set);
	*slot = (uint32_t) sets->count;
	return slot;
}

ALWAYS_INLINE void
count_agree_sets(int words, Runtime *runtime, AgreeCountTable *table, const FieldWord *sets,
				 size_t count, float weight)
{
	for (size_t i = 0; i < count; i++)
	{
		const uint32_t *slot = find_slot(words, table, sets + i * words);

		if (*slot == 0)
			slot = add_agree_set(runtime, table, sets + i * words);
		table->agree_counts->per_row[*slot - 1] += weight;
	}
}

/*
 * Compares one path with those before it.  Recent paths are the likeliest to share its values,
 * so all of them are read, and of older ones ever fewer, each standing for those skipped.
 */
static void
measure_path(AgreeCountTable *table, const ValidationGraph *graph, PathId path, SetList *sets)
{
	FieldSet comparable;
	PathId end = path;

	graph_comparable(graph, path, comparable);
	while (end > graph->oldest)
	{
		PathId paths[BATCH];
		PathId stride = 1 + (path - end) / (MEASURED_PATHS / 4);
		size_t count = graph_linked_before(graph, &end, paths, BATCH);

		graph->kernels->compare(&graph->store, graph_row(graph, path), comparable, paths, count,
								sets->sets);
		BY_WIDTH(count_agree_sets, sets->words, graph->runtime, table, sets->sets, count,
				 (float) stride / MEASURED_ROWS);
		spend(graph->runtime, count * (5 + graph_row_work(graph)));
		end -= LESSER(end - graph->oldest, (stride - 1) * BATCH);
	}
}

/* Measures rows spread over the youngest eighth of the paths. */
void
agree_counts_measure(AgreeCounts *agree_counts, const ValidationGraph *graph)
{
	Runtime *runtime = graph->runtime;
	AgreeCountTable table = {agree_counts, 0, runtime_zeroed(runtime, 16, sizeof(uint32_t)), 4};
	SetList sets = set_list_empty(graph->store.words);
	PathId step = (graph->first_new - graph->oldest) / (8 * MEASURED_ROWS);
	PathId end = graph->first_new;
	PathId path;

	agree_counts->sets.count = 0;
	set_list_reserve(runtime, &sets, BATCH);
	for (int i = 0; i < MEASURED_ROWS && graph_linked_before(graph, &end, &path, 1) == 1; i++)
	{
		measure_path(&table, graph, path, &sets);
		end -= LESSER(end - graph->oldest, step);
	}
	set_list_free(runtime, &sets);
	runtime_free(runtime, table.slots);
}

typedef struct Planner
{
	Runtime *runtime;
	const AgreeCounts *agree_counts;
	int words;
	int nfields;
	double lookup_cost;
	SetList unserved;

	/* What is left of unserved and of the agree_counts, as a group grows. */
	size_t *holding;
	size_t nholding;
	size_t *meeting;
	size_t nmeeting;

	/* By field: the same counts if it joined the group. */
	double *would_serve;
	double *would_meet;
} Planner;

/* Keeps the indexes of the sets that have a field, and returns their number. */
static size_t
keep_having(const SetList *list, size_t *indexes, size_t count, int field)
{
	size_t kept = 0;

	for (size_t i = 0; i < count; i++)
	{
		indexes[kept] = indexes[i];
		kept += set_has(set_list_at(list, indexes[i]), field);
	}
	return kept;
}

/* The field that would bring the cost for each left side served lowest, or -1 if none serves. */
static int
best_addition(Planner *planner, const FieldWord *group)
{
	int words = planner->words;
	double lowest = 0;
	int best = -1;

	for (int field = 0; field < planner->nfields; field++)
		planner->would_serve[field] = planner->would_meet[field] = 0;
	for (size_t i = 0; i < planner->nholding; i++)
	{
		foreach_field(field, words, set_list_at(&planner->unserved, planner->holding[i]))
			planner->would_serve[field]++;
		spend(planner->runtime, 10);
	}
	for (size_t i = 0; i < planner->nmeeting; i++)
	{
		foreach_field(field, words, set_list_at(&planner->agree_counts->sets, planner->meeting[i]))
			planner->would_meet[field] += planner->agree_counts->per_row[planner->meeting[i]];
		spend(planner->runtime, 10);
	}

	for (int field = 0; field < planner->nfields; field++)
	{
		double cost = planner->lookup_cost + planner->would_meet[field];

		if (set_has(group, field) || planner->would_serve[field] == 0)
			continue;
		if (best < 0 || cost / planner->would_serve[field] < lowest)
		{
			lowest = cost / planner->would_serve[field];
			best = field;
		}
	}
	return best;
}

/*
 * Grows a group a field at a time, and returns the stage at which it served left sides most
 * cheaply, with its cost.  An exact group for the first left side is the choice to beat.
 */
static double
choose_group(Planner *planner, EdgeGroup *best)
{
	double best_cost = planner->lookup_cost + 1;
	size_t best_served = 0;
	FieldSet group = {0};
	int field;

	*best = (EdgeGroup){.exact = true};
	set_copy(planner->words, best->fields, planner->unserved.sets);
	planner->nholding = planner->unserved.count;
	for (size_t i = 0; i < planner->nholding; i++)
	{
		planner->holding[i] = i;
		best_served += edge_group_serves(planner->words, best, set_list_at(&planner->unserved, i));
	}
	planner->nmeeting = planner->agree_counts->sets.count;
	for (size_t i = 0; i < planner->nmeeting; i++)
		planner->meeting[i] = i;

	while ((field = best_addition(planner, group)) >= 0)
	{
		double cost = planner->lookup_cost + planner->would_meet[field];

		set_add(group, field);
		planner->nholding =
			keep_having(&planner->unserved, planner->holding, planner->nholding, field);
		planner->nmeeting =
			keep_having(&planner->agree_counts->sets, planner->meeting, planner->nmeeting, field);
		if (cost * (double) best_served <= best_cost * (double) planner->nholding)
		{
			set_copy(planner->words, best->fields, group);
			best->exact = false;
			best_cost = cost;
			best_served = planner->nholding;
		}

		/* Growing further can only serve fewer, at no less than a lookup. */
		if (planner->lookup_cost * (double) best_served >= best_cost * (double) planner->nholding)
			break;
	}
	return best_cost;
}

/* Returns the number of groups, or -1 if "limit" is too few.  *cost is that of using them. */
static int
cover_greedily(Planner *planner, const SetList *lhs, EdgeGroup *groups, int limit, double *cost)
{
	SetList *unserved = &planner->unserved;
	const SetList *remaining = lhs;
	int ngroups = 0;

	*cost = 0;
	for (;;)
	{
		size_t count = remaining->count;

		unserved->count = 0;
		for (size_t i = 0; i < count; i++)
			if (ngroups == 0 ||
				!edge_group_serves(planner->words, &groups[ngroups - 1], set_list_at(remaining, i)))
				set_copy(planner->words, set_list_at(unserved, unserved->count++),
						 set_list_at(remaining, i));
		remaining = unserved;

		if (unserved->count == 0)
			return ngroups;
		if (ngroups >= limit)
			return -1;
		*cost += choose_group(planner, &groups[ngroups++]) - planner->lookup_cost + LOOKUP_COST;
	}
}

/*
 * Chooses at most "limit" groups that serve all of "unserved".  Returns their number, or -1 if
 * comparing a row with every path would be cheaper.
 */
int
edges_plan(const ValidationGraph *graph, const AgreeCounts *agree_counts, const SetList *unserved,
		   EdgeGroup *groups, int limit)
{
	Runtime *runtime = graph->runtime;
	int nfields = graph->store.nfields;
	double scan_cost = SCAN_COST * (double) graph->nlinked + MAX_EDGE_SETS * LOOKUP_COST;
	double cost = 0;
	int ngroups = -1;
	Planner planner = {
		.runtime = runtime,
		.agree_counts = agree_counts,
		.words = graph->store.words,
		.nfields = nfields,
		.lookup_cost = LOOKUP_COST,
		.unserved = set_list_empty(graph->store.words),
		.holding = runtime_resize(runtime, NULL, unserved->count, sizeof(size_t)),
		.meeting = runtime_resize(runtime, NULL, agree_counts->sets.count, sizeof(size_t)),
		.would_serve = runtime_resize(runtime, NULL, nfields, sizeof(double)),
		.would_meet = runtime_resize(runtime, NULL, nfields, sizeof(double)),
	};

	/* Pretending that lookups cost more makes for fewer and smaller groups. */
	set_list_reserve(runtime, &planner.unserved, unserved->count);
	while (ngroups < 0 && cost < scan_cost && planner.lookup_cost < scan_cost)
	{
		ngroups = cover_greedily(&planner, unserved, groups, limit, &cost);
		planner.lookup_cost *= 4;
	}

	set_list_free(runtime, &planner.unserved);
	runtime_free(runtime, planner.holding);
	runtime_free(runtime, planner.meeting);
	runtime_free(runtime, planner.would_serve);
	runtime_free(runtime, planner.would_meet);
	return cost < scan_cost ? ngroups : -1;
}
