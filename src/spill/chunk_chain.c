/*
 * chunk_chain.c
 *	  Chains of chunks, any number of which share one temporary file.
 *
 * Documents can have thousands of fields, too many for each to have a file and its buffer.  A chain
 * takes no memory, since each chunk tells where the next is.  Unlike one of the server's logical
 * tapes, it can be read any number of times, and while others are being written.
 */
#include "compat.h"

#include "spill/chunk_chain.h"

typedef struct ChunkHeader
{
	int64 next; /* at first the chunk's own end, which is right if its chain is the next to grow */
	int64 size;
} ChunkHeader;

/*
 * Makes a chunk of so many bytes, which the caller must append next.  They must begin with the
 * result, in whose place the offset of the next chunk will be found.
 */
int64
chunk_chain_link(ByteFile *file, ChunkChain *chain, int64 size)
{
	int64 start = file->size;

	if (chain->length++ == 0)
		chain->first = start;
	else if (chain->end != start)
		byte_file_write(file, chain->last, &start, sizeof(start));
	chain->last = start;
	return chain->end = start + size;
}

void
chunk_chain_append(ByteFile *file, ChunkChain *chain, const void *data, Size size)
{
	ChunkHeader header = {chunk_chain_link(file, chain, (int64) (sizeof(ChunkHeader) + size)),
						  (int64) size};

	byte_file_append(file, &header, sizeof(header));
	byte_file_append(file, data, size);
}

/* It reads the chunks that the chain has now. */
ChunkCursor
chunk_cursor_begin(ByteFile *file, const ChunkChain *chain)
{
	return (ChunkCursor){file, chain->first, chain->length};
}

/* Returns false if there is no further chunk.  It polls the budget. */
bool
chunk_cursor_next(ChunkCursor *cursor)
{
	ByteFile *file = cursor->file;
	ChunkHeader header;

	if (cursor->remaining == 0)
		return false;
	budget_poll(file->budget);
	byte_file_read(file, cursor->next, &header, sizeof(header));
	cursor->size = (Size) header.size;
	if (cursor->size > cursor->capacity)
	{
		cursor->data = budget_resize(file->budget, cursor->data, cursor->size);
		cursor->capacity = cursor->size;
	}
	byte_file_read(file, cursor->next + (int64) sizeof(header), cursor->data, cursor->size);
	cursor->next = header.next;
	cursor->remaining--;
	return true;
}

void
chunk_cursor_end(ChunkCursor *cursor)
{
	if (cursor->data != NULL)
		pfree(cursor->data);
}
