/*
 * sides.c
 *	  The second pass over a table: writes to tape the values of each side of each reference.
 *
 * The values of a side with several fields are held until the row ends.  Each of those fields
 * has one value for the row, or one for each member of the side's group.
 */
#include "compat.h"

#include "miscadmin.h"

#include "references/sides.h"

/* A value that is held. */
typedef struct Held
{
	int64 position; /* in its field's group */
	int length;
	char bytes[FLEXIBLE_ARRAY_MEMBER];
} Held;

/* A side's interest in one field. */
typedef struct Tap
{
	const Side *side;
	const Operand *operand;
	List *held; /* in the row's memory context */
	int next;	/* the first of those that is not used up */
} Tap;

typedef struct Recorder
{
	Shape *shape;
	List *composites; /* for each side of several fields, an array of its Taps */
	StringInfoData bytes;
} Recorder;

static void
record_value(void *arg, Field *field, const Value *value)
{
	Recorder *recorder = arg;
	StringInfo bytes = &recorder->bytes;
	ListCell *cell;

	foreach(cell, (List *) field->state)
	{
		Tap *tap = lfirst(cell);
		Held *held;

		resetStringInfo(bytes);
		if (!comparison_append_value(bytes, tap->operand->comparison, tap->operand->attribute,
									 value, tap->operand->coder))
			continue;
		if (tap->side->size == 1)
		{
			tape_write(tap->side->tape, (Image){bytes->data, bytes->len});
			continue;
		}
		held = palloc(offsetof(Held, bytes) + bytes->len);
		held->position = shape_position(recorder->shape, field->group);
		held->length = bytes->len;
		memcpy(held->bytes, bytes->data, bytes->len);
		tap->held = lappend(tap->held, held);
	}
}

static inline bool
is_repeated(const Tap *tap)
{
	return tap->operand->attribute->field->group != NULL;
}

/* A field's value for a member of the group, or NULL.  Members must be asked for in order. */
static const Held *
held_at(Tap *tap, int64 position)
{
	for (; tap->next < list_length(tap->held); tap->next++)
	{
		const Held *held = list_nth(tap->held, tap->next);

		if (!is_repeated(tap) || held->position >= position)
			return !is_repeated(tap) || held->position == position ? held : NULL;
	}
	return NULL;
}

static void
record_combination(StringInfo bytes, Tap *taps, int64 position)
{
	resetStringInfo(bytes);
	for (int i = 0; i < taps->side->size; i++)
	{
		const Held *held = held_at(&taps[i], position);

		if (held == NULL)
			return;
		if (i < taps->side->size - 1)
			appendBinaryStringInfoNT(bytes, (const char *) &held->length, sizeof(held->length));
		appendBinaryStringInfoNT(bytes, held->bytes, held->length);
	}
	tape_write(taps->side->tape, (Image){bytes->data, bytes->len});
}

static void
end_row(void *arg)
{
	Recorder *recorder = arg;
	ListCell *side;
	ListCell *cell;

	foreach(side, recorder->composites)
	{
		Tap *taps = lfirst(side);
		Tap *leader = taps;

		for (int i = 1; i < taps->side->size; i++)
			if (is_repeated(&taps[i]))
				leader = &taps[i];
		foreach(cell, leader->held)
		{
			CHECK_FOR_INTERRUPTS();
			record_combination(&recorder->bytes, taps, ((Held *) lfirst(cell))->position);
		}
		for (int i = 0; i < taps->side->size; i++)
			taps[i] = (Tap){taps[i].side, taps[i].operand};
	}
}

/* Fills the tapes of all of a collection's sides in one scan. */
void
record_sides(Collection *collection, const List *sides)
{
	Recorder recorder = {collection->shape};
	ListCell *cell;

	foreach(cell, sides)
	{
		const Side *side = lfirst(cell);
		Tap *taps = palloc(side->size * sizeof(Tap));

		for (int i = 0; i < side->size; i++)
		{
			Field *field = side->operands[i].attribute->field;

			taps[i] = (Tap){side, &side->operands[i]};
			field->state = lappend(field->state, &taps[i]);
			shape_want(field);
		}
		if (side->size > 1)
			recorder.composites = lappend(recorder.composites, taps);
	}
	initStringInfo(&recorder.bytes);
	shape_revisit(collection->shape, &(Visitor){record_value, end_row, NULL, &recorder});
	pfree(recorder.bytes.data);
}
