/*
 * validation_graph.c
 *	  Stores, counts, finds and compacts the paths of the validation graph.
 */
#include "validation_graph.h"

#include <string.h>

#define MIN_SLOTS 16
#define ROWS_PER_FETCH 32

static void
resize_paths(ValidationGraph *graph, size_t capacity)
{
	Runtime *runtime = graph->runtime;

	/* A request that no host can meet stands in for running out of path ids. */
	if (capacity >= NO_PATH)
		runtime_resize(runtime, NULL, SIZE_MAX, 1);

	graph->store.codes = runtime_resize(runtime, graph->store.codes,
										capacity * graph->store.nfields + ROW_SLACK, sizeof(Code));
	graph->copies = runtime_resize(runtime, graph->copies, capacity, sizeof(int64_t));
	graph->flags = runtime_resize(runtime, graph->flags, capacity, sizeof(uint8_t));
	graph->capacity = capacity;
}

void
graph_init(ValidationGraph *graph, Runtime *runtime, const Kernels *kernels, int nfields,
		   bool distinct_nulls)
{
	*graph = (ValidationGraph){
		.runtime = runtime,
		.kernels = kernels,
		.store = {.nfields = nfields, .words = SET_WORDS(nfields)},
		.distinct_nulls = distinct_nulls,
		.levels = runtime_zeroed(runtime, nfields, sizeof(Level)),
		.slots = runtime_zeroed(runtime, MIN_SLOTS, sizeof(PathSlot)),
		.nslots = MIN_SLOTS,
	};
	for (int field = 0; field < nfields; field++)
		set_add(graph->all_fields, field);
	graph->multipliers = graph_multipliers(graph, graph->all_fields);
	resize_paths(graph, MIN_SLOTS);
}

/* Multipliers with which the hash kernel covers just "fields".  The caller frees them. */
uint32_t *
graph_multipliers(const ValidationGraph *graph, const FieldWord *fields)
{
	uint32_t *multipliers =
		runtime_zeroed(graph->runtime, graph->store.nfields + ROW_SLACK, sizeof(uint32_t));

	foreach_field(field, graph->store.words, fields)
	{
		uint64_t mixed = (uint64_t) (field + 1) * UINT64_C(0x9E3779B97F4A7C15);

		mixed = (mixed ^ (mixed >> 30)) * UINT64_C(0xBF58476D1CE4E5B9);
		mixed = (mixed ^ (mixed >> 27)) * UINT64_C(0x94D049BB133111EB);
		multipliers[field] = (uint32_t) (mixed >> 32) | 1;
	}
	return multipliers;
}

static void
grow_slots(ValidationGraph *graph, size_t nslots)
{
	PathSlot *old = graph->slots;
	size_t nold = graph->nslots;

	graph->nslots = nslots;
	graph->slots = runtime_zeroed(graph->runtime, graph->nslots, sizeof(PathSlot));
	for (size_t i = 0; i < nold; i++)
	{
		if (old[i].path_plus_one != 0)
			path_slot_place(graph->slots, graph->nslots, old[i]);
		spend(graph->runtime, 4);
	}
	runtime_free(graph->runtime, old);
}

/* Makes room for so many more paths at once, which spares moving them and their slots. */
void
graph_reserve(ValidationGraph *graph, size_t count)
{
	size_t npaths = graph->npaths + count;
	size_t nslots = graph->nslots;

	if (npaths > graph->capacity)
		resize_paths(graph, npaths);
	while (npaths >= nslots / 4 * 3)
		nslots *= 2;
	if (nslots > graph->nslots)
		grow_slots(graph, nslots);
}

