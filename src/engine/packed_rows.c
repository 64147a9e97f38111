/*
 * packed_rows.c
 *	  Lays out packed rows, and moves codes into and out of them.
 */
#include "packed_rows.h"

#include <string.h>

/* The layout starts as all zeros.  Returns false if it has no room for the field. */
bool
layout_add_field(RowLayout *layout, Code greatest)
{
	int bytes = greatest <= UINT8_MAX ? 1 : greatest <= UINT16_MAX ? 2 : 4;

	if (layout->row_bytes + bytes > MAX_PACKED_BYTES)
		return false;
	layout->fields[layout->nfields++] =
		(PackedField){layout->row_bytes, bytes, (size_t) greatest + 1};
	layout->first_bytes |= (ByteMask) 1 << layout->row_bytes;
	layout->row_bytes += bytes;
	layout->last_bytes |= (ByteMask) 1 << (layout->row_bytes - 1);
	return true;
}

/* The fields may include the identity. */
ByteMask
layout_bytes_of(const RowLayout *layout, FieldWord fields)
{
	ByteMask mask = 0;

	foreach_field(field, 1, &fields)
		mask |= field == layout->nfields ? IDENTITY_BYTE
										 : (((ByteMask) 1 << layout->fields[field].bytes) - 1)
											   << layout->fields[field].offset;
	return mask;
}

/* The fields whose last bytes are in the mask. */
FieldWord
layout_fields_of(const RowLayout *layout, ByteMask mask)
{
	FieldWord fields = 0;

	for (int field = 0; field < layout->nfields; field++)
		fields |= (mask >> (layout->fields[field].offset + layout->fields[field].bytes - 1) & 1)
				  << field;
	return fields;
}

/* A number above every code of every field. */
size_t
layout_count_codes(const RowLayout *layout)
{
	size_t ncodes = 0;

	for (int field = 0; field < layout->nfields; field++)
		ncodes = GREATER(ncodes, layout->fields[field].ncodes);
	return ncodes;
}

/* The bytes for so many rows.  Kernels read whole vectors, and so past the last row. */
size_t
layout_size(const RowLayout *layout, RowId nrows)
{
	return (size_t) nrows * layout->row_bytes + MAX_PACKED_BYTES + 1;
}

/* The bytes must have room for the rows, which come as an array for each field. */
void
packed_rows_append(PackedRows *rows, Code *const *columns, RowId count)
{
	size_t stride = rows->layout.row_bytes;
	uint8_t *first = rows->bytes + rows->nrows * stride;

	for (int field = 0; field < rows->layout.nfields; field++)
	{
		const Code *codes = columns[field];
		uint8_t *to = first + rows->layout.fields[field].offset;

		if (rows->layout.fields[field].bytes == sizeof(uint8_t))
			for (size_t i = 0; i < count; i++)
				to[i * stride] = (uint8_t) codes[i];
		else if (rows->layout.fields[field].bytes == sizeof(uint16_t))
			for (size_t i = 0; i < count; i++)
				memcpy(to + i * stride, &(uint16_t){(uint16_t) codes[i]}, sizeof(uint16_t));
		else
			for (size_t i = 0; i < count; i++)
				memcpy(to + i * stride, &codes[i], sizeof(Code));
	}
	rows->nrows += count;
	memset(first + count * stride, 0, MAX_PACKED_BYTES + 1);
}

/* Writes a field's code for each of the chosen rows. */
void
packed_rows_gather(const PackedRows *rows, int field, const RowId *chosen, size_t count,
				   Code *codes)
{
	size_t stride = rows->layout.row_bytes;
	const uint8_t *from = rows->bytes + rows->layout.fields[field].offset;

	if (rows->layout.fields[field].bytes == sizeof(uint8_t))
		for (size_t i = 0; i < count; i++)
			codes[i] = from[chosen[i] * stride];
	else if (rows->layout.fields[field].bytes == sizeof(uint16_t))
		for (size_t i = 0; i < count; i++)
		{
			uint16_t code;

			memcpy(&code, from + chosen[i] * stride, sizeof(code));
			codes[i] = code;
		}
	else
		for (size_t i = 0; i < count; i++)
			memcpy(&codes[i], from + chosen[i] * stride, sizeof(Code));
}
