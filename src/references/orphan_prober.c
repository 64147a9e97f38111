/*
 * orphan_prober.c
 *	  Lets a watched foreign key forget the values that indexes can find again.
 *
 * The counter holds all values until there are some thousands.  From then on:
 *
 * - With an index on the parent's key, it holds only those that the child has.  A new one is
 *   "doubtful", since its parents have not been counted.
 * - With one on the child's fields too, it holds only the orphans.  Any other value becomes
 *   doubtful when the child gains a row with it, or the parent loses one.
 *
 * A held value follows the changes of both tables as ever.  The doubtful ones wait for a round in
 * which both are at one snapshot.  They are then sought in the parent, and if they are missing
 * there, in the child.  After that the totals are those that counting every value would give.
 *
 * When too many are doubtful, as in the first reading, they are dropped, and a survey reads the
 * child and doubts its values some at a time.  A value that has many rows stays once it has been
 * read, since it would cost most to read again.
 */
#include "compat.h"

#include "nodes/makefuncs.h"
#include "utils/memutils.h"

#include "references/key_search.h"
#include "references/orphan_prober.h"
#include "rows/scan.h"
#include "support/identity.h"

/* So many values are held before an index is sought, or any is forgotten. */
#define CACHED_VALUES 1024

#define LARGE_ROWS 256

/* Doubtful values may take this part of the memory left, each with about so many more bytes. */
#define DOUBTFUL_SHARE 4
#define DOUBTFUL_BYTES 40
#define DOUBTS_PER_CHECK 256

/* In the first reading and in a survey, they may take only this much. */
#define SURVEY_BYTES ((Size) 2 << 20)

typedef enum Holding
{
	HOLDS_ALL,
	HOLDS_CHILD,
	HOLDS_ORPHANS
} Holding;

struct OrphanProber
{
	ForeignKeyChecker *checker;
	OrphanCounter *counter;
	IndexSearch searches[NUM_SIDES];
	bool can_seek[NUM_SIDES];
	Holding holding;
	Size review_at; /* the number of held values at which to see if fewer would do */

	Dictionary *doubtful;
	Size doubtful_bytes;
	bool needs_survey;
	bool survey_must_settle;
	bool has_probed; /* since it last needed a survey */

	/* While it probes. */
	const KeyTables *tables;
	MemoryContext query_context;
	KeyIndex *indexes[NUM_SIDES];
	Dictionary *sought; /* the values of one probe, or NULL */
	int64 *found; /* the parent's rows with each of those, and then whether it is to be read */
};

static Holding
least_holding(const OrphanProber *prober, KeyIndex **indexes)
{
	for (int side = 0; side < NUM_SIDES; side++)
		indexes[side] = prober->can_seek[side] ? key_index_find(&prober->searches[side]) : NULL;
	return indexes[SIDE_PARENT] == NULL	 ? HOLDS_ALL
		   : indexes[SIDE_CHILD] == NULL ? HOLDS_CHILD
										 : HOLDS_ORPHANS;
}

static void
put_off_review(OrphanProber *prober)
{
	prober->review_at = 2 * (Size) dictionary_size(prober->counter->values) + CACHED_VALUES;
}

static void
drop_doubts(OrphanProber *prober)
{
	Dictionary *empty = dictionary_create(prober->counter->budget, DICTIONARY_HASHED, NULL, NULL);

	if (prober->doubtful != NULL)
		dictionary_free(prober->doubtful);
	prober->doubtful = empty;
	prober->doubtful_bytes = 0;
	prober->survey_must_settle = false;
}

/* A batch of changes may have more, since a survey costs far more than the batch does. */
static bool
has_many_doubts(const OrphanProber *prober)
{
	return dictionary_size(prober->doubtful) % DOUBTS_PER_CHECK == 0 &&
		   (prober->doubtful_bytes > budget_left(prober->counter->budget) / DOUBTFUL_SHARE ||
			(prober->doubtful_bytes > SURVEY_BYTES && !prober->has_probed));
}

static void
doubt(OrphanProber *prober, Image bytes)
{
	Code known = dictionary_size(prober->doubtful);

	if (prober->needs_survey || dictionary_code_bytes(prober->doubtful, bytes) <= known)
		return;
	prober->doubtful_bytes += DOUBTFUL_BYTES + bytes.length;
	if (prober->holding != HOLDS_ORPHANS || !has_many_doubts(prober))
		return;
	if (prober->tables == NULL)
		drop_doubts(prober);
	prober->needs_survey = prober->tables == NULL;
	prober->survey_must_settle = prober->tables != NULL;
}

