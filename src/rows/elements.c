/*
 * elements.c
 *	  Makes a row of each element of an array in a document.
 *
 * An element's row is the table's own Row, which for the time being also points to the element.  So
 * nothing is copied, and a document is decoded once however many elements it has.  Consumers read
 * through row_find and rows/leaves, which look inside that element wherever a path has its [*].
 *
 * Filters, samples and windows come first, and so are about the table's rows.
 */
#include "compat.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "fields/child_cursor.h"
#include "rows/elements.h"

#define ELEMENTS_PER_POLL 1024

static uint64 last_number = 0;

typedef struct Opening
{
	Row *row;
	const List *steps;
	int nsteps; /* up to the last [*] */
	RowSink sink;
	int64 copies;
} Opening;

/* Anything but an array has no elements. */
static void
open_below(const Opening *opening, const Element *outer)
{
	Element element = {outer, outer->nsteps};
	JsonbValue array = outer->value;
	JsonbContainer *container;
	ChildCursor cursor;

	if (outer->nsteps >= opening->nsteps)
	{
		opening->row->element = outer;
		sink_accept(opening->sink, opening->row, opening->copies);
		return;
	}
	check_stack_depth();
	while (list_nth(opening->steps, element.nsteps++) != NULL)
		continue;
	if (!json_follow_keys(&array, opening->steps, outer->nsteps, element.nsteps - 1) ||
		!is_json_array(&array))
		return;

	container = array.val.binary.data;
	cursor = (ChildCursor){container->children,
						   (char *) (container->children + JsonContainerSize(container))};
	for (uint32 i = 0; i < JsonContainerSize(container); i++)
	{
		CHECK_FOR_INTERRUPTS();
		next_value(&cursor, &element.value);
		element.number = ++last_number;
		open_below(opening, &element);
	}
}

/*
 * Hands a sink the row once for each element at the last [*] of a path in a document column.  If
 * the row is already an element's, one of the two paths must begin with the other, and only the
 * arrays inside that element are opened.
 */
void
row_open_arrays(Row *row, const ScopeColumn *column, const List *steps, RowSink sink, int64 copies)
{
	const Element *outer = row->element;
	Opening opening = {row, steps, count_steps_to_element(steps), sink, copies};

	if (outer != NULL)
		open_below(&opening, outer);
	else if (!row->nulls[column->position])
	{
		Element document = {.number = ++last_number};

		jsonb_as_value(row_document(row, column), &document.value);
		open_below(&opening, &document);
	}
	row->element = outer;
}

static void
accept_element(void *arg, Row *row, int64 copies)
{
	ElementSink *sink = arg;

	sink_accept(sink->downstream, row, copies);
	MemoryContextReset(CurrentMemoryContext);
	sink->count += copies;
	if (row->element->number % ELEMENTS_PER_POLL == 0)
		budget_poll(sink->budget);
}

/*
 * Consumers may leak as they do for any row, so each element gets a memory context that is reset.
 */
static void
accept_table_row(void *arg, Row *row, int64 copies)
{
	const ScopeColumn *column = scope_each_column(((const ElementSink *) arg)->scope);
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "cod3 element", ALLOCSET_DEFAULT_SIZES);

	row->context = MemoryContextSwitchTo(context);
	row_open_arrays(row, column, column->each, (RowSink){accept_element, arg}, copies);
	MemoryContextSwitchTo(row->context);
	row->context = NULL;
	MemoryContextDelete(context);
}

/* If the scope has no "each", this is the downstream sink itself.  The struct must outlast it. */
RowSink
element_sink(ElementSink *sink)
{
	return sink->scope->each != NULL ? (RowSink){accept_table_row, sink} : sink->downstream;
}
