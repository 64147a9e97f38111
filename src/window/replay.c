/*
 * replay.c
 *	  Feeds stored rows through the incremental engine, in order, a step at a time.
 *
 * Rows come from a scan, a few at a time, so the first steps are ready before the last rows are
 * read.  A step is complete when a row arrives that has another key and is one too many for it.
 */
#include "compat.h"

#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "utils/datum.h"
#include "utils/json.h"
#include "utils/jsonb.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "fields/json_text.h"
#include "rows/scan.h"
#include "window/replay.h"
#include "window/window.h"

#define ROWS_PER_FETCH 64
#define ROWS_PER_EXPIRY 1024

/* A value that outlasts its row. */
typedef struct KeptValue
{
	int position;
	Datum value;
} KeptValue;

struct Replay
{
	Budget *budget;
	const WindowSpec *spec;
	ReplayOptions options;
	TupleDesc descriptor;
	RowScan *scan;
	bool exhausted;
	Window *window;
	bool sliding; /* if not, the window only compares keys */
	RowSink sink;
	Discovery *discovery;

	/* The step being gathered, and its last row's key, as compared and as written. */
	int64 nsteps;
	int64 pending_rows;
	MemoryContext key_context;
	KeptValue key;
	KeptValue label;
	FmgrInfo label_output;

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

static char *
label_text(Replay *replay)
{
	JsonbValue scalar;

	if (exprType((Node *) replay->spec->value) == JSONBOID &&
		JsonbExtractScalar(&DatumGetJsonbP(replay->label.value)->root, &scalar) &&
		scalar.type == jbvString)
		return pnstrdup(scalar.val.string.val, scalar.val.string.len);
	return OutputFunctionCall(&replay->label_output, replay->label.value);
}

static void
finish_step(Replay *replay)
{
	ReplayStep *step = MemoryContextAllocZero(replay->steps_context, sizeof(ReplayStep));
	MemoryContext caller;
	EngineStats stats;

	if (replay->sliding)
		window_expire(replay->window);
	discovery_close_batch(replay->discovery);
	if (!discovery_settle(replay->discovery))
		elog(ERROR, "a row left the window that had not entered it");
	describe_changes(replay, step);

	stats = engine_stats(replay->discovery->engine);
	caller = MemoryContextSwitchTo(replay->steps_context);
	step->number = ++replay->nsteps;
	step->up_to = label_text(replay);
	step->rows = stats.rows;
	step->fds = (int64) stats.dependencies;
	replay->steps = lappend(replay->steps, step);
	MemoryContextSwitchTo(caller);
	replay->pending_rows = 0;
}

static void
keep_value(const Replay *replay, KeptValue *kept, const Datum *values)
{
	Form_pg_attribute type = TupleDescAttr(replay->descriptor, kept->position);
	MemoryContext caller = MemoryContextSwitchTo(replay->key_context);

	kept->value = type->attlen == -1
					  ? PointerGetDatum(PG_DETOAST_DATUM_COPY(values[kept->position]))
					  : datumCopy(values[kept->position], type->attbyval, type->attlen);
	MemoryContextSwitchTo(caller);
}

static void
accept_row(void *arg, Row *row, int64 copies)
{
	Replay *replay = arg;

	if (replay->pending_rows >= replay->options.step_rows &&
		window_compare_keys(replay->window, replay->key.value, row->values[replay->key.position]) !=
			0)
		finish_step(replay);
	MemoryContextReset(replay->key_context);
	keep_value(replay, &replay->key, row->values);
	keep_value(replay, &replay->label, row->values);
	sink_accept(replay->sink, row, copies);

	/* A long step need not hold more than the window. */
	if (++replay->pending_rows % ROWS_PER_EXPIRY == 0 && replay->sliding)
		window_expire(replay->window);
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
	replay->spec = spec;
	replay->options = *options;
	replay->key.position = spec->position;
	replay->label.position = spec->value_position;
	replay->descriptor = scope_row_descriptor(scope);
	getTypeOutputInfo(exprType((Node *) spec->value), &output, &is_varlena);
	fmgr_info(output, &replay->label_output);
	replay->key_context = AllocSetContextCreate(budget->context, "cod3 key", ALLOCSET_SMALL_SIZES);
	replay->steps_context =
		AllocSetContextCreate(budget->context, "cod3 steps", ALLOCSET_DEFAULT_SIZES);

	replay->discovery = discovery_create(budget, scope, &options->discovery);
	replay->previous = answer_create(NIL);
	replay->window = window_create(budget, scope, discovery_sink(replay->discovery));
	window_start_empty(replay->window);
	replay->sliding = spec->options.has_size || spec->options.rows > 0;
	replay->sink =
		replay->sliding ? window_sink(replay->window) : discovery_sink(replay->discovery);
	replay->scan = scan_open(
		scope,
		&(ScanRequest){budget, .condition = range_condition(spec, floor, (Bound){ABOVE_ALL}),
					   .order = &(ScanOrder){spec->position}},
		(RowSink){accept_row, replay});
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
		replay->exhausted = !scan_more(replay->scan, replay->options.details ? 1 : ROWS_PER_FETCH);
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
