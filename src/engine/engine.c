/*
 * engine.c
 *	  Keeps an engine's rows and fields, and lets the caller read its answer.
 *
 * A change only alters the count of a path's copies, and the answer stays as it was until the next
 * settling (settling.c).  The engine takes no locks: each belongs to one process.
 */
#include "engine.h"

#include "changed_rows.h"
#include "engine_state.h"
#include "expiration.h"

/* The graph is compacted when its empty paths exceed half the others by this many. */
#define MIN_GARBAGE 64

/* Starts both covers, empty, on the graph. */
static void
init_covers(Engine *engine)
{
	const EngineOptions *options = &engine->options;
	PositiveCover *positive = &engine->positive;

	negative_cover_init(&engine->negative, &engine->graph);
	positive_cover_init(positive, &engine->runtime, options->nfields);
	positive->max_lhs = options->max_lhs;
	positive->max_count = options->max_results;
	set_copy(positive->words, positive->fields, engine->graph.all_fields);
	if (options->dependencies)
		set_copy(positive->words, positive->targets, engine->graph.all_fields);
	if (options->keys)
		set_add(positive->targets, options->nfields);
	inserter_init(&engine->inserter, &engine->negative, positive, engine->cases);
	if (is_approximate(engine))
		approximate_cover_init(&engine->approximate, &engine->graph, positive, options->max_error);
	engine->settled = false;
}

Engine *
engine_create(const EngineHost *host, const EngineOptions *options)
{
	Runtime runtime = {.host = *host};
	Engine *engine = runtime_zeroed(&runtime, 1, sizeof(Engine));

	engine->runtime = runtime;
	engine->options = *options;
	graph_init(&engine->graph, &engine->runtime, kernels_choose(options->portable),
			   options->nfields, options->distinct_nulls);
	init_covers(engine);
	engine->costs = (RouteCosts){.graph = &engine->graph, .positive = &engine->positive};
	return engine;
}

/*
 * Lets long searches for the whole answer be shared out.  The answer stays the same, but its
 * witnesses and the work that is counted then vary from run to run.
 */
void
engine_set_team(Engine *engine, const Team *team)
{
	engine->team = team;
}

/*
 * Inserts copies of a row, or with a negative number deletes them.  Only the net change at the
 * next settling matters, so a delete may come before its insert.
 */
void
engine_change(Engine *engine, const Code *row, int64_t copies)
{
	graph_change(&engine->graph, row, copies);
	if (is_approximate(engine))
		approximate_cover_note_change(&engine->approximate, copies);
}

/* The same for rows laid end to end and followed by ROW_SLACK codes, whose cache misses overlap. */
void
engine_change_many(Engine *engine, const Code *rows, const int64_t *copies, size_t count)
{
	graph_change_many(&engine->graph, rows, copies, count);
	for (size_t i = 0; is_approximate(engine) && i < count; i++)
		approximate_cover_note_change(&engine->approximate, copies[i]);
}

/*
 * Inserts a row that only engine_expire will delete.  Its stamp must be no less than the last one.
 * This is not for an engine with max_error.
 */
void
engine_append(Engine *engine, const Code *row, int64_t stamp)
{
	ENGINE_ASSERT(!is_approximate(engine));
	arrivals_append(&engine->runtime, &engine->arrivals,
					(Arrival){stamp, graph_change(&engine->graph, row, 1)});
}

/*
 * Fetches what the insertion of a row will read, for a caller that settles after each row and knows
 * the next.  ROW_SLACK codes must follow it.
 */
void
engine_expect(const Engine *engine, const Code *row)
{
	graph_expect(&engine->graph, row);
	edges_expect(&engine->inserter.edges, row);
}

/* The least stamp of the last "count" rows that were appended and are still there. */
int64_t
engine_recent_stamp(const Engine *engine, uint64_t count)
{
	return arrivals_recent_stamp(&engine->arrivals, count);
}

/*
 * Deletes the oldest appended row if its stamp is below "floor".  Returns its codes, which last
 * until the next call of any kind, or else NULL.
 */
const Code *
engine_expire(Engine *engine, int64_t floor)
{
	PathId path = arrivals_take_before(&engine->arrivals, floor);

	if (path == NO_PATH)
		return NULL;
	graph_change_path(&engine->graph, path, -1);
	return graph_row(&engine->graph, path);
}

/* Takes the memory for so many more distinct rows at once, which is quicker than bit by bit. */
void
engine_reserve(Engine *engine, size_t count)
{
	graph_reserve(&engine->graph, count);
}

/*
 * Gives back the memory of deleted rows, if enough of them have gathered.  That renumbers the
 * values, so the caller must hold no codes.  It may be called in the middle of a batch.
 */
void
engine_tidy(Engine *engine, RecodeCallback recode, void *arg)
{
	ValidationGraph *graph = &engine->graph;
	PathId *moved;

	if (graph->nempty + graph->ndropped < (graph->npaths - graph->nempty) / 2 + MIN_GARBAGE)
		return;

	unlink_empty_paths(engine);
	moved = graph_compact(graph, recode, arg);
	negative_cover_renumber(&engine->negative, moved);
	arrivals_renumber(&engine->runtime, &engine->arrivals, moved);
	if (is_approximate(engine))
		approximate_cover_renumber(&engine->approximate, moved);
	inserter_renumber(&engine->inserter, moved);
	runtime_free(&engine->runtime, moved);
}

