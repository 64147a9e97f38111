/*
 * replay.c
 *	  Feeds stored rows through the incremental engine, in order, a step at a time.
 *
 * Rows come from a scan, a few at a time, so the first steps are ready before the last rows are
 * read.  A step is complete when a row arrives that has another key and is one too many for it.
 *
 * Unlike a monitor's rows, these leave in the order in which they came, so no Window holds them.
 * Each has a stamp, and the engine drops those below a floor.  In a window with a size the stamp is
 * the row's time.  Otherwise it counts the keys so far, so that rows with one key leave together.
 */
#include "compat.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/json.h"
#include "utils/jsonb.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "fields/json_text.h"
#include "window/ordered_scan.h"
#include "window/range.h"
#include "window/replay.h"

/* Each fetch has a price, so they grow from the first of these sizes to the second. */
#define MIN_FETCH 64
#define MAX_FETCH 512

#define ROWS_PER_EXPIRY 1024

struct Replay
{
	Budget *budget;
	const Scope *scope;
	const WindowSpec *spec;
	ReplayOptions options;
	RowScan *scan;
	long fetch_size;
	bool exhausted;
	Discovery *discovery;
	bool sliding;

	/* The last row's key, as compared and as written.  Both lie in key_context. */
	KeyOrder order;
	MemoryContext key_context;
	Datum key;
	Datum label;
	Form_pg_attribute label_type;
	FmgrInfo label_output;
	int64 nkeys;
	int64 latest; /* with a size: the last time that is finite, or else LOWEST_TIME */
	int64 floor;  /* and the time before which rows have left */

	/* The step being gathered. */
	int64 nsteps;
	int64 pending_rows;

	/* A copy of the answer after the last step. */
	Answer *previous;
	AnswerMark mark;

	/* Steps that are complete and not yet returned. */
	MemoryContext steps_context;
	List *steps;
	int returned;
};

typedef struct StepChanges
{
	const Budget *budget;
	ReplayStep *step;
	StringInfoData gained; /* with details, the two halves of their JSON text */
	StringInfoData lost;
} StepChanges;

static void
note_change(void *arg, const Answer *answer, const FieldWord *lhs, int rhs, bool gained)
{
	StepChanges *changes = arg;
	StringInfo json = gained ? &changes->gained : &changes->lost;
	const char *separator = "";

	changes->step->gained += gained;
	changes->step->lost += !gained;
	if (json->data == NULL)
		return;
	json_text_check_size(changes->budget, (Size) changes->gained.len + changes->lost.len);
	appendStringInfo(json, "%s{\"lhs\": [", json->data[json->len - 1] != '[' ? ", " : "");
	foreach_field(field, SET_WORDS(answer->nfields), lhs)
	{
		appendStringInfoString(json, separator);
		escape_json(json, answer->fields[field]);
		separator = ", ";
	}
	appendStringInfoString(json, "], \"rhs\": ");
	escape_json(json, answer->fields[rhs]);
	appendStringInfoChar(json, '}');
}

/* Frees the text of the changes. */
static Jsonb *
finish_details(StepChanges *changes, MemoryContext context)
{
	StringInfo json = &changes->gained;
	MemoryContext caller = MemoryContextSwitchTo(context);
	Jsonb *details;

	appendBinaryStringInfo(json, changes->lost.data, changes->lost.len);
	appendStringInfoString(json, "]}");
	pfree(changes->lost.data);
	details = json_text_to_jsonb(json->data, json->len);
	pfree(json->data);
	MemoryContextSwitchTo(caller);
	return details;
}

static void
describe_changes(Replay *replay, ReplayStep *step)
{
	StepChanges changes = {replay->budget, step};

	if (replay->options.details)
	{
		initStringInfo(&changes.gained);
		initStringInfo(&changes.lost);
		appendStringInfoString(&changes.gained, "{\"gained\": [");
		appendStringInfoString(&changes.lost, "], \"lost\": [");
	}
	if (discovery_has_changed(replay->discovery, &replay->mark))
	{
		Answer *answer = discovery_changes(replay->discovery, &replay->mark);

		answer_compare(replay->budget, replay->previous, answer, note_change, &changes);
		replay->previous = answer_update_copy(replay->budget, replay->previous, answer);
		discovery_mark(replay->discovery, &replay->mark);
	}
	if (replay->options.details)
		step->details = finish_details(&changes, replay->steps_context);
}

