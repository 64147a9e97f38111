/*
 * occurrences.c
 *	  The codes that some of the rows have, or some members of a group, in memory or in a file.
 *
 * A chunk in the file has a count, so many codes, and then their positions.  If those have no gaps,
 * it has only the first.
 */
#include "compat.h"

#include "schema/occurrences.h"

#define CHUNK_OCCURRENCES 1000

static void
write_chunk(ByteFile *file, ChunkChain *chain, const Occurrence *occurrences, uint32 count)
{
	uint32 words[1 + 2 * CHUNK_OCCURRENCES];
	bool has_gaps = occurrences[count - 1].position - occurrences[0].position >= count;

	words[0] = count;
	for (uint32 i = 0; i < count; i++)
	{
		words[1 + i] = occurrences[i].code;
		words[1 + count + i] = occurrences[i].position;
	}
	chunk_chain_append(file, chain, words, (1 + count + (has_gaps ? count : 1)) * sizeof(uint32));
}

/* Returns how many it had. */
static uint32
unpack_chunk(const ChunkCursor *chunk, Occurrence *occurrences)
{
	const uint32 *words = (const uint32 *) chunk->data;
	uint32 count = words[0];
	const uint32 *positions = words + 1 + count;
	bool has_gaps = chunk->size > (2 + count) * sizeof(uint32);

	for (uint32 i = 0; i < count; i++)
		occurrences[i] = (Occurrence){has_gaps ? positions[i] : positions[0] + i, words[1 + i]};
	return count;
}

/* Moves the latest to the file. */
void
occurrences_spill(Occurrences *occurrences)
{
	Budget *budget = occurrences->file->budget;

	for (Size i = 0; i < occurrences->nlatest; i += CHUNK_OCCURRENCES)
	{
		write_chunk(occurrences->file, &occurrences->spilled, occurrences->latest + i,
					Min(occurrences->nlatest - i, CHUNK_OCCURRENCES));
		budget_poll(budget);
	}
	occurrences->latest = budget_resize(budget, occurrences->latest, 0);
	occurrences->nlatest = occurrences->capacity = 0;
}

void
occurrences_recode(Occurrences *occurrences, Recoder recode, void *arg)
{
	ChunkCursor chunks = chunk_cursor_begin(occurrences->file, &occurrences->spilled);
	Occurrence unpacked[CHUNK_OCCURRENCES];

	occurrences->spilled = (ChunkChain){0};
	while (chunk_cursor_next(&chunks))
	{
		uint32 count = unpack_chunk(&chunks, unpacked);

		recode(arg, unpacked, count);
		write_chunk(occurrences->file, &occurrences->spilled, unpacked, count);
	}
	chunk_cursor_end(&chunks);
	for (Size i = 0; i < occurrences->nlatest; i += CHUNK_OCCURRENCES)
	{
		recode(arg, occurrences->latest + i, Min(occurrences->nlatest - i, CHUNK_OCCURRENCES));
		budget_poll(occurrences->file->budget);
	}
}

/* NULL stands for no occurrences. */
OccurrenceCursor
occurrence_cursor_begin(const Occurrences *occurrences)
{
	if (occurrences == NULL)
		return (OccurrenceCursor){0};
	return (OccurrenceCursor){occurrences,
							  chunk_cursor_begin(occurrences->file, &occurrences->spilled)};
}

/* Returns false if there are no more. */
bool
occurrence_cursor_refill(OccurrenceCursor *cursor)
{
	const Occurrences *rest = cursor->rest;

	if (rest == NULL)
		return false;
	if (chunk_cursor_next(&cursor->chunks))
	{
		if (cursor->unpacked == NULL)
			cursor->unpacked =
				budget_resize(rest->file->budget, NULL, CHUNK_OCCURRENCES * sizeof(Occurrence));
		cursor->at = cursor->unpacked;
		cursor->end = cursor->at + unpack_chunk(&cursor->chunks, cursor->unpacked);
		return true;
	}
	cursor->rest = NULL;
	if (rest->nlatest == 0)
		return false;
	cursor->at = rest->latest;
	cursor->end = rest->latest + rest->nlatest;
	return true;
}

void
occurrence_cursor_end(OccurrenceCursor *cursor)
{
	chunk_cursor_end(&cursor->chunks);
	if (cursor->unpacked != NULL)
		pfree(cursor->unpacked);
}
