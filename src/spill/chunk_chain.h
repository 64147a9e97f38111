/*
 * chunk_chain.h
 *	  Chains of chunks, any number of which share one temporary file.
 */
#ifndef COD3_CHUNK_CHAIN_H
#define COD3_CHUNK_CHAIN_H

#include "spill/byte_file.h"

/* All zero stands for an empty one. */
typedef struct ChunkChain
{
	int64 length; /* in chunks */
	int64 first;
	int64 last;
	int64 end; /* of the last */
} ChunkChain;

typedef struct ChunkCursor
{
	ByteFile *file;
	int64 next;
	int64 remaining;

	/* The chunk last read, maximally aligned. */
	char *data;
	Size size;
	Size capacity;
} ChunkCursor;

extern int64 chunk_chain_link(ByteFile *file, ChunkChain *chain, int64 size);
extern void chunk_chain_append(ByteFile *file, ChunkChain *chain, const void *data, Size size);

extern ChunkCursor chunk_cursor_begin(ByteFile *file, const ChunkChain *chain);
extern bool chunk_cursor_next(ChunkCursor *cursor);
extern void chunk_cursor_end(ChunkCursor *cursor);

#endif