static text *
label_text(Replay *replay)
{
	JsonbValue scalar;

	if (replay->label_type->atttypid == JSONBOID &&
		JsonbExtractScalar(&DatumGetJsonbP(replay->label)->root, &scalar) &&
		scalar.type == jbvString)
		return cstring_to_text_with_len(scalar.val.string.val, scalar.val.string.len);
	return cstring_to_text(OutputFunctionCall(&replay->label_output, replay->label));
}

static void
expire_rows(Replay *replay)
{
	const WindowSpec *spec = replay->spec;
	Discovery *discovery = replay->discovery;

	if (spec->options.has_size)
	{
		replay->floor = window_time_floor(spec, replay->latest);
		discovery_expire(discovery, replay->floor);
	}
	else if (replay->sliding)
		discovery_expire(discovery, engine_recent_stamp(discovery->engine, spec->options.rows));
}

static void
finish_step(Replay *replay)
{
	ReplayStep *step = MemoryContextAlloc(replay->steps_context, sizeof(ReplayStep));
	MemoryContext caller;
	EngineStats stats;

	*step = (ReplayStep){.number = ++replay->nsteps};
	expire_rows(replay);
	discovery_close_batch(replay->discovery);
	if (!discovery_settle(replay->discovery))
		elog(ERROR, "a row left the window that had not entered it");
	describe_changes(replay, step);

	stats = engine_stats(replay->discovery->engine);
	caller = MemoryContextSwitchTo(replay->steps_context);
	step->up_to = label_text(replay);
	step->rows = stats.rows;
	step->fds = (int64) stats.dependencies;
	replay->steps = lappend(replay->steps, step);
	MemoryContextSwitchTo(caller);
	replay->pending_rows = 0;
}

static Datum
copy_value(Datum value, bool by_value, int length)
{
	if (by_value)
		return value;
	return length == -1 ? PointerGetDatum(PG_DETOAST_DATUM_COPY(value))
						: datumCopy(value, false, length);
}

static void
keep_key(Replay *replay, Datum key, Datum label)
{
	MemoryContext caller = MemoryContextSwitchTo(replay->key_context);

	reset_scratch(replay->key_context);
	replay->key = copy_value(key, replay->order.typbyval, replay->order.typlen);
	replay->label = copy_value(label, replay->label_type->attbyval, replay->label_type->attlen);
	MemoryContextSwitchTo(caller);
	if (replay->spec->options.has_size && !TIMESTAMP_NOT_FINITE(DatumGetInt64(key)))
		replay->latest = DatumGetInt64(key);
}

static void
accept_row_again(void *arg, Row *row, int64 copies)
{
	Replay *replay = arg;
	Datum key = window_key(replay->spec, row->values[replay->spec->position]);

	discovery_append(replay->discovery, row, DatumGetInt64(key));
}

/*
 * A month before the 29th, 30th and 31st of March is the same day, so at each midnight between them
 * the window's start moves back.  Rows cannot return to the front of the queue, so the window is
 * then read again.  The rows of the latest time are yet to come.
 */
static void
follow_floor_back(Replay *replay)
{
	const WindowSpec *spec = replay->spec;
	int64 floor = window_time_floor(spec, replay->latest);
	ScanRequest request = {replay->budget, .order = &(ScanOrder){spec->position}};

	if (floor >= replay->floor)
		return;
	replay->floor = floor;
	discovery_expire(replay->discovery, replay->latest);
	request.condition = range_condition(spec, time_bound(floor), time_bound(replay->latest));
	scan_rows(replay->scope, &request, (RowSink){accept_row_again, replay});
}

/* Finishes the step that the next row completes, if any, and returns that row's stamp. */
static int64
begin_row(Replay *replay, Datum value, Datum label)
{
	Datum key = window_key(replay->spec, value);
	int order = replay->nkeys > 0 ? key_order_compare(&replay->order, replay->key, key) : -1;

	if (order > 0)
		elog(ERROR, "rows to be replayed came out of order");
	if (order < 0 && replay->pending_rows >= replay->options.step_rows)
		finish_step(replay);

	/* A long step need not hold more than the window. */
	if (++replay->pending_rows % ROWS_PER_EXPIRY == 0)
		expire_rows(replay);
	replay->nkeys += order < 0;
	keep_key(replay, key, label);
	if (order < 0 && replay->spec->options.has_size && replay->spec->options.size.month != 0)
		follow_floor_back(replay);
	return replay->spec->options.has_size ? DatumGetInt64(key) : replay->nkeys;
}

