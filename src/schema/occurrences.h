/*
 * occurrences.h
 *	  The codes that some of the rows have, or some members of a group, in memory or in a file.
 */
#ifndef COD3_OCCURRENCES_H
#define COD3_OCCURRENCES_H

#include "fields/dictionary.h"
#include "spill/chunk_chain.h"

typedef struct Occurrence
{
	uint32 position; /* see shape_position */
	Code code;
} Occurrence;

/* They ascend by position.  The caller sets the file and leaves the rest zero. */
typedef struct Occurrences
{
	ByteFile *file;
	ChunkChain spilled;
	Occurrence *latest; /* those after the spilled ones */
	Size nlatest;
	Size capacity;
} Occurrences;

typedef struct OccurrenceCursor
{
	const Occurrences *rest; /* NULL once the cursor has come to the latest */
	ChunkCursor chunks;
	Occurrence *unpacked;
	const Occurrence *at;
	const Occurrence *end;
} OccurrenceCursor;

/* Gets occurrences in their order, some at a time, and may change their codes. */
typedef void (*Recoder)(void *arg, Occurrence *occurrences, Size count);

extern void occurrences_spill(Occurrences *occurrences);
extern void occurrences_recode(Occurrences *occurrences, Recoder recode, void *arg);

extern OccurrenceCursor occurrence_cursor_begin(const Occurrences *occurrences);
extern bool occurrence_cursor_refill(OccurrenceCursor *cursor);
extern void occurrence_cursor_end(OccurrenceCursor *cursor);

/* Returns its place among the latest. */
static inline Size
occurrences_add(Occurrences *occurrences, uint32 position, Code code)
{
	if (occurrences->nlatest == occurrences->capacity)
		occurrences->latest =
			budget_reserve(occurrences->file->budget, occurrences->latest, &occurrences->capacity,
						   occurrences->nlatest + 1, sizeof(Occurrence));
	occurrences->latest[occurrences->nlatest] = (Occurrence){position, code};
	return occurrences->nlatest++;
}

/* Returns NULL_CODE if the position has none.  It must be no less than the one last asked for. */
static inline Code
occurrence_cursor_find(OccurrenceCursor *cursor, uint32 position)
{
	for (;; cursor->at++)
	{
		if (cursor->at == cursor->end && !occurrence_cursor_refill(cursor))
			return NULL_CODE;
		if (cursor->at->position >= position)
			return cursor->at->position == position ? cursor->at->code : NULL_CODE;
	}
}

#endif
