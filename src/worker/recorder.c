/*
 * recorder.c
 *	  Runs a monitor's overseer, and stores its records.
 *
 * A record takes far longer to make and write than a few rows take to count.  So unless someone is
 * waiting or the window has moved, changes gather for a while before they are recorded.
 */
#include "compat.h"

#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "store/catalog.h"
#include "store/slides.h"
#include "worker/recorder.h"

/* The rest after a record is this long, or so many times what the record took. */
#define MIN_REST USECS_PER_SEC
#define REST_FACTOR 4

/* A record lists the strengths among so many dimensions. */
#define RECORDED_DIMENSIONS 64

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

/* The scope and the definition must outlast the recorder, which is freed with the budget. */
Recorder *
recorder_create(Budget *budget, const Scope *scope, const Definition *definition)
{
	Recorder *recorder = budget_resize(budget, NULL, sizeof(Recorder));
	MemoryContext caller;

	*recorder = (Recorder){
		overseer_create(budget, scope, &definition->overseer),
		AllocSetContextCreate(budget->context, "cod3 records", ALLOCSET_START_SMALL_SIZES)};
	caller = MemoryContextSwitchTo(recorder->context);
	overseer_resume_monitor(recorder->overseer, definition);
	MemoryContextSwitchTo(caller);
	MemoryContextReset(recorder->context);
	return recorder;
}

void
recorder_close_batch(Recorder *recorder, const TableReader *reader, bool awaited)
{
	Overseer *overseer = recorder->overseer;
	TimestampTz began_at;
	TimestampTz ended_at;
	MemoryContext caller;

	overseer_advance(overseer, reader);
	began_at = GetCurrentTimestamp();
	if (!overseer_has_news(overseer) ||
		(!awaited && !overseer_has_slid(overseer) && began_at < recorder->rest_until))
		return;

	caller = MemoryContextSwitchTo(recorder->context);
	recorder->records = list_concat(
		recorder->records,
		overseer_report(overseer, reader, &(ReportRequest){ALL_SECTIONS, RECORDED_DIMENSIONS}));
	MemoryContextSwitchTo(caller);
	ended_at = GetCurrentTimestamp();
	recorder->rest_until = ended_at + Max(MIN_REST, (ended_at - began_at) * REST_FACTOR);
}

/* Returns about how many bytes it wrote.  It may be rolled back. */
int64
recorder_publish(const Recorder *recorder, const Definition *definition)
{
	int64 written = 0;
	ListCell *cell;

	foreach(cell, recorder->records)
		written += slides_store(definition, recorder->attnums, lfirst(cell));
	return written;
}

void
recorder_committed(Recorder *recorder)
{
	recorder->records = NIL;
	MemoryContextReset(recorder->context);
}
