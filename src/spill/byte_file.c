/*
 * byte_file.c
 *	  Bytes that can be read and rewritten at any offset, in memory or else in a temporary file.
 *
 * The file counts against temp_file_limit.  It belongs to the resource owner under which it was
 * created, which removes it after an error.  Otherwise it must be closed.
 */
#include "compat.h"

#include <fcntl.h>

#include "miscadmin.h"

#include "spill/byte_file.h"
#include "spill/temporary_file.h"

/* So much is written between two checks for interrupts. */
#define PIECE_SIZE ((int64) 1 << 20)

#define SHARED_NAME "cod3"

void
byte_file_leave_memory(ByteFile *file)
{
	MemoryContext caller;

	if (file->file != NULL)
		return;
	caller = MemoryContextSwitchTo(file->budget->context);
	file->file = BufFileCreateTemp(false);
	MemoryContextSwitchTo(caller);

	for (int64 offset = 0; offset < file->size; offset += PIECE_SIZE)
	{
		CHECK_FOR_INTERRUPTS();
		BufFileWrite(file->file, file->bytes + offset, Min(PIECE_SIZE, file->size - offset));
	}
	file->position = file->size;
	file->bytes = budget_resize(file->budget, file->bytes, 0);
}

/* A relative seek need not know the file's segments, and keeps the buffer where it can. */
static void
prepare_access(ByteFile *file, int64 offset, Size length)
{
	if (offset != file->position &&
		BufFileSeek(file->file, 0, offset - file->position, SEEK_CUR) != 0)
		ereport(ERROR, errcode_for_file_access(), errmsg("could not seek in temporary file"));
	file->position = offset + (int64) length;
}

/* The offset must not lie beyond the end. */
void
byte_file_write(ByteFile *file, int64 offset, const void *bytes, Size length)
{
	int64 end = offset + (int64) length;

	Assert(offset <= file->size);
	if (length == 0)
		return;
	if (file->file == NULL && (uint64) end > file->max_resident)
		byte_file_leave_memory(file);
	if (file->file == NULL)
	{
		file->bytes = budget_reserve(file->budget, file->bytes, &file->capacity, end, 1);
		memcpy(file->bytes + offset, bytes, length);
	}
	else
	{
		prepare_access(file, offset, length);
		BufFileWrite(file->file, unconstify(void *, bytes), length);
	}
	file->size = Max(file->size, end);
}

void
byte_file_read(ByteFile *file, int64 offset, void *bytes, Size length)
{
	Assert(offset + (int64) length <= file->size);
	if (length == 0)
		return;
	if (file->file == NULL)
	{
		memcpy(bytes, file->bytes + offset, length);
		return;
	}
	prepare_access(file, offset, length);
	temporary_file_read(file->file, bytes, length, false);
}

/* An ordinary temporary file has no name by which others could open it, so it is copied. */
static void
move_to_file_set(ByteFile *file, dsm_segment *segment)
{
	SharedFileSet *set = dsm_segment_address(segment);
	MemoryContext caller = MemoryContextSwitchTo(file->budget->context);
	ByteFile moved = {file->budget, .segment = segment};
	PGAlignedBlock piece;

	SharedFileSetInit(set, segment);
	moved.file = BufFileCreateFileSet(&set->fs, SHARED_NAME);
	MemoryContextSwitchTo(caller);
	while (moved.size < file->size)
	{
		Size length = Min(BLCKSZ, file->size - moved.size);

		CHECK_FOR_INTERRUPTS();
		byte_file_read(file, moved.size, piece.data, length);
		byte_file_append(&moved, piece.data, length);
	}
	BufFileExportFileSet(moved.file);
	byte_file_close(file);
	*file = moved;
}

/*
 * Lets other processes read the file until it is closed.  It can no longer be written.  Returns
 * false if the server has no shared memory for that.
 */
bool
byte_file_share(ByteFile *file, ByteFileHandle *handle)
{
	if (file->segment == NULL)
	{
		dsm_segment *segment = dsm_create(sizeof(SharedFileSet), DSM_CREATE_NULL_IF_MAXSEGMENTS);

		if (segment == NULL)
			return false;
		move_to_file_set(file, segment);
	}
	*handle =
		(ByteFileHandle){((SharedFileSet *) dsm_segment_address(file->segment))->fs, file->size};
	return true;
}

/* For a file that has no bytes yet.  The handle must outlast it. */
void
byte_file_open_shared(ByteFile *file, ByteFileHandle *handle)
{
	MemoryContext caller = MemoryContextSwitchTo(file->budget->context);

	Assert(file->size == 0 && file->file == NULL);
	file->file = BufFileOpenFileSet(&handle->set, SHARED_NAME, O_RDONLY, false);
	file->size = handle->size;
	MemoryContextSwitchTo(caller);
}

void
byte_file_close(ByteFile *file)
{
	if (file->file != NULL)
		BufFileClose(file->file);
	if (file->segment != NULL)
		dsm_detach(file->segment);
	budget_resize(file->budget, file->bytes, 0);
	*file = (ByteFile){file->budget};
}
