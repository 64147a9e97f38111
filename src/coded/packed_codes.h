/*
 * packed_codes.h
 *	  Writes and reads runs of codes that take 0, 1, 2 or 4 bytes each.
 */
#ifndef COD3_PACKED_CODES_H
#define COD3_PACKED_CODES_H

#include "engine/kernels.h"
#include "spill/byte_file.h"

typedef struct CodeRange
{
	Code least;
	Code greatest;
} CodeRange;

extern CodeRange code_range(const Code *codes, Size count);
extern uint8 packed_width(Code greatest);
extern void packed_codes_append(ByteFile *bytes, int width, const Code *codes, Size count);
extern void packed_codes_read(ByteFile *bytes, int64 offset, int width, Code *codes, Size count);

#endif
