/*
 * discovery.c
 *	  An engine fed with a scope's rows.
 *
 * Rows go to the sink in batches.  Closing a batch may call the types' functions, so it needs a
 * transaction; settling, which is the long part, does not.
 */
#include "compat.h"

#include "rows/discovery.h"
#include "rows/engine_host.h"

/* Coded rows on their way to the engine, which takes several faster than one. */
#define MAX_PENDING_ROWS 32

typedef struct Pending
{
	int count;
	bool has_deletes;
	int64_t copies[MAX_PENDING_ROWS];
	Code rows[MAX_FIELDS + ROW_SLACK];
} Pending;

Engine *
discovery_create_engine(Budget *budget, int nfields, const DiscoveryOptions *options)
{
	EngineHost host = budget_engine_host(budget);
	EngineOptions engine_options = {
		.nfields = nfields,
		.max_lhs = options->max_lhs,
		.max_results = budget->max_results,
		.dependencies = options->dependencies,
		.keys = options->keys,
		.distinct_nulls = options->distinct_nulls,
		.max_error = options->max_error,
	};

	return engine_create(&host, &engine_options);
}

/* The scope must outlast the discovery, which is freed with the budget. */
Discovery *
discovery_create(Budget *budget, const Scope *scope, const DiscoveryOptions *options)
{
	Discovery *discovery = MemoryContextAllocZero(budget->context, sizeof(Discovery));
	Encoder *encoder = encoder_create(budget, scope);

	discovery->budget = budget;
	discovery->encoder = encoder;
	discovery->engine = discovery_create_engine(budget, encoder_width(encoder), options);
	discovery->width = encoder_width(encoder);
	discovery->generation = 1;
	discovery->pending = MemoryContextAllocZero(budget->context, sizeof(Pending));
	return discovery;
}

static void
flush_pending(Discovery *discovery)
{
	Pending *pending = discovery->pending;

	engine_change_many(discovery->engine, pending->rows, pending->copies, pending->count);
	pending->count = 0;
}

/* Gives the engine "width" fields, the first "count" of them from "sources" or else unmoved. */
static void
reshape_engine(Discovery *discovery, int width, int count, const int *sources)
{
	int all_sources[MAX_FIELDS];

	for (int field = 0; field < width; field++)
		all_sources[field] = field >= count ? -1 : sources != NULL ? sources[field] : field;
	flush_pending(discovery);
	engine_set_fields(discovery->engine, width, all_sources);
	discovery->width = width;
	discovery->generation++;
}

static void
recode_field(void *arg, int field, const Code *new_codes, size_t ncodes)
{
	const Encoder *encoder = arg;

	if (field < encoder_width(encoder))
		dictionary_recode(coder_dictionary(encoder_coder(encoder, field)), new_codes, ncodes);
}

/* Tidying renumbers the codes, so the caller must hold none. */
static void
flush_and_tidy(Discovery *discovery)
{
	flush_pending(discovery);
	if (!discovery->pending->has_deletes)
		return;
	discovery->pending->has_deletes = false;
	engine_tidy(discovery->engine, recode_field, discovery->encoder);
}

static inline const Code *
encode_row(Discovery *discovery, Row *input, int64 copies)
{
	Encoder *encoder = discovery->encoder;
	const Code *row = encoder_encode(encoder, input, copies);

	/* Reshaping copies every row, so new paths get room to spare. */
	if (encoder_width(encoder) > discovery->width)
		reshape_engine(discovery,
					   Min(MAX_FIELDS, encoder_width(encoder) + encoder_width(encoder) / 4),
					   discovery->width, NULL);
	return row;
}

static void
accept_row(void *arg, Row *input, int64 copies)
{
	Discovery *discovery = arg;
	Pending *pending = discovery->pending;
	const Code *row = encode_row(discovery, input, copies);

	memcpy(pending->rows + (Size) pending->count * discovery->width, row,
		   discovery->width * sizeof(Code));
	pending->copies[pending->count++] = copies;
	pending->has_deletes |= copies < 0;
	if (pending->count == MAX_PENDING_ROWS || (pending->count + 1) * discovery->width > MAX_FIELDS)
		flush_and_tidy(discovery);
}

RowSink
discovery_sink(Discovery *discovery)
{
	return (RowSink){accept_row, discovery};
}

/* In place of the sink, for rows that leave in the order in which they come; see engine_append. */
void
discovery_append(Discovery *discovery, Row *input, int64 stamp)
{
	engine_append(discovery->engine, encode_row(discovery, input, 1), stamp);
}

