/*
 * projection.c
 *	  Makes of each row the values that are compared at the ends of references.
 *
 * The values of a projection on several fields are pending until the row ends.  Each of those
 * fields has one value for the row, or one for each member of the projection's group.  The field of
 * a subset is read like one more of them, whose value is empty where it passes and else missing.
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
	Projection *projection;
	const Attribute *attribute;
	const ComparedField *field; /* NULL for that of the subset */
	List *pending;				/* in the row's memory context */
	int next;					/* the first of those that is not used up */
} FieldReader;

struct Projector
{
	const Shape *shape;
	ProjectionSink sink;
	void *arg;
	List **readers; /* by the number of their field */
	int nfields;
	List *composites; /* for each projection of several fields, an array of its FieldReaders */
	StringInfoData bytes;
};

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

void
projector_value(void *arg, Field *field, const Value *value)
{
	Projector *projector = arg;
	StringInfo bytes = &projector->bytes;
	ListCell *cell;

	if (field->base.number >= projector->nfields)
		return;
	foreach(cell, projector->readers[field->base.number])
	{
		FieldReader *reader = lfirst(cell);
		PendingValue *pending;

		resetStringInfo(bytes);
		if (reader->field != NULL ? !comparison_append_value(bytes, reader->field, value)
								  : !comparison_in_subset(&reader->projection->subset, value))
			continue;
		if (count_readers(reader->projection) == 1)
		{
			projector->sink(projector->arg, reader->projection, (Image){bytes->data, bytes->len});
			continue;
		}
		pending = palloc(offsetof(PendingValue, bytes) + bytes->len);
		pending->position = shape_position(projector->shape, field->group);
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
put_combination(Projector *projector, FieldReader *readers, int64 position)
{
	StringInfo bytes = &projector->bytes;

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
	projector->sink(projector->arg, readers->projection, (Image){bytes->data, bytes->len});
}

/* Finds the bytes of each field in one of a projection's values. */
void
projection_split_value(const Projection *projection, Image value, Image *parts)
{
	const char *next = value.bytes;

	for (int i = 0; i < projection->size - 1; i++)
	{
		int length;

		memcpy(&length, next, sizeof(length));
		parts[i] = (Image){next + sizeof(length), length};
		next += sizeof(length) + length;
	}
	parts[projection->size - 1] = (Image){next, value.bytes + value.length - next};
}

void
projector_end_row(void *arg)
{
	Projector *projector = arg;
	ListCell *projection;
	ListCell *cell;

	foreach(projection, projector->composites)
	{
		FieldReader *readers = lfirst(projection);
		FieldReader *leader = readers;

		for (int i = 1; i < count_readers(readers->projection); i++)
			if (is_repeated(&readers[i]))
				leader = &readers[i];
		foreach(cell, leader->pending)
		{
			CHECK_FOR_INTERRUPTS();
			put_combination(projector, readers, ((PendingValue *) lfirst(cell))->position);
		}
		for (int i = 0; i < count_readers(readers->projection); i++)
			readers[i] =
				(FieldReader){readers[i].projection, readers[i].attribute, readers[i].field};
	}
}

/*
 * Has the shape want the projections' fields.  The projector lies in the current memory context,
 * and is good until a field is dropped from the shape.
 */
Projector *
projector_create(const Shape *shape, const List *projections, ProjectionSink sink, void *arg)
{
	Projector *projector = palloc(sizeof(Projector));
	int nfields = shape->table->nfields;
	ListCell *cell;

	*projector = (Projector){shape, sink, arg, palloc0(nfields * sizeof(List *)), nfields};
	initStringInfo(&projector->bytes);
	foreach(cell, projections)
	{
		Projection *projection = lfirst(cell);
		int count = count_readers(projection);
		FieldReader *readers = palloc(count * sizeof(FieldReader));

		for (int i = 0; i < count; i++)
		{
			const ComparedField *compared = i < projection->size ? &projection->fields[i] : NULL;
			Attribute *attribute =
				compared != NULL ? compared->attribute : projection->subset.attribute;
			List **of_field = &projector->readers[attribute->field->base.number];

			readers[i] = (FieldReader){projection, attribute, compared};
			*of_field = lappend(*of_field, &readers[i]);
			shape_want(shape, attribute->field);
		}
		if (count > 1)
			projector->composites = lappend(projector->composites, readers);
	}
	return projector;
}
