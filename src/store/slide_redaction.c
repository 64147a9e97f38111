/*
 * slide_redaction.c
 *	  Takes the fields of dropped columns out of a stored slide.
 *
 * A line that is about such a field goes whole.  An object that lists fields loses those members.
 */
#include "compat.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

#include "store/redaction.h"
#include "store/slide_redaction.h"

#define PROFILE_FIELDS 3
#define SUMMARY_GROUP_VALUES 0
#define SUMMARY_MEASURES 2

static char *
line_field(Jsonb *line, int column)
{
	return TextDatumGetCString(line_datum(line_value(line, column), TEXTOID));
}

static List *
subjects_of_line(Jsonb *line, Section section)
{
	switch (section)
	{
		case SECTION_SUPPORT:
			return list_make1(line_field(line, 0));
		case SECTION_AFDS:
			return list_make2(line_field(line, 0), line_field(line, 1));
		case SECTION_QUERIES:
			return array_names(line_datum(line_value(line, 0), TEXTARRAYOID));
		default:
			return NIL;
	}
}

static Bitmapset *
columns_of_objects(Section section)
{
	if (section == SECTION_SUMMARY)
		return bms_add_member(bms_make_singleton(SUMMARY_GROUP_VALUES), SUMMARY_MEASURES);
	return section == SECTION_PROFILE ? bms_make_singleton(PROFILE_FIELDS) : NULL;
}

static void
append_redacted(StringInfo lines, const Redaction *redaction, Jsonb *line, Section section)
{
	ListCell *cell;

	foreach(cell, subjects_of_line(line, section))
		if (redaction_hides_values(redaction, lfirst(cell)))
			return;
	line = redact_objects(redaction, line, columns_of_objects(section));
	JsonbToCString(lines, &line->root, VARSIZE(line));
	appendStringInfoChar(lines, '\n');
}

/* For the current user.  The current memory context is the budget's. */
void
redact_slide(Budget *budget, Oid relid, StoredSlide *slide, Section section)
{
	const Redaction *redaction = redaction_create(relid, slide->attnums, slide->columns);
	const char *cursor = slide->record.sections[section];
	MemoryContext line_context;
	StringInfoData lines;
	Jsonb *line;

	if (redaction == NULL || section == SECTION_PANES || section == SECTION_SLIDES)
		return;
	redaction_mention(REDACTED_FIELDS);
	initStringInfo(&lines);
	line_context = AllocSetContextCreate(budget->context, "cod3 line", ALLOCSET_DEFAULT_SIZES);
	MemoryContextSwitchTo(line_context);
	while ((line = section_next_line(&cursor)) != NULL)
	{
		append_redacted(&lines, redaction, line, section);
		MemoryContextReset(line_context);
		budget_poll(budget);
	}
	MemoryContextSwitchTo(budget->context);
	MemoryContextDelete(line_context);
	slide->record.sections[section] = lines.data;
}