/* Returns the row's path, which is appended with no copies if it is new or was unlinked. */
static inline PathId
find_path(ValidationGraph *graph, const Code *row, uint32_t hash)
{
	size_t bytes = graph->store.nfields * sizeof(Code);
	PathId fresh = graph->npaths;
	size_t at;

	if (fresh >= graph->nslots / 4 * 3)
		grow_slots(graph, graph->nslots * 2);
	for (at = hash & (graph->nslots - 1); graph->slots[at].path_plus_one != 0;
		 at = (at + 1) & (graph->nslots - 1))
	{
		PathId path = graph->slots[at].path_plus_one - 1;

		if (graph->slots[at].hash != hash || memcmp(graph_row(graph, path), row, bytes) != 0)
			continue;
		if (path >= graph->first_new || graph_is_linked(graph, path))
			return path;
		break;
	}

	if (fresh == graph->capacity)
		resize_paths(graph, graph->capacity + graph->capacity / 4 + MIN_SLOTS);

	/* Kernels ignore what follows a row, but Valgrind can tell so only if it is defined. */
	memset(graph_row(graph, fresh + 1), 0, ROW_SLACK * sizeof(Code));
	memcpy(graph_row(graph, fresh), row, bytes);
	graph->slots[at] = (PathSlot){.hash = hash, .path_plus_one = fresh + 1};
	graph->copies[fresh] = 0;
	graph->flags[fresh] = 0;
	graph->nempty++;
	return graph->npaths++;
}

ALWAYS_INLINE void
count_copies(ValidationGraph *graph, PathId path, int64_t copies)
{
	int64_t before = graph->copies[path];
	int64_t after = before + copies;

	graph->copies[path] = after;
	graph->nrows += copies;
	graph->nempty += (after == 0) - (before == 0);
	graph->nnegative += (after < 0) - (before < 0);
	graph->nrepeated += (after > 1) - (before > 1);

	if (graph_is_linked(graph, path) && !(graph->flags[path] & PATH_TOUCHED))
	{
		graph->touched = runtime_reserve(graph->runtime, graph->touched, &graph->touched_capacity,
										 graph->ntouched + 1, sizeof(PathId));
		graph->touched[graph->ntouched++] = path;
		graph->flags[path] |= PATH_TOUCHED;
	}
}

/* Adds copies to a path that has some, or takes them away. */
void
graph_change_path(ValidationGraph *graph, PathId path, int64_t copies)
{
	count_copies(graph, path, copies);
	spend(graph->runtime, 5);
}

static inline PathId
change_hashed(ValidationGraph *graph, const Code *row, uint32_t hash, int64_t copies)
{
	PathId path = find_path(graph, row, hash);

	count_copies(graph, path, copies);
	spend(graph->runtime, 20 + graph->store.nfields);
	return path;
}

/* Adds copies of a row, or with a negative number takes them away.  Returns its path. */
PathId
graph_change(ValidationGraph *graph, const Code *row, int64_t copies)
{
	return change_hashed(graph, row, hash_row(row, graph->multipliers, graph->store.nfields),
						 copies);
}

/* Fetches the slot of a row that will soon change. */
void
graph_expect(const ValidationGraph *graph, const Code *row)
{
	uint32_t hash = hash_row(row, graph->multipliers, graph->store.nfields);

	__builtin_prefetch(&graph->slots[hash & (graph->nslots - 1)]);
}

/* Hashes up to ROWS_PER_FETCH successive rows, and fetches their slots. */
static void
hash_and_fetch(const ValidationGraph *graph, const PathStore *store, size_t start, size_t length,
			   uint32_t *hashes)
{
	PathId numbers[ROWS_PER_FETCH];

	for (size_t i = 0; i < length; i++)
		numbers[i] = (PathId) (start + i);
	graph->kernels->hash(store, graph->multipliers, numbers, length, hashes);
	for (size_t i = 0; i < length; i++)
		__builtin_prefetch(&graph->slots[hashes[i] & (graph->nslots - 1)]);
}

