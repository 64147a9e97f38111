/*
 * answer_format.c
 *	  How lists of field sets are stored.
 *
 * A number takes seven bits a byte, the lowest first, with the high bit set in all but its last
 * byte.  A set is its size, and then each field as its distance past the one before.  A list is
 * its length, and then its sets.
 */
#include "compat.h"

#include "fmgr.h"
#include "miscadmin.h"

#include "store/answer_format.h"

void
pack_begin(StringInfo packed)
{
	initStringInfo(packed);
	appendStringInfoSpaces(packed, VARHDRSZ);
}

void
pack_number(StringInfo packed, uint32 number)
{
	for (; number >= 0x80; number >>= 7)
		appendStringInfoCharMacro(packed, (char) (number | 0x80));
	appendStringInfoCharMacro(packed, (char) number);
}

void
pack_set(StringInfo packed, int words, const FieldWord *set)
{
	int next = 0;

	CHECK_FOR_INTERRUPTS();
	pack_number(packed, set_size(words, set));
	foreach_field(field, words, set)
	{
		pack_number(packed, field - next);
		next = field + 1;
	}
}

bytea *
pack_end(StringInfo packed)
{
	SET_VARSIZE(packed->data, packed->len);
	return (bytea *) packed->data;
}

StringInfoData
unpack_begin(Datum stored)
{
	bytea *bytes = DatumGetByteaPP(stored);

	return (StringInfoData){.data = VARDATA_ANY(bytes), .len = VARSIZE_ANY_EXHDR(bytes)};
}

/* The number must be below "limit". */
uint32
unpack_number(StringInfo packed, uint32 limit)
{
	uint64 number = 0;

	for (int shift = 0; shift < 32 && packed->cursor < packed->len; shift += 7)
	{
		unsigned char byte = packed->data[packed->cursor++];

		number |= (uint64) (byte & 0x7F) << shift;
		if (number >= limit)
			break;
		if (byte < 0x80)
			return (uint32) number;
	}
	ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED), errmsg("stored answer of a monitor is corrupt"),
			errhint("Call cod3_alter() on it, and it will rebuild."));
}

void
unpack_set(StringInfo packed, int nfields, FieldWord *set)
{
	int field = -1;

	CHECK_FOR_INTERRUPTS();
	set_clear(SET_WORDS(nfields), set);
	for (uint32 size = unpack_number(packed, nfields + 1); size > 0; size--)
	{
		field += 1 + (int) unpack_number(packed, nfields - field - 1);
		set_add(set, field);
	}
}

bytea *
pack_set_list(const SetList *list)
{
	StringInfoData packed;

	pack_begin(&packed);
	pack_number(&packed, list->count);
	for (size_t i = 0; i < list->count; i++)
		pack_set(&packed, list->words, set_list_at(list, i));
	return pack_end(&packed);
}

SetList
unpack_set_list(Budget *budget, Datum stored, int nfields)
{
	StringInfoData packed = unpack_begin(stored);
	SetList list = set_list_empty(SET_WORDS(nfields));

	list.count = list.capacity = unpack_number(&packed, packed.len);
	list.sets = budget_resize(budget, NULL, list.count * list.words * sizeof(FieldWord));
	for (size_t i = 0; i < list.count; i++)
		unpack_set(&packed, nfields, set_list_at(&list, i));
	return list;
}
