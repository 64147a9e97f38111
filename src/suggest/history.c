/*
 * history.c
 *	  Reads a table's rows as codes, in their order of arrival.
 */
#include "compat.h"

#include "suggest/history.h"

static const Attribute *
find_attribute(const Collection *collection, const char *name)
{
	ListCell *cell;

	foreach(cell, collection->attributes)
	{
		const Attribute *attribute = lfirst(cell);

		if (strcmp(attribute->field->base.name, name) == 0)
			return attribute;
	}
	return NULL;
}

static void
find_roles(History *history)
{
	history->roles = budget_zeroed(history->budget, history_width(history) * sizeof(FieldRole));
	for (int field = 0; field < history_width(history); field++)
	{
		const Attribute *attribute = find_attribute(
			history->collection, encoder_field(history->coded->encoder, field)->name);

		if (attribute != NULL)
			history->roles[field] =
				(FieldRole){attribute, attribute->key != NULL, attribute->parent != NULL};
	}
}

/* Scans the collection's source.  All that is kept of it is in the budget. */
History *
history_read(Collection *collection, Budget *budget, List **suggestions)
{
	History *history = budget_resize(budget, NULL, sizeof(History));
	Source *source = budget_resize(budget, NULL, sizeof(Source));

	*source = *collection->source;
	source->budget = budget;
	*history = (History){collection,
						 source->rel,
						 budget,
						 coded_table_read(source, NULL),
						 .kind_field = NO_FIELD,
						 .suggestions = suggestions};
	history->reading = coded_reading_create(budget, history->coded);
	find_roles(history);
	return history;
}
