/*
 * overseer_stage.c
 *	  The stage that runs a monitor's overseer, and stores its records.
 *
 * It takes the changes before the window does, since it holds no rows and expires whole panes.
 *
 * A record takes far longer to make and write than a few rows take to count.  So unless someone is
 * waiting or the window has moved, changes gather for a while before they are recorded.
 */
#include "compat.h"

#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "stages/overseer_stage.h"
#include "stages/stage_list.h"
#include "store/catalog.h"
#include "store/slides.h"

/* The rest after a record is this long, or so many times what the record took. */
#define MIN_REST USECS_PER_SEC
#define REST_FACTOR 4

/* A record lists the strengths among so many dimensions. */
#define RECORDED_DIMENSIONS 64

typedef struct OverseerStage
{
	Stage stage;
	Overseer *overseer;
	MemoryContext record_context;
	List *records; /* that wait to be published */
	TimestampTz rest_until;
} OverseerStage;

/* Gives a new overseer the cluster numbers and the query that a monitor last published. */
void
overseer_resume_monitor(Overseer *overseer, const Definition *definition)
{
	Catalog catalog = catalog_open(NULL);
	const StoredSlide *slide = slides_read(NULL, definition, CURRENT_SLIDE, SECTION_PROFILE);

	catalog_close(&catalog);
	if (slide != NULL)
		overseer_resume(overseer, &slide->record, slide->revision != definition->revision);
}

static void
start(Stage *stage, const StageSetup *setup)
{
	OverseerStage *self = (OverseerStage *) stage;
	Definition settings = *setup->definition;
	MemoryContext caller;

	/* The overseer keeps a pointer to its options, and outlasts the definition. */
	settings.watches = NIL;
	self->overseer =
		overseer_create(stage->budget, &stage->scope, &definition_copy(&settings)->overseer);
	stage->sink = overseer_sink(self->overseer);
	self->record_context =
		AllocSetContextCreate(stage->budget->context, "cod3 records", ALLOCSET_START_SMALL_SIZES);

	caller = MemoryContextSwitchTo(self->record_context);
	overseer_resume_monitor(self->overseer, setup->definition);
	MemoryContextSwitchTo(caller);
	MemoryContextReset(self->record_context);
}

static void
close_batch(Stage *stage, Batch *batch)
{
	OverseerStage *self = (OverseerStage *) stage;
	Overseer *overseer = self->overseer;
	TimestampTz began_at;
	TimestampTz ended_at;
	MemoryContext caller;

	overseer_advance(overseer, &batch->reader);
	began_at = GetCurrentTimestamp();
	if (!overseer_needs_report(overseer) ||
		(!batch->awaited && !overseer_has_slid(overseer) && began_at < self->rest_until))
		return;

	caller = MemoryContextSwitchTo(self->record_context);
	self->records = list_concat(
		self->records, overseer_report(overseer, &batch->reader,
									   &(ReportRequest){ALL_SECTIONS, RECORDED_DIMENSIONS, true}));
	MemoryContextSwitchTo(caller);
	ended_at = GetCurrentTimestamp();
	self->rest_until = ended_at + Max(MIN_REST, (ended_at - began_at) * REST_FACTOR);
}

Overseer *
overseer_stage_overseer(const Stage *stage)
{
	Assert(stage->kind == &overseer_stage_kind);
	return ((const OverseerStage *) stage)->overseer;
}

/* Has it made any that are not yet published? */
bool
overseer_stage_has_records(const Stage *stage)
{
	Assert(stage->kind == &overseer_stage_kind);
	return ((const OverseerStage *) stage)->records != NIL;
}

static int64
held_rows(const Stage *stage, Expr **condition)
{
	return overseer_held_rows(overseer_stage_overseer(stage), condition);
}

static bool
has_news(const Stage *stage, bool rows_changed)
{
	return overseer_stage_has_records(stage);
}

static void
publish(Stage *stage, PublishState *state)
{
	ListCell *cell;

	foreach(cell, ((OverseerStage *) stage)->records)
		state->written += slides_store(state->definition, state->attnums, lfirst(cell));
	slides_prune(state->definition);
}

static void
committed(Stage *stage)
{
	OverseerStage *self = (OverseerStage *) stage;

	self->records = NIL;
	MemoryContextReset(self->record_context);
}

static void
publish_absence(PublishState *state)
{
	slides_delete_all(state->definition);
}

/* Clusters and the choice of query depend on the way there, and strengths may be estimates. */
static List *
verify(Stage *stage, const Definition *definition, const PublishedAnswer *published)
{
	static const struct
	{
		Section section;
		const char *problem;
	} checks[] = {
		{SECTION_PANES, "the published panes have the wrong rows"},
		{SECTION_SUPPORT, "the published support of a field is wrong"},
		{SECTION_SUMMARY, "the published summary is wrong"},
	};
	const SlideRecord *expected = llast(((OverseerStage *) stage)->records);
	List *problems = NIL;

	for (size_t i = 0; i < lengthof(checks); i++)
	{
		const StoredSlide *stored =
			slides_read(stage->budget, definition, CURRENT_SLIDE, checks[i].section);

		if (stored == NULL || !records_agree(&stored->record, expected, checks[i].section))
			problems = lappend(problems, pstrdup(checks[i].problem));
	}
	return problems;
}

const StageKind overseer_stage_kind = {
	.size = sizeof(OverseerStage),
	.input = INPUT_TABLE,
	.settings = CONCERNS_OVERSEER,
	.start = start,
	.close_batch = close_batch,
	.held_rows = held_rows,
	.has_news = has_news,
	.publish = publish,
	.committed = committed,
	.publish_absence = publish_absence,
	.verify = verify,
};