/* Changes rows laid end to end and followed by ROW_SLACK codes, whose cache misses overlap. */
void
graph_change_many(ValidationGraph *graph, const Code *rows, const int64_t *copies, size_t count)
{
	PathStore store = {(Code *) rows, graph->store.nfields, graph->store.words};

	for (size_t start = 0; start < count; start += ROWS_PER_FETCH)
	{
		size_t length = LESSER(ROWS_PER_FETCH, count - start);
		uint32_t hashes[ROWS_PER_FETCH];

		hash_and_fetch(graph, &store, start, length, hashes);
		for (size_t i = 0; i < length; i++)
			change_hashed(graph, rows + (start + i) * store.nfields, hashes[i], copies[start + i]);
	}
}

static void
extend_level(ValidationGraph *graph, Level *level, Code code)
{
	size_t before = level->ncodes;

	level->nodes = runtime_grow(graph->runtime, level->nodes, &level->ncodes, (size_t) code + 1,
								sizeof(uint32_t));
	memset(level->nodes + before, 0, (level->ncodes - before) * sizeof(uint32_t));
}

/* Links the oldest of the waiting paths, unless it has lost its copies meanwhile. */
void
graph_link_next(ValidationGraph *graph)
{
	PathId path = graph->first_new++;
	const Code *row = graph_row(graph, path);

	ENGINE_ASSERT(path < graph->npaths && !graph_is_linked(graph, path));
	if (graph->copies[path] == 0)
		return;
	for (int field = 0; field < graph->store.nfields; field++)
	{
		Level *level = &graph->levels[field];

		if (row[field] >= level->ncodes)
			extend_level(graph, level, row[field]);
		level->pairs += 2 * (uint64_t) level->nodes[row[field]]++;
	}
	graph->flags[path] |= PATH_LINKED;
	graph->nlinked++;
	spend(graph->runtime, 2 + graph->store.nfields);
}

void
graph_link_all(ValidationGraph *graph)
{
	while (graph->first_new < graph->npaths)
		graph_link_next(graph);
}

/*
 * Unlinks the paths that have no copies left.  Returns whether a witness may be gone: a path
 * that is its own witness needs two copies.
 */
bool
graph_unlink_empty(ValidationGraph *graph)
{
	bool witness_gone = false;

	for (size_t i = 0; i < graph->ntouched; i++)
	{
		PathId path = graph->touched[i];
		const Code *row = graph_row(graph, path);

		spend(graph->runtime, 2 + graph->store.nfields);
		if (graph->copies[path] < 2 && (graph->flags[path] & PATH_WITNESS))
			witness_gone = true;
		if (graph->copies[path] != 0 || !graph_is_linked(graph, path))
			continue;
		for (int field = 0; field < graph->store.nfields; field++)
		{
			Level *level = &graph->levels[field];

			ENGINE_ASSERT(level->nodes[row[field]] > 0);
			level->pairs -= 2 * (uint64_t) --level->nodes[row[field]];
		}
		graph->flags[path] &= ~PATH_LINKED;
		graph->nlinked--;
	}
	while (graph->oldest < graph->first_new && !graph_is_linked(graph, graph->oldest))
		graph->oldest++;
	return witness_gone;
}

void
graph_forget_touched(ValidationGraph *graph)
{
	for (size_t i = 0; i < graph->ntouched; i++)
		graph->flags[graph->touched[i]] &= ~PATH_TOUCHED;
	graph->ntouched = 0;
}

