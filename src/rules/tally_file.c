/*
 * tally_file.c
 *	  Tallies in a temporary file, read back in order, with one spelling for values that are equal.
 *
 * A coder shows a value as it was first met, so 1.0 stands for a later 1.00 in any group.  To do
 * the same without a coder that holds all values, a field's values are sorted by their hash, or by
 * themselves if their type has none, and then by their place.  Each that is spelled unlike the
 * first of its equals gives a correction.  Those are sorted by place, and applied as the file is
 * read.
 */
#include "compat.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "rules/tally_file.h"
#include "spill/record_sort.h"
#include "spill/record_spool.h"
#include "support/flat_copy.h"

struct TallyFile
{
	Budget *budget;
	const TallyShape *shape;
	ByteFile contents;
	RecordSpool *spool;
	StringInfoData bytes; /* of one tally */

	/* The tally that was read last. */
	RecordCursor cursor;
	Tally tally;
	int64 place;
	MemoryContext tally_context;

	RecordSort *corrections; /* by place and field, the image to read there */
	SortedRecord next;		 /* correction; it has no keys if there is none */
};

/* Unless an error comes first, the result must be closed before the budget is released. */
TallyFile *
tally_file_create(Budget *budget, const TallyShape *shape)
{
	Budget *own = budget_within(budget);
	MemoryContext caller = MemoryContextSwitchTo(own->context);
	TallyFile *file = flat_copy(&((TallyFile){own, shape, {own}}));

	byte_file_leave_memory(&file->contents);
	file->spool = record_spool_create(own, &file->contents);
	initStringInfo(&file->bytes);
	file->tally.values = palloc(shape->nfields * sizeof(ValueImage));
	file->tally_context = AllocSetContextCreate(own->context, "cod3 tally", ALLOCSET_SMALL_SIZES);
	MemoryContextSwitchTo(caller);
	return file;
}

void
tally_file_add(TallyFile *file, const Tally *tally)
{
	tally_write(&file->bytes, file->shape, tally);
	record_spool_add(file->spool, file->bytes.data, file->bytes.len);
}

static void
rewind_file(TallyFile *file)
{
	file->cursor = record_cursor_begin(file->spool);
	file->place = 0;
}

static void
read_correction(TallyFile *file)
{
	if (!record_sort_read(file->corrections, &file->next))
		file->next.keys = NULL;
}

/*
 * Returns NULL at the end.  The tally lasts until the next is read, as does what is allocated in
 * the memory context that this makes current.
 */
static Tally *
read_tally(TallyFile *file)
{
	const char *bytes;
	Size size;

	CHECK_FOR_INTERRUPTS();
	MemoryContextSwitchTo(file->tally_context);
	MemoryContextReset(file->tally_context);
	if (!record_cursor_read(&file->cursor, &bytes, &size))
		return NULL;
	tally_read(&file->tally, file->shape, bytes);
	file->place++;
	return &file->tally;
}

/* Sorts the values that could have another spelling.  Each record is a method and an image. */
static RecordSort *
sort_values(TallyFile *file, int field)
{
	Coder *model = file->shape->models[field];
	Equality *equality = coder_equality(model);
	bool has_hash = equality == NULL || equality->method != EQUAL_BY_SORT;
	RecordSort *sort = record_sort_create(file->budget, 2,
										  (Oid[]){has_hash ? INT4OID : coder_type(model), INT8OID},
										  has_hash ? InvalidOid : equality->collation);
	const Tally *tally;

	for (rewind_file(file); (tally = read_tally(file)) != NULL;)
	{
		ValueImage value = tally->values[field];
		Datum keys[2] = {0, Int64GetDatum(file->place)};
		char *tagged;

		if (value.image.bytes == NULL || images_are_canonical(value.method))
			continue;
		keys[0] = has_hash ? UInt32GetDatum(value_image_lookup_hash(equality, value))
						   : value_image_datum(equality, value);
		tagged = palloc(value.image.length + 1);
		tagged[0] = (char) value.method;
		memcpy(tagged + 1, value.image.bytes, value.image.length);
		record_sort_add(sort, (SortedRecord){keys, tagged, value.image.length + 1});
	}
	return sort;
}

static const ValueImage *
find_equal(const List *values, Equality *equality, ValueImage value)
{
	ListCell *cell;

	foreach(cell, values)
		if (value_images_compare(equality, *(const ValueImage *) lfirst(cell), value) == 0)
			return lfirst(cell);
	return NULL;
}

static void
find_corrections(TallyFile *file, int field)
{
	Equality *equality = coder_equality(file->shape->models[field]);
	RecordSort *sort = sort_values(file, field);
	MemoryContext run_context =
		AllocSetContextCreate(file->budget->context, "cod3 spellings", ALLOCSET_SMALL_SIZES);
	List *firsts = NIL; /* the spellings of the values that have the last hash */
	uint32 hash = 0;
	SortedRecord record;

	while (record_sort_read(sort, &record))
	{
		ValueImage value = {record.data[0], {record.data + 1, record.size - 1}};
		const ValueImage *first = find_equal(firsts, equality, aligned_image(value));

		if (first == NULL)
		{
			if (value.method == EQUAL_BY_SORT || DatumGetUInt32(record.keys[0]) != hash)
			{
				MemoryContextReset(run_context);
				firsts = NIL;
			}
			hash = DatumGetUInt32(record.keys[0]);
			MemoryContextSwitchTo(run_context);
			value.image.bytes =
				memcpy(palloc(value.image.length), value.image.bytes, value.image.length);
			firsts = lappend(firsts, flat_copy(&value));
			MemoryContextSwitchTo(file->tally_context);
		}
		else if (compare_images(first->image, value.image) != 0)
			record_sort_add(file->corrections,
							(SortedRecord){(Datum[]){record.keys[1], Int32GetDatum(field)},
										   first->image.bytes, first->image.length});
		MemoryContextReset(file->tally_context);
	}
	MemoryContextDelete(run_context);
	record_sort_close(sort);
}

/* Ends the writing.  In these fields, each value will be read as the first that equals it. */
void
tally_file_respell(TallyFile *file, const Bitmapset *fields)
{
	MemoryContext caller = CurrentMemoryContext;

	file->corrections = record_sort_create(file->budget, 2, (Oid[]){INT8OID, INT4OID}, InvalidOid);
	for (int field = -1; (field = bms_next_member(fields, field)) >= 0;)
		find_corrections(file, field);
	MemoryContextSwitchTo(caller);
	read_correction(file);
	rewind_file(file);
}

/* The tally lasts until the next is read.  Returns NULL at the end. */
const Tally *
tally_file_read(TallyFile *file)
{
	MemoryContext caller = CurrentMemoryContext;
	Tally *tally = read_tally(file);

	while (tally != NULL && file->next.keys != NULL &&
		   DatumGetInt64(file->next.keys[0]) == file->place)
	{
		tally->values[DatumGetInt32(file->next.keys[1])].image = (Image){
			memcpy(palloc(file->next.size), file->next.data, file->next.size), file->next.size};
		read_correction(file);
	}
	MemoryContextSwitchTo(caller);
	return tally;
}

void
tally_file_close(TallyFile *file)
{
	if (file->corrections != NULL)
		record_sort_close(file->corrections);
	byte_file_close(&file->contents);
	budget_release(file->budget);
}
