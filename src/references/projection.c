/*
 * projection.c
 *	  Spools the values of both ends of each reference, in the second scan of a table.
 *
 * The values of a projection on several fields are pending until the row ends.  Each of those
 * fields has one value for the row, or one for each member of the projection's group.  The field of
 *a subset is read like one more of them, whose value is empty where it passes and else missing.
 */
#include "compat.h"

#include "miscadmin.h"

#include "references/projection.h"

/* A value that waits for those of the projection's other fields. */
typedef struct PendingValue
{
	int64 position; /* in its field's group */
	int length;
	char bytes[FLEXIBLE_ARRAY_MEMBER];
} PendingValue;

/* Reads one field for one projection. */
typedef struct FieldReader
{
	const Projection *projection;
	const Attribute *attribute;
	const ComparedField *field; /* NULL for that of the subset */
	List *pending;				/* in the row's memory context */
	int next;					/* the first of those that is not used up */
} FieldReader;

typedef struct ProjectionScan
{
	Shape *shape;
	List *composites; /* for each projection of several fields, an array of its FieldReaders */
	StringInfoData bytes;
} ProjectionScan;

bool
projections_equal(const Projection *a, const Projection *b)
{
	for (int i = 0; i < a->size && a->size == b->size; i++)
		if (!compared_fields_equal(&a->fields[i], &b->fields[i]))
			return false;
	return a->size == b->size && subsets_equal(&a->subset, &b->subset);
}

static inline int
count_readers(const Projection *projection)
{
	return projection->size + (projection->subset.attribute != NULL);
}

static void
spool_value(void *arg, Field *field, const Value *value)
{
	ProjectionScan *scan = arg;
	StringInfo bytes = &scan->bytes;
	ListCell *cell;

	foreach(cell, (List *) field->state)
	{
		FieldReader *reader = lfirst(cell);
		PendingValue *pending;

		resetStringInfo(bytes);
		if (reader->field != NULL ? !comparison_append_value(bytes, reader->field, value)
								  : !comparison_in_subset(&reader->projection->subset, value))
			continue;
		if (count_readers(reader->projection) == 1)
		{
			value_spool_write(reader->projection->spool, (Image){bytes->data, bytes->len});
			continue;
		}
		pending = palloc(offsetof(PendingValue, bytes) + bytes->len);
		pending->position = shape_position(scan->shape, field->group);
		pending->length = bytes->len;
		memcpy(pending->bytes, bytes->data, bytes->len);
		reader->pending = lappend(reader->pending, pending);
	}
}

static inline bool
is_repeated(const FieldReader *reader)
{
	return reader->attribute->field->group != NULL;
}

/* A field's value for a member of the group, or NULL.  Members must be asked for in order. */
static const PendingValue *
pending_at(FieldReader *reader, int64 position)
{
	for (; reader->next < list_length(reader->pending); reader->next++)
	{
		const PendingValue *pending = list_nth(reader->pending, reader->next);

		if (!is_repeated(reader) || pending->position >= position)
			return !is_repeated(reader) || pending->position == position ? pending : NULL;
	}
	return NULL;
}

static void
spool_combination(StringInfo bytes, FieldReader *readers, int64 position)
{
	resetStringInfo(bytes);
	for (int i = 0; i < count_readers(readers->projection); i++)
	{
		const PendingValue *pending = pending_at(&readers[i], position);

		if (pending == NULL)
			return;
		if (i < readers->projection->size - 1)
			appendBinaryStringInfoNT(bytes, (const char *) &pending->length,
									 sizeof(pending->length));
		appendBinaryStringInfoNT(bytes, pending->bytes, pending->length);
	}
	value_spool_write(readers->projection->spool, (Image){bytes->data, bytes->len});
}

static void
end_row(void *arg)
{
	ProjectionScan *scan = arg;
	ListCell *projection;
	ListCell *cell;

	foreach(projection, scan->composites)
	{
		FieldReader *readers = lfirst(projection);
		FieldReader *leader = readers;

		for (int i = 1; i < count_readers(readers->projection); i++)
			if (is_repeated(&readers[i]))
				leader = &readers[i];
		foreach(cell, leader->pending)
		{
			CHECK_FOR_INTERRUPTS();
			spool_combination(&scan->bytes, readers, ((PendingValue *) lfirst(cell))->position);
		}
		for (int i = 0; i < count_readers(readers->projection); i++)
			readers[i] =
				(FieldReader){readers[i].projection, readers[i].attribute, readers[i].field};
	}
}

/* Fills the spools of all of a collection's projections in one scan. */
void
spool_projections(Collection *collection, const List *projections)
{
	ProjectionScan scan = {collection->shape};
	ListCell *cell;

	foreach(cell, projections)
	{
		const Projection *projection = lfirst(cell);
		int count = count_readers(projection);
		FieldReader *readers = palloc(count * sizeof(FieldReader));

		for (int i = 0; i < count; i++)
		{
			const ComparedField *compared = i < projection->size ? &projection->fields[i] : NULL;
			Attribute *attribute =
				compared != NULL ? compared->attribute : projection->subset.attribute;

			readers[i] = (FieldReader){projection, attribute, compared};
			attribute->field->state = lappend(attribute->field->state, &readers[i]);
			shape_want(collection->shape, attribute->field);
		}
		if (count > 1)
			scan.composites = lappend(scan.composites, readers);
	}
	initStringInfo(&scan.bytes);
	shape_revisit(collection->shape, &(Visitor){spool_value, end_row, NULL, &scan});
	pfree(scan.bytes.data);
}
