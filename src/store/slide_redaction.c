/*
 * slide_redaction.c
 *	  Takes the fields of dropped columns out of a stored slide.
 *
 * A line that is about such a field is removed whole.  A line that lists fields loses only those.
 */
#include "compat.h"

#include "fields/json_text.h"
#include "store/redaction.h"
#include "store/slide_redaction.h"

static bool
hides_any(const Redaction *redaction, const List *fields)
{
	ListCell *cell;

	foreach(cell, fields)
		if (redaction_hides_values(redaction, lfirst(cell)))
			return true;
	return false;
}

/* Removes members in place, so that the current memory context may be a short-lived one. */
static void
redact_cluster(const Redaction *redaction, ClusterLine *cluster)
{
	int kept = 0;
	ListCell *cell;

	foreach(cell, cluster->support)
		if (!redaction_hides_values(redaction, ((const NamedShare *) lfirst(cell))->name))
			lfirst(list_nth_cell(cluster->support, kept++)) = lfirst(cell);
	cluster->support = list_truncate(cluster->support, kept);
	if (cluster->kind_field != NULL && redaction_hides_values(redaction, cluster->kind_field))
		cluster->kind_field = cluster->kinds = NULL;
}

static void
redact_json(const Redaction *redaction, char **json)
{
	MemoryContext context = GetMemoryChunkContext(*json);
	Jsonb *object = redact_object(redaction, json_string_to_jsonb(*json));

	pfree(*json);
	*json = MemoryContextStrdup(context, JsonbToCString(NULL, &object->root, VARSIZE(object)));
}

/* Returns false if nothing of the line may be shown. */
static bool
redact_line(const Redaction *redaction, Section section, void *line)
{
	switch (section)
	{
		case SECTION_PROFILE:
			redact_cluster(redaction, line);
			return true;
		case SECTION_SUPPORT:
			return !redaction_hides_values(redaction, ((SupportLine *) line)->field);
		case SECTION_AFDS:
			return !redaction_hides_values(redaction, ((StrengthLine *) line)->lhs) &&
				   !redaction_hides_values(redaction, ((StrengthLine *) line)->rhs);
		case SECTION_QUERIES:
			return !hides_any(redaction, ((QueryLine *) line)->group_by);
		case SECTION_SUMMARY:
			redact_json(redaction, &((SummaryLine *) line)->group_values);
			redact_json(redaction, &((SummaryLine *) line)->measures);
			return true;
		default:
			elog(ERROR, "cannot redact section %d of a slide", section);
	}
}

/* Redacts one section for the current user. */
void
redact_slide(Budget *budget, Oid relid, StoredSlide *slide, Section section)
{
	const Redaction *redaction = redaction_create(relid, slide->attnums, slide->columns);
	List *lines = slide->record.sections[section];
	MemoryContext scratch;
	MemoryContext caller;
	int kept = 0;
	ListCell *cell;

	if (redaction == NULL || section == SECTION_PANES || section == SECTION_SLIDES)
		return;
	redaction_mention(REDACTED_FIELDS);
	scratch = AllocSetContextCreate(budget->context, "cod3 line", ALLOCSET_DEFAULT_SIZES);
	caller = MemoryContextSwitchTo(scratch);
	foreach(cell, lines)
	{
		if (redact_line(redaction, section, lfirst(cell)))
			lfirst(list_nth_cell(lines, kept++)) = lfirst(cell);
		MemoryContextReset(scratch);
		budget_poll(budget);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
	slide->record.sections[section] = list_truncate(lines, kept);
}