/* See OrphanCounter.counts_value. */
static bool
counts_value(void *arg, KeySide side, Image bytes, int64 copies)
{
	OrphanProber *prober = arg;
	const OrphanCounter *counter = prober->counter;
	KeyIndex *indexes[NUM_SIDES];

	if (prober->sought != NULL)
	{
		Code code = dictionary_find_bytes(prober->sought, bytes);

		return code != NULL_CODE && prober->found[code];
	}
	if (prober->holding == HOLDS_ALL && dictionary_size(counter->values) >= prober->review_at)
	{
		prober->holding = least_holding(prober, indexes);
		if (prober->holding == HOLDS_ALL)
			put_off_review(prober);
	}
	if (prober->holding == HOLDS_ALL)
		return true;

	/* A survey reads the rows of held values again. */
	if (dictionary_find_bytes(counter->values, bytes) != NULL_CODE)
		return prober->tables == NULL;
	if (prober->holding == HOLDS_CHILD ? side == SIDE_CHILD : (side == SIDE_CHILD) == (copies > 0))
		doubt(prober, bytes);
	return prober->holding == HOLDS_CHILD && side == SIDE_CHILD;
}

/*
 * Returns NULL if the parent's key is not one that an index could find.  The checker must have had
 * no rows yet, and the filter is its own or NULL.  A parent whose changes are not followed is read
 * again and again, and each time would take a survey.
 */
OrphanProber *
orphan_prober_create(ForeignKeyChecker *checker, Expr *filter, bool parent_is_followed)
{
	OrphanCounter *counter = checker->counter;
	const Scope *scope = checker->base.scope;
	OrphanProber *prober;

	if (!key_end_can_be_sought(counter->ends, SIDE_PARENT))
		return NULL;
	prober = budget_zeroed(counter->budget, sizeof(OrphanProber));
	*prober = (OrphanProber){checker, counter, .review_at = CACHED_VALUES};
	for (int side = 0; side < NUM_SIDES; side++)
		prober->searches[side] = key_end_search(&counter->ends[side]);
	prober->searches[SIDE_CHILD].conditions =
		list_concat_copy(make_ands_implicit(scope->filter), make_ands_implicit(filter));
	prober->can_seek[SIDE_PARENT] = true;
	prober->can_seek[SIDE_CHILD] = parent_is_followed && scope->window == NULL &&
								   scope->each == NULL &&
								   key_end_can_be_sought(counter->ends, SIDE_CHILD);
	drop_doubts(prober);
	counter->counts_value = counts_value;
	counter->counts_value_arg = prober;
	return prober;
}

/* For when all the parent's rows are about to come again, which counts them for the held values. */
void
orphan_prober_forget_parent(OrphanProber *prober, bool had_parent)
{
	if (prober->holding == HOLDS_ORPHANS && !had_parent)
		return;
	drop_doubts(prober);
	prober->needs_survey = prober->holding == HOLDS_ORPHANS;
}

/* If so, the counter's totals mean nothing until orphan_prober_probe. */
bool
orphan_prober_is_due(const OrphanProber *prober)
{
	return prober->needs_survey || dictionary_size(prober->doubtful) > 0;
}

static void
count_parent_value(void *arg, Image bytes)
{
	OrphanProber *prober = arg;

	if (bytes.bytes != NULL)
		prober->found[dictionary_find_bytes(prober->sought, bytes)]++;
}

static void
accept_parent_row(void *arg, Row *row, int64 copies)
{
	OrphanProber *prober = arg;

	key_end_read_row(&prober->counter->ends[SIDE_PARENT], row, count_parent_value, prober);
}

static void
read_parent(void *arg, Expr *condition)
{
	OrphanProber *prober = arg;
	Identity identity = identity_assume(prober->tables->parent_owner);

	scan_rows(prober->tables->parent,
			  &(ScanRequest){prober->checker->base.budget, .condition = condition},
			  (RowSink){accept_parent_row, prober});
	identity_restore(&identity);
}

/* These rows have been counted in the checker's totals as they came. */
static void
read_child_into(OrphanProber *prober, Expr *condition, RowSink sink)
{
	RuleChecker *checker = &prober->checker->base;
	OrphanCounter *counter = prober->counter;
	RuleChecker before = *checker;
	int64 checked = counter->checked;
	Size size = counter->ends[SIDE_CHILD].size * sizeof(int64);
	int64 *present = memcpy(palloc(size), counter->present, size);

	scan_rows(prober->tables->child, &(ScanRequest){checker->budget, .condition = condition}, sink);
	checker->rows_seen = before.rows_seen;
	checker->failed_rows = before.failed_rows;
	counter->checked = checked;
	memcpy(counter->present, present, size);
}

static void
read_child(void *arg, Expr *condition)
{
	OrphanProber *prober = arg;

	read_child_into(prober, condition, prober->tables->child_sink);
}

