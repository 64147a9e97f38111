/*
 * temporary_file.h
 *	  Reads back what was written to one of the server's temporary files.
 */
#ifndef COD3_TEMPORARY_FILE_H
#define COD3_TEMPORARY_FILE_H

#include "storage/buffile.h"

/* Reads exactly so many bytes, or with "may_end" returns false at the end of the file. */
static inline bool
temporary_file_read(BufFile *file, void *data, Size size, bool may_end)
{
	Size nread = BufFileRead(file, data, size);

	if (nread != size && (nread != 0 || !may_end))
		ereport(
			ERROR, errcode_for_file_access(),
			errmsg("could not read from temporary file: read only %zu of %zu bytes", nread, size));
	return nread == size;
}

/* Moves to a byte's position. */
static inline void
temporary_file_seek(BufFile *file, int64 position)
{
	if (BufFileSeekBlock(file, position / BLCKSZ) != 0 ||
		BufFileSeek(file, 0, position % BLCKSZ, SEEK_CUR) != 0)
		ereport(ERROR, errcode_for_file_access(), errmsg("could not seek in temporary file"));
}

#endif
