/*
 * windows.c
 *	  cod3_replay, cod3_time and cod3_ordinal.
 */
#include "compat.h"

#include "access/htup_details.h"
#include "executor/executor.h"
#include "funcapi.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "api/arguments.h"
#include "api/former.h"
#include "fields/document.h"
#include "fields/instant.h"
#include "rows/source.h"
#include "window/replay.h"
#include "window/unreadable.h"
#include "window/window_format.h"

SQL_FUNCTION(cod3_time);
SQL_FUNCTION(cod3_ordinal);
SQL_FUNCTION(cod3_replay_0_2);
FORMER_SQL_FUNCTION(cod3_replay, cod3_replay_0_2);

Datum
cod3_time(PG_FUNCTION_ARGS)
{
	JsonbValue value;
	TimeSpelling time;
	TimestampTz instant;

	jsonb_as_value(PG_GETARG_JSONB_P(0), &value);
	if (!time_of_json(&value, &time) || !time_instant(&time, TIME_ANY, &instant))
		PG_RETURN_NULL();
	PG_RETURN_TIMESTAMPTZ(instant);
}

Datum
cod3_ordinal(PG_FUNCTION_ARGS)
{
	JsonbValue value;
	JsonbValue ordinal;

	jsonb_as_value(PG_GETARG_JSONB_P(0), &value);
	if (!ordinal_from_json(&value, &ordinal))
		PG_RETURN_NULL();
	PG_RETURN_JSONB_P(JsonbValueToJsonb(&ordinal));
}

enum
{
	ARG_REL,
	ARG_WINDOW_BY,
	ARG_WINDOW_SIZE,
	ARG_WINDOW_ROWS,
	ARG_STEP_ROWS,
	ARG_FIELDS,
	ARG_EXCLUDE,
	ARG_MAX_LHS,
	ARG_NULLS,
	ARG_FILTER,
	ARG_DETAILS,
	ARG_WINDOW_FORMAT
};

static void
warn_of_unreadable_rows(const Source *source)
{
	const WindowOptions *window = &source->scope->window->options;
	Unreadable found;

	unreadable_count(&found, source->scope, source->budget);
	if (found.rows > 0)
		ereport(WARNING, errcode(ERRCODE_INVALID_DATETIME_FORMAT),
				errmsg_plural("replay leaves out %lld row in which %s cannot be read",
							  "replay leaves out %lld rows in which %s cannot be read", found.rows,
							  (long long) found.rows, window->by),
				errdetail("One such value is %s.", found.example),
				errhint("%s", unreadable_advice(found.cause)));
}

/* The window is tried on a copy of the scope, since the rows may call for a format. */
static void
add_window(Source *source, WindowOptions *window)
{
	Scope trial = *source->scope;

	trial.extras = list_copy(trial.extras);
	window_spec_add(&trial, source->rel, window);
	require_readable_columns(trial.relid, scope_attnums(&trial));
	if (window->format == NULL)
		window->format = window_format_choose(&trial, source->budget, PG_UINT64_MAX);
	window_spec_add(source->scope, source->rel, window);
}

static Replay *
begin_replay(FunctionCallInfo fcinfo)
{
	ScopeOptions scope = {
		.fields = fields_argument(fcinfo, ARG_FIELDS),
		.exclude = names_argument(fcinfo, ARG_EXCLUDE),
		.filter = text_argument(fcinfo, ARG_FILTER, NULL),
	};
	WindowOptions window = {
		.by = text_argument(fcinfo, ARG_WINDOW_BY, NULL),
		.format = text_argument(fcinfo, ARG_WINDOW_FORMAT, NULL),
		.has_size = has_argument(fcinfo, ARG_WINDOW_SIZE),
		.rows = count_argument(fcinfo, ARG_WINDOW_ROWS, 1, 0),
		.latest = true,
	};
	ReplayOptions options = {
		.discovery = {.max_lhs = (int) count_argument(fcinfo, ARG_MAX_LHS, 0, MAX_FIELDS),
					  .distinct_nulls = distinct_nulls_argument(fcinfo, ARG_NULLS),
					  .dependencies = true},
		.step_rows = (int) count_argument(fcinfo, ARG_STEP_ROWS, 1, 1),
		.details = bool_argument(fcinfo, ARG_DETAILS, false),
	};
	Source *source;
	Replay *replay;

	require_argument(fcinfo, ARG_WINDOW_BY);
	if (window.has_size)
		window.size = *PG_GETARG_INTERVAL_P(ARG_WINDOW_SIZE);
	window_options_check(&window);

	source = source_open_plain(relation_argument(fcinfo, ARG_REL), &scope);
	add_window(source, &window);
	warn_of_unreadable_rows(source);
	replay = replay_begin(source->budget, source->scope, &options);
	source_leave(source);
	return replay;
}