/* Counts the child's rows for those sought values that must be held, and are not yet. */
static void
hold_sought_values(OrphanProber *prober)
{
	OrphanCounter *counter = prober->counter;
	Code count = dictionary_size(prober->sought);
	int64 *parents = prober->found;
	KeyProbe probe = {0};

	prober->found = palloc0((count + 1) * sizeof(int64));
	for (Code code = 1; code <= count; code++)
	{
		Image bytes = dictionary_image(prober->sought, code);
		bool is_held = dictionary_find_bytes(counter->values, bytes) != NULL_CODE;
		bool is_wanted = !is_held && prober->holding == HOLDS_ORPHANS &&
						 (parents[code] == 0 || parents[code] >= LARGE_ROWS);

		if (is_held || is_wanted)
			orphan_counter_set_parents(counter, bytes, parents[code]);
		if (is_wanted)
		{
			if (probe.index == NULL)
				probe = key_probe_begin(prober->indexes[SIDE_CHILD]);
			key_end_add_to_probe(&counter->ends[SIDE_CHILD], bytes, &probe);
			prober->found[code] = true;
		}
		if (probe.index != NULL && (key_probe_is_full(&probe) || code == count))
		{
			key_probe_read(&probe, &(TableReader){read_child, prober});
			memset(prober->found, 0, (code + 1) * sizeof(int64));
			probe.index = NULL;
		}
	}
}

/* Settles as many of the doubtful values from one on as a query takes.  Returns the next. */
static Code
settle_some_doubts(OrphanProber *prober, Code next)
{
	OrphanCounter *counter = prober->counter;
	KeyProbe probe = key_probe_begin(prober->indexes[SIDE_PARENT]);

	prober->sought = dictionary_create(counter->budget, DICTIONARY_HASHED, NULL, NULL);
	while (next <= dictionary_size(prober->doubtful) && !key_probe_is_full(&probe) &&
		   dictionary_size(prober->sought) < WORK_PIECE)
	{
		Image bytes = dictionary_image(prober->doubtful, next++);

		dictionary_code_bytes(prober->sought, bytes);
		key_end_add_to_probe(&counter->ends[SIDE_PARENT], bytes, &probe);
	}
	prober->found = palloc0((dictionary_size(prober->sought) + 1) * sizeof(int64));
	key_probe_read(&probe, &(TableReader){read_parent, prober});
	hold_sought_values(prober);
	dictionary_free(prober->sought);
	prober->sought = NULL;
	return next;
}

static void
settle_doubts(OrphanProber *prober)
{
	MemoryContext context =
		AllocSetContextCreate(prober->query_context, "cod3 probe", ALLOCSET_DEFAULT_SIZES);

	for (Code next = 1; next <= dictionary_size(prober->doubtful);)
	{
		MemoryContext caller = MemoryContextSwitchTo(context);

		next = settle_some_doubts(prober, next);
		MemoryContextSwitchTo(caller);
		MemoryContextReset(context);
		budget_poll(prober->checker->base.budget);
	}
	MemoryContextDelete(context);
	drop_doubts(prober);
}

static void
survey_row(void *arg, Row *row, int64 copies)
{
	OrphanProber *prober = arg;

	sink_accept(prober->tables->child_sink, row, copies);
	if (prober->survey_must_settle)
		settle_doubts(prober);
}

static bool
must_stay(const ValueCopies *value, void *arg)
{
	const OrphanProber *prober = arg;

	return Max(value->copies[SIDE_CHILD], value->copies[SIDE_PARENT]) >= LARGE_ROWS ||
		   (prober->holding == HOLDS_CHILD ? value->copies[SIDE_CHILD] != 0 : value_is_lost(value));
}

/*
 * Settles the doubtful values, as the child's owner.  Returns false if an index has gone that it
 * has relied on.  After that, or an error, the checker is of no use.
 */
bool
orphan_prober_probe(OrphanProber *prober, const KeyTables *tables)
{
	Holding least = least_holding(prober, prober->indexes);

	if (least < prober->holding)
		return false;
	prober->tables = tables;
	prober->query_context = CurrentMemoryContext;
	if (prober->needs_survey)
	{
		prober->needs_survey = prober->has_probed = false;
		read_child_into(prober, NULL, (RowSink){survey_row, prober});
	}
	settle_doubts(prober);
	prober->tables = NULL;
	prober->has_probed = true;
	if (least > prober->holding || dictionary_size(prober->counter->values) >= prober->review_at)
	{
		prober->holding = least;
		orphan_counter_keep(prober->counter, must_stay, prober);
		put_off_review(prober);
	}
	return true;
}

/* If every value of a side must be held only for lack of an index, returns its FieldNames. */
List *
orphan_prober_held_fields(const OrphanProber *prober, KeySide side)
{
	KeyIndex *indexes[NUM_SIDES];
	Holding enough = side == SIDE_PARENT ? HOLDS_CHILD : HOLDS_ORPHANS;

	return prober->can_seek[side] && least_holding(prober, indexes) < enough
			   ? prober->searches[side].fields
			   : NIL;
}

/* Returns the statements that would make the indexes which it lacks. */
List *
orphan_prober_wanted_indexes(const OrphanProber *prober)
{
	return list_concat(
		key_index_wanted(&prober->searches[SIDE_PARENT]),
		prober->can_seek[SIDE_CHILD] ? key_index_wanted(&prober->searches[SIDE_CHILD]) : NIL);
}
