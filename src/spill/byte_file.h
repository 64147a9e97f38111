/*
 * byte_file.h
 *	  Bytes that can be read and rewritten at any offset, in memory or else in a temporary file.
 */
#ifndef COD3_BYTE_FILE_H
#define COD3_BYTE_FILE_H

#include "storage/buffile.h"
#include "storage/sharedfileset.h"

#include "support/budget.h"

/* The caller sets the first two members, and leaves the others zero. */
typedef struct ByteFile
{
	Budget *budget;
	Size max_resident; /* the size up to which it stays in memory */
	int64 size;

	char *bytes;
	Size capacity;
	BufFile *file;
	int64 position;		  /* of that file */
	dsm_segment *segment; /* once it is shared, holds its SharedFileSet */
} ByteFile;

typedef struct ByteFileHandle
{
	FileSet set;
	int64 size;
} ByteFileHandle;

extern void byte_file_write(ByteFile *file, int64 offset, const void *bytes, Size length);
extern void byte_file_read(ByteFile *file, int64 offset, void *bytes, Size length);
extern void byte_file_leave_memory(ByteFile *file);
extern bool byte_file_share(ByteFile *file, ByteFileHandle *handle);
extern void byte_file_open_shared(ByteFile *file, ByteFileHandle *handle);
extern void byte_file_close(ByteFile *file);

static inline void
byte_file_append(ByteFile *file, const void *bytes, Size length)
{
	byte_file_write(file, file->size, bytes, length);
}

#endif
