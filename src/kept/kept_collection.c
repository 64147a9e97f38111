/*
 * kept_collection.c
 *	  Describes a table for the search for references, from its kept counts.
 *
 * This stands in for the first scan of a call.  The sums and sketches are those that the scan would
 * make.  The sample is drawn as the scan draws it, but from the rows in the order in which they
 * first came.  So it has the same rows only while the table is small enough for it to have them
 * all.
 */
#include "compat.h"

#include "kept/kept_collection.h"
#include "kept/kept_field.h"
#include "references/field_statistics.h"
#include "references/target_keys.h"

#define ROWS_PER_POLL 65536

/*
 * Of very many paths, a scan samples those that show in its first run, and so likely the common
 * ones.
 */
static List *
list_sampled_fields(const Shape *shape)
{
	List *fields = NIL;
	List *common = NIL;
	ListCell *cell;

	foreach(cell, shape->fields)
	{
		Field *field = lfirst(cell);

		if (field->group != NULL || !field_is_attribute(field) ||
			(!field_in_document(field) && field->base.path->elements != NULL))
			continue;
		fields = lappend(fields, field);
		if (!field_in_document(field) || field->base.rows * RUN_LENGTH >= shape->nrows)
			common = lappend(common, field);
	}
	return list_length(fields) <= MIN_SAMPLED_FIELDS ? fields : common;
}

/* Asks for the rows that the sample is drawn from.  NULL if it has no fields. */
KeptRows *
kept_collection_rows(TableCounts *counts)
{
	List *fields = list_sampled_fields(counts->shape);

	return fields != NIL ? table_counts_rows(counts, fields, NULL, false) : NULL;
}

/* Returns the number of the distinct row at each place of the sample, or NULL_CODE. */
static Code *
draw_rows(const KeptRows *rows, const RowSample *sample)
{
	Code *drawn = budget_zeroed(sample->budget, (sample->nrows + 1) * sizeof(Code));
	SampleCursor cursor = sample_cursor_begin();

	for (Code number = 1; number <= dictionary_size(rows->distinct); number++)
		for (int32 copy = 0; copy < rows->copies[number].settled; copy++)
		{
			if (cursor.place >= 0)
				drawn[cursor.place] = number;
			if (sample_cursor_advance(&cursor))
				memset(drawn + cursor.place, 0, RUN_LENGTH * sizeof(Code));
			if (cursor.nrows % ROWS_PER_POLL == 0)
				budget_poll(sample->budget);
		}
	return drawn;
}

static RowSample
draw_sample(const Collection *collection, const KeptRows *rows, Budget *budget)
{
	RowSample sample = {
		budget, row_sample_size(collection->shape->nrows),
		budget_zeroed(budget, (list_length(collection->attributes) + 1) * sizeof(uint32 *))};
	const Code *drawn = rows != NULL ? draw_rows(rows, &sample) : NULL;
	ListCell *cell;

	foreach(cell, rows != NULL ? collection->attributes : NIL)
	{
		const Attribute *attribute = lfirst(cell);
		const KeptColumn *column = kept_rows_column(rows, attribute->field);
		const KeptAttribute *kept = &kept_field_of(attribute->field)->as_attribute;
		uint32 *hashes;

		if (column == NULL || !attribute->plausible)
			continue;
		hashes = budget_zeroed(budget, (sample.nrows + 1) * sizeof(uint32));
		for (uint32 place = 0; place < sample.nrows; place++)
			if (drawn[place] != NULL_CODE)
				hashes[place] =
					kept_attribute_sample_hash(kept, kept_row(rows, drawn[place])[column->number]);
		sample.hashes[attribute->number] = hashes;
	}
	return sample;
}

static void
add_attributes(Collection *collection)
{
	ListCell *cell;

	foreach(cell, collection->shape->fields)
	{
		KeptField *field = kept_field_of(lfirst(cell));
		KeptAttribute *kept = &field->as_attribute;

		if (field_is_attribute(field->field))
			collection_add_attribute(
				collection, &kept->attribute, field->field, &kept->sums,
				kept_attribute_summary(kept, field->counts, collection->budget));
		budget_poll(collection->budget);
	}
}

/* Lets other fields' values be looked up in the keys of one field, as a scan's spools would. */
static void
make_targets(const Collection *collection)
{
	ListCell *cell;

	foreach(cell, collection->keys)
	{
		const Key *key = lfirst(cell);
		KeptField *field = kept_field_of(key->parts[0]->field);

		if (key->size == 1 && field->field->group == NULL && key->parts[0]->summary.needs_all)
			kept_attribute_make_target(&field->as_attribute, field->counts);
	}
}

/*
 * The counts must be settled, and what kept_collection_rows asks for filled.  The result lies in
 * the budget, and is good until they change.  Its names are in a vocabulary that has gone, and each
 * search must set them anew.
 */
Collection *
kept_collection_describe(TableCounts *counts, Budget *budget)
{
	MemoryContext caller = MemoryContextSwitchTo(budget->context);
	Collection *collection = palloc(sizeof(Collection));
	Budget *scratch = budget_within(budget);
	Vocabulary *vocabulary;
	RowSample sample;

	*collection =
		(Collection){counts->shape->source, budget, .refers = true, .shape = palloc(sizeof(Shape))};
	*collection->shape = table_counts_view(counts, budget, VIEW_ELEMENTS);
	add_attributes(collection);

	MemoryContextSwitchTo(scratch->context);
	sample = draw_sample(collection, kept_collection_rows(counts), scratch);
	vocabulary = vocabulary_create(scratch, true);
	collection_set_names(collection, vocabulary);

	MemoryContextSwitchTo(budget->context);
	choose_target_keys(collection, vocabulary, &sample, DEFAULT_MIN_SUPPORT);
	make_targets(collection);
	MemoryContextSwitchTo(caller);
	budget_release(scratch);
	return collection;
}