/* Runs if the query stops asking for steps before the last. */
static void
abandon_replay(Datum replay)
{
	replay_end((Replay *) DatumGetPointer(replay));
}

/* A step as a row of the result. */
typedef struct StepRow
{
	Datum values[7];
	bool nulls[7];
} StepRow;

static StepRow
step_row(const ReplayStep *step)
{
	return (StepRow){
		.values = {Int64GetDatum(step->number), PointerGetDatum(step->up_to),
				   Int64GetDatum(step->rows), Int64GetDatum(step->fds), Int64GetDatum(step->gained),
				   Int64GetDatum(step->lost), PointerGetDatum(step->details)},
		.nulls = {false, false, false, false, false, false, step->details == NULL},
	};
}

static bool
prefers_store(FunctionCallInfo fcinfo)
{
	const ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;

	return result != NULL && IsA(result, ReturnSetInfo) &&
		   (result->allowedModes & SFRM_Materialize_Preferred) != 0;
}

/* In FROM the executor stores all rows anyway, and this spares a call and a copy for each. */
static Datum
replay_into_store(FunctionCallInfo fcinfo)
{
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "cod3 replay", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	Replay *replay = begin_replay(fcinfo);
	MemoryContext scratch = AllocSetContextCreate(context, "cod3 step", ALLOCSET_DEFAULT_SIZES);
	const ReplayStep *step;

	begin_materialized_result(fcinfo, false);
	MemoryContextSwitchTo(scratch);
	while ((step = replay_next(replay)) != NULL)
	{
		StepRow row = step_row(step);

		tuplestore_putvalues(result->setResult, result->setDesc, row.values, row.nulls);
		reset_scratch(scratch);
	}
	replay_end(replay);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
	return (Datum) 0;
}

/* Elsewhere it returns a row a call, so that in a select list it streams. */
Datum
cod3_replay_0_2(PG_FUNCTION_ARGS)
{
	FuncCallContext *call;
	ExprContext *query;
	const ReplayStep *step;

	if (prefers_store(fcinfo))
		return replay_into_store(fcinfo);

	call = SRF_IS_FIRSTCALL() ? SRF_FIRSTCALL_INIT() : SRF_PERCALL_SETUP();
	query = ((ReturnSetInfo *) fcinfo->resultinfo)->econtext;
	if (call->user_fctx == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(call->multi_call_memory_ctx);

		get_call_result_type(fcinfo, NULL, &call->tuple_desc);
		BlessTupleDesc(call->tuple_desc);
		call->user_fctx = begin_replay(fcinfo);
		RegisterExprContextCallback(query, abandon_replay, PointerGetDatum(call->user_fctx));
		MemoryContextSwitchTo(caller);
	}

	step = replay_next(call->user_fctx);
	if (step != NULL)
	{
		StepRow row = step_row(step);

		SRF_RETURN_NEXT(
			call, HeapTupleGetDatum(heap_form_tuple(call->tuple_desc, row.values, row.nulls)));
	}
	UnregisterExprContextCallback(query, abandon_replay, PointerGetDatum(call->user_fctx));
	replay_end(call->user_fctx);
	SRF_RETURN_DONE(call);
}