/* Takes away the appended rows whose stamps are below "floor". */
void
discovery_expire(Discovery *discovery, int64 floor)
{
	const Code *row;

	while ((row = engine_expire(discovery->engine, floor)) != NULL)
		encoder_forget(discovery->encoder, row);
}

/* Gives back the memory of expired rows, in time.  The caller must hold no codes. */
void
discovery_tidy(Discovery *discovery)
{
	engine_tidy(discovery->engine, recode_field, discovery->encoder);
}

static void
arrange_fields(Discovery *discovery)
{
	int *sources = encoder_arrange(discovery->encoder);
	int nfields = encoder_width(discovery->encoder);

	if (sources != NULL || discovery->width != nfields)
		reshape_engine(discovery, nfields, nfields, sources);
}

void
discovery_close_batch(Discovery *discovery)
{
	flush_and_tidy(discovery);
	arrange_fields(discovery);
}

/*
 * Brings the answer up to date with the closed batches.  Returns false if they took away a row
 * that was never added.
 */
bool
discovery_settle(Discovery *discovery)
{
	EngineStatus status = engine_settle(discovery->engine);

	if (status == ENGINE_TOO_MANY_RESULTS)
		budget_too_many_results(discovery->budget);
	return status == ENGINE_SETTLED;
}

/* The names of the fields, as of the last batch. */
List *
discovery_fields(const Discovery *discovery)
{
	return encoder_field_names(discovery->encoder);
}

void
discovery_mark(const Discovery *discovery, AnswerMark *mark)
{
	int nfields = encoder_width(discovery->encoder);

	/* This follows a commit, and so must not run into the budget's limit. */
	if (mark->generation != discovery->generation)
	{
		budget_resize(discovery->budget, mark->versions, 0);
		mark->versions =
			MemoryContextAlloc(discovery->budget->context, (nfields + 1) * sizeof(uint64));
		mark->generation = discovery->generation;
	}
	for (int rhs = 0; rhs <= nfields; rhs++)
		mark->versions[rhs] = engine_version(discovery->engine, rhs);
}

static bool
rhs_has_changed(const Discovery *discovery, const AnswerMark *mark, int rhs)
{
	return mark->versions == NULL || mark->generation != discovery->generation ||
		   mark->versions[rhs] != engine_version(discovery->engine, rhs);
}

/* May the answer differ from the marked one? */
bool
discovery_has_changed(const Discovery *discovery, const AnswerMark *mark)
{
	for (int rhs = 0; rhs <= encoder_width(discovery->encoder); rhs++)
		if (rhs_has_changed(discovery, mark, rhs))
			return true;
	return false;
}

/*
 * The answer, less the lists that are as they were when marked.  It points into the discovery,
 * and lasts until its next row.
 */
Answer *
discovery_changes(Discovery *discovery, const AnswerMark *mark)
{
	Answer *answer = answer_create(discovery_fields(discovery));

	for (int rhs = 0; rhs <= answer->nfields; rhs++)
	{
		answer->omitted[rhs] = !rhs_has_changed(discovery, mark, rhs);
		if (!answer->omitted[rhs])
			answer->left_sides[rhs] = *engine_left_sides(discovery->engine, rhs);
	}
	return answer;
}

/* The whole answer, likewise. */
Answer *
discovery_answer(Discovery *discovery)
{
	return discovery_changes(discovery, &(AnswerMark){0});
}

/* Paths without a value are left out, since there may be hundreds. */
static void
append_row(StringInfo json, const Encoder *encoder, const Code *row)
{
	bool first = true;

	for (int number = 0; number < encoder_width(encoder); number++)
	{
		const TableField *field = encoder_field(encoder, number);

		if (row[number] == NULL_CODE && field->column->is_document)
			continue;
		coder_append_member(json, first, field->name, encoder_coder(encoder, number), row[number]);
		first = false;
	}
	appendStringInfoString(json, first ? "{}" : "}");
}

/* The two rows of one of the engine's witnesses, the older first, as a JSON array of objects. */
char *
discovery_witness_json(const Discovery *discovery, int64 witness)
{
	StringInfoData json;

	initStringInfo(&json);
	appendStringInfoChar(&json, '[');
	append_row(&json, discovery->encoder, engine_witness_row(discovery->engine, witness, false));
	appendStringInfoString(&json, ", ");
	append_row(&json, discovery->encoder, engine_witness_row(discovery->engine, witness, true));
	appendStringInfoChar(&json, ']');
	return json.data;
}
