/*
 * cluster_pieces.c
 *	  Brings paged clusters into memory a few at a time, with their codes in one field.
 *
 * Most rules are refuted by their first clusters, so the pieces begin small and grow.  Codes are
 * gathered for a span of rows that is at least the piece.  Where that had to read much of the
 * column, the next span is longer, so a column is read only a logarithmic number of times.
 */
#include "compat.h"

#include "coded/cluster_pieces.h"
#include "fields/dictionary.h"

/* A row of a piece takes some 60 bytes, so a piece takes at most an eighth of the limit. */
#define LIMIT_PER_ROW 512
#define MAX_PIECE_ROWS ((Size) 1 << 18)

#define FIRST_PIECE_ROWS 1024
#define GROWTH 4
#define MIN_ROWS_PER_READ 128

ClusterPieces *
cluster_pieces_create(Pager *pager, const Splitter *splitter)
{
	Budget *budget = budget_within(pager->budget);
	Size capacity = Min(budget_limit(budget) / LIMIT_PER_ROW, MAX_PIECE_ROWS);
	Size size = (capacity + 1) * sizeof(uint32);
	ClusterPieces *pieces = budget_resize(budget, NULL, sizeof(ClusterPieces));

	*pieces = (ClusterPieces){.budget = budget, .pager = pager, .capacity = capacity};
	pieces->codes = budget_resize(budget, NULL, size);
	pieces->replaced = budget_resize(budget, NULL, size);
	pieces->clusters.rows = budget_resize(budget, NULL, size);
	pieces->clusters.ends = budget_resize(budget, NULL, size / 2 + sizeof(uint32));
	for (RowId row = 0; row < capacity; row++)
		pieces->clusters.rows[row] = row;
	pieces->column = (Columns){1, (RowId) capacity, &pieces->codes, capacity + 1};
	splitter_init(&pieces->splitter, splitter->runtime, &pieces->column, splitter->distinct_nulls);
	return pieces;
}

void
cluster_pieces_free(ClusterPieces *pieces)
{
	paged_array_free(pieces->gathered);
	splitter_free(&pieces->splitter);
	budget_release(pieces->budget);
}

/* Only the first "max_rows" rows are read, so the last cluster may be cut short. */
void
cluster_pieces_start(ClusterPieces *pieces, const Clusters *source, Size max_rows,
					 PagedArray *field_codes)
{
	pieces->source = source;
	pieces->field_codes = field_codes;
	pieces->max_rows = Min(max_rows, source->nrows);
	pieces->end = pieces->next_cluster = pieces->gathered_end = pieces->span = 0;
	pieces->wanted_rows = Min(FIRST_PIECE_ROWS, pieces->capacity);
}

static void
choose_clusters(ClusterPieces *pieces)
{
	Clusters *own = &pieces->clusters;

	pieces->start = pieces->end;
	own->count = 0;
	while (pieces->end < pieces->max_rows)
	{
		Size end = paged_word(pieces->source->paged_ends, pieces->next_cluster);

		end = Min(end, pieces->max_rows);
		if (own->count > 0 && end - pieces->start > pieces->wanted_rows)
			break;
		own->ends[own->count++] = (uint32) (end - pieces->start);
		pieces->end = end;
		pieces->next_cluster++;
	}
	own->nrows = pieces->end - pieces->start;
	pieces->is_giant = own->nrows > pieces->capacity;
	pieces->wanted_rows = Min(GROWTH * pieces->wanted_rows, pieces->capacity);
}

static void
gather_span(ClusterPieces *pieces)
{
	Size count =
		Min(Max(pieces->end - pieces->start, pieces->span), pieces->max_rows - pieces->start);
	uint64 nreads = pieces->pager->nreads;

	paged_array_free(pieces->gathered);
	pieces->gathered =
		paged_gather(pieces->field_codes, pieces->source->paged_rows, pieces->start, count);
	pieces->gathered_start = pieces->start;
	pieces->gathered_end = pieces->start + count;
	if (pieces->pager->nreads - nreads > count / MIN_ROWS_PER_READ)
		pieces->span = GROWTH * count;
	spend(pieces->splitter.runtime, 4 * count);
}

static void
replace_codes(ClusterPieces *pieces)
{
	Dictionary *numbers = dictionary_create(pieces->budget, DICTIONARY_WORDS, NULL, NULL);

	dictionary_reserve(numbers, (Code) pieces->clusters.nrows);
	pieces->replaced[NULL_CODE] = NULL_CODE;
	for (Code *code = pieces->codes; code < pieces->codes + pieces->clusters.nrows; code++)
	{
		Code original = *code;

		if (original != NULL_CODE)
			*code = dictionary_code_word(numbers, original);
		pieces->replaced[*code] = original;
	}
	dictionary_free(numbers);
	pieces->originals = pieces->replaced;
}

/* Returns false after the last piece. */
bool
cluster_pieces_next(ClusterPieces *pieces)
{
	Code highest = NULL_CODE;

	choose_clusters(pieces);
	if (pieces->clusters.count == 0)
		return false;
	if (pieces->end > pieces->gathered_end)
		gather_span(pieces);
	pieces->originals = NULL;
	if (pieces->is_giant)
		return true;

	paged_read(pieces->gathered, pieces->start - pieces->gathered_start, pieces->clusters.nrows,
			   pieces->codes);
	for (Size i = 0; i < pieces->clusters.nrows; i++)
		highest = Max(highest, pieces->codes[i]);
	if (highest > pieces->capacity)
		replace_codes(pieces);
	return true;
}
