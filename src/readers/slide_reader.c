/*
 * slide_reader.c
 *	  Gets a caller one section of a slide's record, from a monitor or else from the rows.
 */
#include "compat.h"

#include "access/xlog.h"
#include "utils/guc.h"
#include "utils/timestamp.h"

#include "readers/answer_reader.h"
#include "readers/freshness.h"
#include "readers/slide_reader.h"
#include "stages/overseer_stage.h"
#include "store/catalog.h"
#include "store/slide_redaction.h"
#include "support/pinned_settings.h"

/* A call that reads the rows itself lists the strengths among so many dimensions. */
#define COMPUTED_DIMENSIONS 1000

typedef struct Computation
{
	Source *source;
	Overseer *overseer;
} Computation;

static bool
has_panes(const Definition *definition)
{
	return definition != NULL && definition->overseer.has_slide;
}

/* Panes bring their own condition, in place of the window's. */
static void
read_source(void *arg, Expr *condition)
{
	const Computation *computation = arg;

	if (condition != NULL)
	{
		computation->source->condition = condition;
		computation->source->find_window = NULL;
	}
	source_scan(computation->source, overseer_sink(computation->overseer));
}

/* With no panes, all of the source's rows are one. */
static SlideRecord *
compute_record(Source *source, const Definition *definition, const SlideRequest *wanted)
{
	OverseerOptions options =
		definition != NULL ? definition->overseer : definition_defaults().overseer;
	ReportRequest request = {SECTION_BIT(wanted->section), COMPUTED_DIMENSIONS, wanted->with_kinds,
							 true};
	Computation computation = {source};
	TableReader reader = {read_source, &computation, GetCurrentTimestamp()};
	bool like_worker = definition != NULL && !source->row_security;
	Identity identity = {0};
	int level = 0;
	SlideRecord *record;

	/* Values are spelt as the worker spells them, but a policy must keep the caller's settings. */
	if (like_worker)
		level = pin_expression_settings();
	computation.overseer =
		overseer_create(source->budget, source_begin_scans(source, &identity), &options);

	/* What the monitor has made of rows that the caller may not see must not show through. */
	if (has_panes(definition) && !source->row_security)
		overseer_resume_monitor(computation.overseer, definition);
	overseer_advance(computation.overseer, &reader);
	record = llast(overseer_report(computation.overseer, &reader, &request));

	/* With no monitor nobody has asked for a size of group, or can ask for another. */
	while (definition == NULL && record->lacking_capacity > 0 && --options.group_size > 0)
		record = llast(overseer_report(computation.overseer, &reader, &request));
	source_end_scans(source, &identity);
	if (like_worker)
		AtEOXact_GUC(true, level);
	return record;
}

static void
refuse_unrecorded(const Definition *definition, TimestampTz time)
{
	TimestampTz begins_at = slides_begin_at(definition);

	ereport(
		ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		errmsg("monitor \"%s\" has no record of a slide at or before %s", definition->name,
			   pstrdup(timestamptz_to_str(time))),
		begins_at != DT_NOEND ? errdetail("Its records begin at %s.", timestamptz_to_str(begins_at))
							  : errdetail("Its window has had no rows yet."),
		errhint(
			"Give a time of \"window_by\", such as a pane_start from cod3_slides(). To keep more slides, raise \"cod3.history_retention\" or \"cod3.history_max_size\"."));
}

static StoredSlide *
read_slide(const Source *source, const Definition *definition, const SlideRequest *request)
{
	TimestampTz slot;

	if (request->section == SECTION_SLIDES)
		return slides_list(source->budget, definition);
	slot = request->has_as_of ? slides_find(definition, request->as_of) : CURRENT_SLIDE;
	if (slot == DT_NOBEGIN)
		refuse_unrecorded(definition, request->as_of);
	return slides_read(source->budget, definition, slot, request->section);
}

/* NULL if the monitor has published nothing under its present settings. */
static SlideRecord *
read_record(const Source *source, const Definition *definition, const SlideRequest *request)
{
	Catalog catalog = catalog_open(NULL);
	StoredSlide *slide =
		current_publication(definition) != NULL ? read_slide(source, definition, request) : NULL;

	catalog_close(&catalog);
	if (slide == NULL)
		return NULL;

	/* The record may be from before a change of the monitor's or the table's columns. */
	require_readable_columns(request->relid, slide->attnums);
	redact_slide(source->budget, request->relid, slide, request->section);
	return &slide->record;
}

/* Past slides cannot be computed from the table.  Returns NULL if the monitor was redefined. */
static SlideRecord *
past_record(const Source *source, const Definition *definition, const SlideRequest *request)
{
	SlideRecord *record;

	refuse_under_row_security(request->relid, "read a past slide");
	if (!has_panes(definition))
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("no slides of relation \"%s\" are recorded",
					   RelationGetRelationName(source->rel)),
				errhint("Only a monitor with a \"slide\" keeps past states."));
	if (freshness_try_or_warn(request->relid, definition, "slides") == FRESHNESS_REDEFINED)
		return NULL;
	record = read_record(source, definition, request);
	if (record == NULL)
		refuse_unpublished(definition);
	return record;
}

/* Returns NULL if the monitor was redefined. */
static SlideRecord *
present_record(Source *source, const Definition *definition, const SlideRequest *request)
{
	SlideRecord *record = NULL;
	Freshness freshness;

	if (!has_panes(definition) || source->row_security)
		return compute_record(source, definition, request);
	freshness = freshness_try(request->relid, definition);
	if (freshness == FRESHNESS_REDEFINED)
		return NULL;
	if (freshness == FRESH)
		record = read_record(source, definition, request);
	if (record == NULL && RecoveryInProgress())
		refuse_unpublished(definition);
	source_limit_fallback(source, definition);
	return record != NULL ? record : compute_record(source, definition, request);
}

/* The record has at least the section asked for, and lasts until the caller closes *source. */
SlideRecord *
read_slide_section(const SlideRequest *request, Source **source)
{
	for (;;)
	{
		Definition *definition;
		MemoryContext caller;
		SlideRecord *record;

		*source = source_open_monitor(request->relid, request->monitor, NULL, &definition);
		caller = MemoryContextSwitchTo((*source)->budget->context);
		record = request->has_as_of || request->section == SECTION_SLIDES
					 ? past_record(*source, definition, request)
					 : present_record(*source, definition, request);
		MemoryContextSwitchTo(caller);
		if (record != NULL)
			return record;
		source_close(*source);
	}
}
