/*
 * group_summary.c
 *	  The lines of cod3_summary: each group's rows and measures in a window.
 */
#include "compat.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "fields/json_text.h"
#include "overseer/group_summary.h"

#define ST_SORT sort_totals
#define ST_ELEMENT_TYPE GroupTotal
#define ST_COMPARE(a, b) \
	((a)->rows != (b)->rows ? ((a)->rows < (b)->rows ? 1 : -1) \
							: strcmp((a)->group->values, (b)->group->values))
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

/* The measures of a summary.  A number is one measure, whichever of MongoDB's wrappers it has. */
typedef struct MeasureList
{
	List *names;
	int *places; /* for each field, its position in "names" from 1, or 0 if it is no measure */
} MeasureList;

static MeasureList
list_measures(const KnownFields *known)
{
	MeasureList measures = {NIL, palloc0((known_fields_count(known) + 1) * sizeof(int))};
	Dictionary *numbers = dictionary_create(known->budget, DICTIONARY_HASHED, NULL, NULL);

	for (FieldId id = 0; id < known_fields_count(known); id++)
	{
		const KnownField *field = known_field(known, id);
		char *name;

		if (!field_is_measure(field))
			continue;
		name = field->wraps_number ? path_format(field->base.path->parent) : field->base.name;
		measures.places[id] = (int) dictionary_code_bytes(numbers, cstring_image(name));
		if (measures.places[id] > list_length(measures.names))
			measures.names = lappend(measures.names, name);
	}
	dictionary_free(numbers);
	return measures;
}

/* Adds one group's line, and returns about how many bytes that takes when stored. */
static Size
report_group(const MeasureList *measures, const GroupTotal *total, PaneRange window,
			 SlideRecord *record)
{
	Measure *sums = palloc0((list_length(measures->names) + 1) * sizeof(Measure));
	const int *places = measures->places;
	StringInfoData json;
	SummaryLine line;
	ListCell *cell;

	foreach_pane(slot, &total->group->partials, window)
	{
		const PartialResult *partial = slot->item;

		for (int i = 0; i < partial->nmeasures; i++)
			if (places[partial->measures[i].field] > 0)
				measure_merge(&sums[places[partial->measures[i].field] - 1],
							  &partial->measures[i].measure);
	}
	initStringInfo(&json);
	appendStringInfoChar(&json, '{');
	foreach(cell, measures->names)
	{
		append_json_key(&json, lfirst(cell));
		measure_append_json(&json, &sums[foreach_current_index(cell)]);
	}
	appendStringInfoChar(&json, '}');
	line = (SummaryLine){MemoryContextStrdup(record_context(record), total->group->values),
						 total->rows, MemoryContextStrdup(record_context(record), json.data)};
	record_add(record, SECTION_SUMMARY, &line);
	return strlen(line.group_values) + json.len;
}

/* Adds the groups' lines to a record, the largest first. */
void
summarize_groups(const KnownFields *known, GroupTotal *totals, int ntotals, PaneRange window,
				 SlideRecord *record)
{
	MeasureList measures = list_measures(known);
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "cod3 group", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller;
	Size stored_size = 0;

	sort_totals(totals, ntotals);

	caller = MemoryContextSwitchTo(scratch);
	for (int i = 0; i < ntotals; i++)
	{
		stored_size += report_group(&measures, &totals[i], window, record);
		MemoryContextReset(scratch);
		budget_check(known->budget, stored_size);
		budget_poll(known->budget);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
}