/* Closes the gaps that paths without copies leave, and returns each old path's new id. */
static PathId *
compact_paths(ValidationGraph *graph)
{
	PathId *moved = runtime_resize(graph->runtime, NULL, graph->npaths, sizeof(PathId));
	PathId kept = 0;
	size_t ntouched = 0;

	for (PathId path = 0; path < graph->npaths; path++)
	{
		spend(graph->runtime, 4 + graph_row_work(graph));
		moved[path] = graph->copies[path] == 0 ? NO_PATH : kept++;
		if (moved[path] == NO_PATH)
			continue;
		memmove(graph_row(graph, moved[path]), graph_row(graph, path),
				graph->store.nfields * sizeof(Code));
		graph->copies[moved[path]] = graph->copies[path];
		graph->flags[moved[path]] = graph->flags[path];
	}
	for (size_t i = 0; i < graph->ntouched; i++)
		if (moved[graph->touched[i]] != NO_PATH)
			graph->touched[ntouched++] = moved[graph->touched[i]];

	graph->ntouched = ntouched;
	graph->npaths = kept;
	graph->nempty = graph->ndropped = 0;
	graph->oldest = 0;
	graph->first_new = (PathId) graph->nlinked;
	return moved;
}

static void
recode_column(ValidationGraph *graph, int field, const Code *new_codes)
{
	size_t stride = graph->store.nfields;
	Code *column = graph->store.codes + field;

	for (size_t start = 0, end; start < graph->npaths; start = end)
	{
		end = LESSER(start + WORK_PIECE, graph->npaths);
		for (size_t path = start; path < end; path++)
			column[path * stride] = new_codes[column[path * stride]];
		spend(graph->runtime, 2 * (end - start));
	}
}

/* Numbers a level's values afresh, without those that no path has. */
static void
compact_level(ValidationGraph *graph, int field, RecodeCallback recode, void *arg)
{
	Level *level = &graph->levels[field];
	size_t ncodes;
	Code *new_codes;
	Code next = NULL_CODE + 1;

	if (level->ncodes == 0)
		extend_level(graph, level, NULL_CODE);
	for (PathId path = graph->first_new; path < graph->npaths; path++)
		if (graph_row(graph, path)[field] >= level->ncodes)
			extend_level(graph, level, graph_row(graph, path)[field]);

	ncodes = level->ncodes;
	new_codes = runtime_zeroed(graph->runtime, ncodes, sizeof(Code));
	for (PathId path = graph->first_new; path < graph->npaths; path++)
		new_codes[graph_row(graph, path)[field]] = 1;
	new_codes[NULL_CODE] = NULL_CODE;
	for (size_t code = NULL_CODE + 1; code < ncodes; code++)
	{
		if (level->nodes[code] == 0 && new_codes[code] == 0)
			continue;
		level->nodes[next] = level->nodes[code];
		new_codes[code] = next++;
	}
	level->ncodes = next;
	level->nodes = runtime_resize(graph->runtime, level->nodes, next, sizeof(uint32_t));

	if (new_codes[next - 1] != next - 1)
		recode_column(graph, field, new_codes);
	recode(arg, field, new_codes, ncodes);
	runtime_free(graph->runtime, new_codes);
}

static void
refill_slots(ValidationGraph *graph)
{
	runtime_free(graph->runtime, graph->slots);
	graph->nslots = MIN_SLOTS;
	while (graph->npaths >= graph->nslots / 2)
		graph->nslots *= 2;
	graph->slots = runtime_zeroed(graph->runtime, graph->nslots, sizeof(PathSlot));
	for (size_t start = 0; start < graph->npaths; start += ROWS_PER_FETCH)
	{
		size_t length = LESSER(ROWS_PER_FETCH, graph->npaths - start);
		uint32_t hashes[ROWS_PER_FETCH];

		hash_and_fetch(graph, &graph->store, start, length, hashes);
		for (size_t i = 0; i < length; i++)
			path_slot_place(graph->slots, graph->nslots,
							(PathSlot){hashes[i], (PathId) (start + i + 1)});
		spend(graph->runtime, 20 * length);
	}
}

/*
 * Drops the paths that have no copies, and the nodes that only they had; the caller has unlinked
 * them.  Returns the new id of each old path, or NO_PATH, in an array that the caller frees.
 */
