/*
 * value_cells.c
 *	  The values of a dictionary, by their codes.
 */
#include "compat.h"

#include "fields/value_cells.h"

void
cells_init(ValueCells *values, Budget *budget, bool are_words)
{
	*values = (ValueCells){budget, are_words, .count = 1};
	values->cells = budget_reserve(budget, NULL, &values->capacity, 1, sizeof(uint64));
}

/* Forgets the values, and keeps their memory. */
void
cells_reset(ValueCells *values)
{
	values->count = 1;
	values->arena_used = 0;
}

void
cells_free(ValueCells *values)
{
	budget_resize(values->budget, values->arena, 0);
	pfree(values->cells);
}

Size
cells_bytes(const ValueCells *values)
{
	return values->capacity * sizeof(uint64) + values->arena_capacity;
}

/* Stores the probe under the next code. */
Code
cells_store_probe(ValueCells *values)
{
	uint64 cell = values->cells[PROBE];

	if (values->count > MAX_CODE)
		budget_check(values->budget, SIZE_MAX);
	if (!values->are_words && cell_tag(cell) == IN_ARENA)
	{
		Image image = values->probe;
		Size offset = values->arena_used;

		values->arena_used += ARENA_HEADER + MAXALIGN(image.length);
		values->arena = budget_reserve(values->budget, values->arena, &values->arena_capacity,
									   values->arena_used, 1);
		*(uint32 *) (values->arena + offset) = (uint32) image.length;
		memcpy(values->arena + offset + ARENA_HEADER, image.bytes, image.length);
		cell = arena_cell(offset);
	}
	if (unlikely(values->count == values->capacity))
		values->cells = budget_reserve(values->budget, values->cells, &values->capacity,
									   values->count + 1, sizeof(uint64));
	values->cells[values->count] = cell;
	return (Code) values->count++;
}

/* Moves the surviving cells and images down over the others. */
void
cells_squeeze(ValueCells *values, const Code *new_codes, size_t ncodes)
{
	Size kept = 1;

	values->arena_used = 0;
	for (Code code = 1; code < Min(ncodes, values->count); code++)
	{
		uint64 cell = values->cells[code];

		if (new_codes[code] == NULL_CODE)
			continue;
		if (!values->are_words && cell_tag(cell) == IN_ARENA)
		{
			Image image = cells_image(values, code);

			memmove(values->arena + values->arena_used, image.bytes - ARENA_HEADER,
					ARENA_HEADER + image.length);
			cell = arena_cell(values->arena_used);
			values->arena_used += ARENA_HEADER + MAXALIGN(image.length);
		}
		values->cells[kept++] = cell;
	}

	values->count = values->capacity = kept;
	values->cells = budget_resize(values->budget, values->cells, kept * sizeof(uint64));
	values->arena_capacity = values->arena_used;
	values->arena = budget_resize(values->budget, values->arena, values->arena_used);
}
