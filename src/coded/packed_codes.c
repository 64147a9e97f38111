/*
 * packed_codes.c
 *	  Writes and reads runs of codes that take 0, 1, 2 or 4 bytes each.
 *
 * The Makefile has the compiler vectorize these loops.
 */
#include "compat.h"

#include "coded/packed_codes.h"

/* Codes are converted in pieces of this many. */
#define PIECE_CODES 2048

CodeRange
code_range(const Code *codes, Size count)
{
	Code least = PG_UINT32_MAX;
	Code greatest = NULL_CODE;

	for (Size i = 0; i < count; i++)
	{
		least = Min(least, codes[i]);
		greatest = Max(greatest, codes[i]);
	}
	return (CodeRange){least, greatest};
}

uint8
packed_width(Code greatest)
{
	if (greatest > PG_UINT8_MAX)
		return greatest > PG_UINT16_MAX ? sizeof(Code) : sizeof(uint16);
	return greatest != NULL_CODE;
}

void
packed_codes_append(ByteFile *bytes, int width, const Code *codes, Size count)
{
	uint16 piece[PIECE_CODES];

	if (width == 0 || width == sizeof(Code))
	{
		byte_file_append(bytes, codes, count * width);
		return;
	}
	for (Size start = 0; start < count; start += PIECE_CODES)
	{
		Size length = Min(PIECE_CODES, count - start);
		const Code *from = codes + start;

		if (width == sizeof(uint8))
			for (Size i = 0; i < length; i++)
				((uint8 *) piece)[i] = (uint8) from[i];
		else
			for (Size i = 0; i < length; i++)
				piece[i] = (uint16) from[i];
		byte_file_append(bytes, piece, length * width);
	}
}

void
packed_codes_read(ByteFile *bytes, int64 offset, int width, Code *codes, Size count)
{
	uint16 piece[PIECE_CODES];

	if (width == 0)
		memset(codes, NULL_CODE, count * sizeof(Code));
	else if (width == sizeof(Code))
		byte_file_read(bytes, offset, codes, count * sizeof(Code));
	else
		for (Size start = 0; start < count; start += PIECE_CODES)
		{
			Size length = Min(PIECE_CODES, count - start);
			Code *to = codes + start;

			byte_file_read(bytes, offset + (int64) (start * width), piece, length * width);
			if (width == sizeof(uint8))
				for (Size i = 0; i < length; i++)
					to[i] = ((const uint8 *) piece)[i];
			else
				for (Size i = 0; i < length; i++)
					to[i] = piece[i];
		}
}