PathId *
graph_compact(ValidationGraph *graph, RecodeCallback recode, void *arg)
{
	PathId *moved = compact_paths(graph);

	for (int field = 0; field < graph->store.nfields; field++)
		compact_level(graph, field, recode, arg);
	refill_slots(graph);
	if (graph->capacity > (size_t) graph->npaths * 3 + MIN_SLOTS)
		resize_paths(graph, (size_t) graph->npaths * 2 + MIN_SLOTS);
	return moved;
}

static void
graph_free(ValidationGraph *graph)
{
	for (int field = 0; field < graph->store.nfields; field++)
		runtime_free(graph->runtime, graph->levels[field].nodes);
	runtime_free(graph->runtime, graph->levels);
	runtime_free(graph->runtime, graph->store.codes);
	runtime_free(graph->runtime, graph->copies);
	runtime_free(graph->runtime, graph->flags);
	runtime_free(graph->runtime, graph->touched);
	runtime_free(graph->runtime, graph->slots);
	runtime_free(graph->runtime, graph->multipliers);
}

/*
 * Rebuilds the graph, wholly linked, with the fields that engine_set_fields describes.  Returns
 * the new id of each old path, as graph_compact does.
 */
PathId *
graph_set_fields(ValidationGraph *graph, int nfields, const int *sources)
{
	ValidationGraph old = *graph;
	PathId *moved = runtime_resize(old.runtime, NULL, old.npaths, sizeof(PathId));
	Code row[MAX_FIELDS] = {0};

	graph_init(graph, old.runtime, old.kernels, nfields, old.distinct_nulls);
	for (PathId path = 0; path < old.npaths; path++)
	{
		for (int field = 0; field < nfields; field++)
			row[field] = sources[field] < 0 ? NULL_CODE : graph_row(&old, path)[sources[field]];
		moved[path] = old.copies[path] == 0 ? NO_PATH : graph_change(graph, row, old.copies[path]);
	}
	graph->ndropped = old.ndropped + old.nempty;
	graph_free(&old);
	graph_link_all(graph);
	return moved;
}

static inline bool
are_eight_linked(const uint8_t *flags)
{
	uint64_t linked = UINT64_C(0x0101010101010101) * PATH_LINKED;
	uint64_t word;

	memcpy(&word, flags, sizeof(word));
	return (word & linked) == linked;
}

/*
 * Lists up to "limit" linked paths before *end, youngest first, and moves *end past them so that
 * the next call goes on from there.  Returns how many there are.
 */
size_t
graph_linked_before(const ValidationGraph *graph, PathId *end, PathId *paths, size_t limit)
{
	const uint8_t *flags = graph->flags;
	PathId oldest = graph->oldest;
	PathId path = *end;
	size_t count = 0;

	while (path > oldest && count < limit)
	{
		/* Where rows leave in the order in which they came, there are few gaps. */
		if (path - oldest >= 8 && limit - count >= 8 && are_eight_linked(flags + path - 8))
		{
			for (PathId i = 0; i < 8; i++)
				paths[count + i] = path - 1 - i;
			path -= 8;
			count += 8;
			continue;
		}
		paths[count] = --path;
		count += flags[path] & PATH_LINKED;
	}
	spend(graph->runtime, (*end - path) / 2);
	*end = path;
	return count;
}

/* The fields on which a path can agree with anything, itself included. */
void
graph_comparable(const ValidationGraph *graph, PathId path, FieldWord *fields)
{
	const Code *row = graph_row(graph, path);

	set_copy(graph->store.words, fields, graph->all_fields);
	if (!graph->distinct_nulls)
		return;
	for (int field = 0; field < graph->store.nfields; field++)
		if (row[field] == NULL_CODE)
			set_remove(fields, field);
}

/* The agree set of two paths. */
void
graph_agree(const ValidationGraph *graph, PathId a, PathId b, FieldWord *set)
{
	FieldSet comparable;

	graph_comparable(graph, a, comparable);
	graph->kernels->compare(&graph->store, graph_row(graph, a), comparable, &b, 1, set);
}