static void
accept_row(void *arg, Row *row, int64 copies)
{
	Replay *replay = arg;
	const WindowSpec *spec = replay->spec;
	int64 stamp = begin_row(replay, row->values[spec->position], row->values[spec->value_position]);

	if (replay->sliding)
		discovery_append(replay->discovery, row, stamp);
	else
		sink_accept(discovery_sink(replay->discovery), row, copies);
	discovery_tidy(replay->discovery);
}

/* Returns rows of codes, laid end to end and followed by ROW_SLACK more. */
static Code *
encode_by_row(Encoder *encoder, const ColumnBatch *batch)
{
	Code **columns = encoder_encode_batch(encoder, batch);
	Size width = encoder_width(encoder);
	Size nrows = batch->nrows;
	Code *rows = palloc0((nrows * width + ROW_SLACK) * sizeof(Code));

	for (Size field = 0; field < width; field++)
		for (Size row = 0; row < nrows; row++)
			rows[row * width + field] = columns[field][row];
	return rows;
}

/* The scope has no documents, so its fields stay as they are. */
static void
accept_batch(void *arg, const ColumnBatch *batch)
{
	Replay *replay = arg;
	Discovery *discovery = replay->discovery;
	const Datum *keys = batch->columns[replay->spec->position].values;
	const Datum *labels = batch->columns[replay->spec->value_position].values;
	const Code *rows = encode_by_row(discovery->encoder, batch);
	int width = encoder_width(discovery->encoder);

	for (int i = 0; i < batch->nrows; i++)
	{
		const Code *row = rows + (Size) i * width;
		int64 stamp;

		engine_expect(discovery->engine, row);
		stamp = begin_row(replay, keys[i], labels[i]);
		if (replay->sliding)
			engine_append(discovery->engine, row, stamp);
		else
			engine_change(discovery->engine, row, 1);
	}
	discovery_tidy(discovery);
}

/* The scope has a window, if only for its key.  The rows are those of the active snapshot. */
Replay *
replay_begin(Budget *budget, const Scope *scope, const ReplayOptions *options)
{
	MemoryContext caller = MemoryContextSwitchTo(budget->context);
	const WindowSpec *spec = scope->window;
	Replay *replay = palloc0(sizeof(Replay));
	Bound floor = spec->options.has_size ? time_bound(LOWEST_TIME) : (Bound){BELOW_ALL};
	Oid output;
	bool is_varlena;

	if (options->details)
		budget->ways_out = psprintf("%s, no details", budget->ways_out);
	replay->budget = budget;
	replay->scope = scope;
	replay->spec = spec;
	replay->options = *options;
	replay->fetch_size = options->details ? 1 : MIN_FETCH;
	replay->sliding = spec->options.has_size || spec->options.rows > 0;
	replay->latest = replay->floor = LOWEST_TIME;
	key_order_init(&replay->order, spec, budget->context);
	replay->label_type = TupleDescAttr(scope_row_descriptor(scope), spec->value_position);
	getTypeOutputInfo(replay->label_type->atttypid, &output, &is_varlena);
	fmgr_info(output, &replay->label_output);
	replay->key_context = AllocSetContextCreate(budget->context, "cod3 key", ALLOCSET_SMALL_SIZES);
	replay->steps_context =
		AllocSetContextCreate(budget->context, "cod3 steps", ALLOCSET_DEFAULT_SIZES);

	replay->discovery = discovery_create(budget, scope, &options->discovery);
	replay->previous = answer_create(NIL);

	/* The fields must have their final order before a batch is coded. */
	discovery_close_batch(replay->discovery);
	replay->scan =
		ordered_scan_open(scope, budget, range_condition(spec, floor, (Bound){ABOVE_ALL}),
						  (RowSink){accept_row, replay},
						  options->details || scope_has_documents(scope) ? NULL : accept_batch);
	MemoryContextSwitchTo(caller);
	return replay;
}

/* Returns the next step, which lasts until the next call, or NULL after the last. */
const ReplayStep *
replay_next(Replay *replay)
{
	while (replay->returned == list_length(replay->steps))
	{
		if (replay->exhausted)
			return NULL;
		MemoryContextReset(replay->steps_context);
		replay->steps = NIL;
		replay->returned = 0;
		replay->exhausted = !scan_more(replay->scan, replay->fetch_size);
		if (!replay->options.details)
			replay->fetch_size = Min(replay->fetch_size * 2, MAX_FETCH);
		if (replay->exhausted && replay->pending_rows > 0)
			finish_step(replay);
	}
	return list_nth(replay->steps, replay->returned++);
}

/* The replay's memory is the budget's. */
void
replay_end(Replay *replay)
{
	scan_close(replay->scan);
}
