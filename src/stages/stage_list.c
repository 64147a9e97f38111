/*
 * stage_list.c
 *	  The kinds of stage, and which stages a monitor has.
 */
#include "compat.h"

#include "stages/stage_list.h"

const StageKind *const stage_kinds[] = {
	&dependency_stage_kind,	 &overseer_stage_kind, &schema_stage_kind,
	&pane_schema_stage_kind, &watch_stage_kind,	   &repair_stage_kind,
	&reference_stage_kind,	 &parent_stage_kind,   NULL,
};

static List *
add_request(List *requests, const StageKind *kind, const void *subject)
{
	StageRequest *request = palloc(sizeof(StageRequest));

	*request = (StageRequest){kind, subject};
	return lappend(requests, request);
}

/* Returns the StageRequests of a definition whose watches are loaded, in the order to make them. */
List *
stage_requests(const Definition *definition)
{
	/* Panes take far less memory than a window's rows, which only the schema would then need. */
	bool only_panes = definition->overseer.has_slide && !definition->fds &&
					  definition->watches == NIL && !definition->clean;
	List *requests = NIL;
	ListCell *cell;

	if (definition->fds)
		requests = add_request(requests, &dependency_stage_kind, NULL);
	if (definition->overseer.has_slide)
		requests = add_request(requests, &overseer_stage_kind, NULL);
	requests =
		add_request(requests, only_panes ? &pane_schema_stage_kind : &schema_stage_kind, NULL);
	foreach(cell, definition->watches)
		requests = add_request(requests, &watch_stage_kind, lfirst(cell));
	if (definition->clean)
		requests = add_request(requests, &repair_stage_kind, NULL);
	if (definition->refs)
		requests = add_request(requests, &reference_stage_kind, NULL);
	if (definition->is_key)
		requests = add_request(requests, &parent_stage_kind, NULL);
	return requests;
}