/*
 * Adds, drops and reorders fields.  sources[i] is the present field that becomes field i, or -1
 * for one in which every row is NULL.  It may be called in the middle of a batch.  The next
 * settling searches anew, from the same witnesses, and versions start again.
 */
void
engine_set_fields(Engine *engine, int nfields, const int *sources)
{
	NegativeCover old;
	PathId *moved;

	unlink_empty_paths(engine);
	negative_cover_drop_lost(&engine->negative);
	old = engine->negative;
	inserter_free(&engine->inserter);
	if (is_approximate(engine))
		approximate_cover_free(&engine->approximate);
	positive_cover_free(&engine->positive);

	engine->options.nfields = nfields;
	moved = graph_set_fields(&engine->graph, nfields, sources);
	init_covers(engine);

	arrivals_renumber(&engine->runtime, &engine->arrivals, moved);
	negative_cover_renumber(&old, moved);
	for (size_t i = 0; i < old.sets.count; i++)
	{
		FieldSet agree;

		graph_agree(&engine->graph, old.witnesses[i].a, old.witnesses[i].b, agree);
		negative_cover_add(&engine->negative, agree, old.witnesses[i]);
	}
	negative_cover_free(&old);
	runtime_free(&engine->runtime, moved);
}

/*
 * Tells the engine of the agree set of two rows that it does not have.  Like a lost set, it is in
 * force without a witness.  From now on the engine can only search, and must not settle.
 */
void
engine_refute(Engine *engine, const FieldWord *agree)
{
	negative_cover_add(&engine->negative, agree, (Witness){NO_PATH, NO_PATH});
}

/* Keeps those of "rhs" for which no agree set that the engine knows refutes the left side. */
void
engine_keep_unrefuted(Engine *engine, const FieldWord *lhs, FieldWord *rhs)
{
	set_list_closure(&engine->runtime, &engine->negative.sets, lhs, rhs);
}

const EngineOptions *
engine_options(const Engine *engine)
{
	return &engine->options;
}

/* The minimal left sides of a field, smallest first.  The list lasts until the next settling. */
const SetList *
engine_left_sides(Engine *engine, int rhs)
{
	return positive_cover_sorted(&engine->positive, rhs);
}

/* A number that stays the same only while the field's left sides do. */
uint64_t
engine_version(const Engine *engine, int rhs)
{
	return engine->positive.rhs[rhs].version;
}

static int64_t
known_witness(const Engine *engine, const FieldWord *lhs, int rhs)
{
	const SetList *sets = &engine->negative.sets;
	size_t end = sets->count;

	while (end > 0 && (set_has(set_list_at(sets, end - 1), rhs) ||
					   !set_is_subset(sets->words, lhs, set_list_at(sets, end - 1))))
		end--;
	return end > 0 ? (int64_t) end - 1 : NO_WITNESS;
}

/*
 * Finds two rows that break a dependency within max_lhs, or NO_WITNESS if it holds, which with
 * max_error it may do in spite of such rows.  The number that stands for them lasts until the next
 * change.
 */
int64_t
engine_find_witness(Engine *engine, const FieldWord *lhs, int rhs)
{
	FieldSet unrefuted = {0};

	if (!is_approximate(engine))
		return known_witness(engine, lhs, rhs);
	if (positive_cover_determines(&engine->positive, lhs, rhs))
		return NO_WITNESS;
	set_add(unrefuted, rhs);
	if (known_witness(engine, lhs, rhs) == NO_WITNESS)
		find_witnesses(&engine->negative, lhs, unrefuted);

	/* What no two paths break is broken by the copies of one. */
	if (known_witness(engine, lhs, rhs) == NO_WITNESS)
		negative_cover_add_repeats(&engine->negative, engine->positive.targets);
	return known_witness(engine, lhs, rhs);
}

const Code *
engine_witness_row(const Engine *engine, int64_t witness, bool younger)
{
	Witness pair = engine->negative.witnesses[witness];

	return graph_row(&engine->graph, (pair.a > pair.b) == younger ? pair.a : pair.b);
}

/* May be called from the host's poll callback. */
EngineStats
engine_stats(const Engine *engine)
{
	const PositiveCover *positive = &engine->positive;
	EngineStats stats = {
		.rows = engine->graph.nrows,
		.distinct_rows = engine->graph.npaths - engine->graph.nempty,
		.keys = positive->rhs[positive->nrhs - 1].lhs.count,
		.searches = engine->searches,
		.progress = LESSER(engine->progress, 1),
	};

	stats.dependencies = positive->count - LESSER(stats.keys, positive->count);
	for (int i = 0; i < NUM_CASES; i++)
		stats.cases[i] = engine->cases[i];
	return stats;
}
