/*
 * spilled_counts.c
 *	  The counts of a field's values in a temporary file, added up a part at a time.
 *
 * Counts are sums, so those of any rows can be written out, and the rest counted afresh.  A value
 * then has a record for each time that it was spilled, and a common value has few.
 *
 * To add them up, the records are split into hash batches until each is sure to fit in memory.
 * A type that has an order but no hash is sorted, and cut where one value ends.
 */
#include "compat.h"

#include "utils/memutils.h"

#include "schema/spilled_counts.h"
#include "spill/hash_batches.h"
#include "spill/record_sort.h"
#include "support/scratch.h"

/* A part is meant to take this share of the memory left, and may take twice that as it grows. */
#define PART_SHARE 3
#define MIN_PART_SIZE ((Size) 16 * 1024)

/* The image of the form follows it. */
typedef struct FormRecord
{
	int64 copies;
	Spelling spelling;
	uint32 number;
	uint32 length : 28;
	uint32 method : 4;
} FormRecord;

#define MAX_FORM_LENGTH ((1 << 28) - 1)

typedef struct CountsReader
{
	Budget *budget;
	const ColumnType *type;
	Equality *equality; /* NULL for a path */
	PartSink sink;
	MemoryContext scratch; /* the current one, except for the sink; reset after each record */

	RecordCursor cursor;
	HashBatches *batches;
	bool in_batch; /* do the records come from there, and no longer from the cursor? */
	CountsPart part;
} CountsReader;

static inline Size
record_size(const FormRecord *record)
{
	return sizeof(FormRecord) + record->length;
}

static inline ValueImage
record_form(const FormRecord *record)
{
	return (ValueImage){record->method, {(const char *) (record + 1), record->length}};
}

static void
write_form(void *arg, Code code, const CountedForm *counted)
{
	SpilledCounts *spilled = arg;
	Image image = counted->form.image;
	FormRecord record = {counted->copies, counted->spelling, (uint32) (spilled->nvalues + code),
						 image.length, counted->form.method};
	char *place;

	if (image.length > MAX_FORM_LENGTH)
		budget_check(spilled->forms.budget, SIZE_MAX);
	place = record_spool_extend(&spilled->forms, record_size(&record));
	memcpy(place, &record, sizeof(record));
	memcpy(place + sizeof(record), image.bytes, image.length);
}

/* Writes a copy of the counts, which must all be of the same type. */
void
spilled_counts_add(SpilledCounts *spilled, const ValueCounts *counts)
{
	value_counts_list_forms(counts, write_form, spilled);
	record_spool_flush(&spilled->forms);
	spilled->nvalues += value_counts_last_code(counts);
}

/* Returns NULL after the last.  "hash" may be NULL. */
static inline const FormRecord *
next_record(CountsReader *reader, uint32 *hash)
{
	const FormRecord *record;
	BatchRecord batched;

	reset_scratch(reader->scratch);
	if (reader->in_batch)
	{
		if (!hash_batches_read(reader->batches, &batched))
			return NULL;
		if (hash != NULL)
			*hash = batched.hash;
		return batched.data;
	}
	record = record_cursor_read_aligned(&reader->cursor);
	if (record != NULL && hash != NULL)
		*hash = value_image_lookup_hash(reader->equality, record_form(record));
	return record;
}

static Size
choose_part_size(const Budget *budget)
{
	return Max(budget_left(budget) / PART_SHARE, MIN_PART_SIZE);
}

static void
begin_part(CountsReader *reader, Size nrecords)
{
	CountsPart *part = &reader->part;

	*part = (CountsPart){budget_within(reader->budget)};
	part->counts = value_counts_create(part->budget, reader->type);
	value_counts_reserve(part->counts, (Code) nrecords);
}

static inline void
add_to_part(CountsPart *part, const FormRecord *record)
{
	Code code = value_counts_add_form(
		part->counts, &(CountedForm){record_form(record), record->spelling, record->copies});

	if (part->norigins == part->origins_capacity)
		part->origins = budget_reserve(part->budget, part->origins, &part->origins_capacity,
									   part->norigins + 1, sizeof(ValueOrigin));
	part->origins[part->norigins++] = (ValueOrigin){record->number, code};
}

static void
end_part(CountsReader *reader)
{
	MemoryContextSwitchTo(reader->part.budget->context);
	reader->sink.accept(reader->sink.arg, &reader->part);
	MemoryContextSwitchTo(reader->scratch);
	budget_release(reader->part.budget);
}

/* Would they fit even if no two were of the same value? */
static bool
records_fit(const CountsReader *reader, BatchSize size)
{
	return size.bytes + size.records * (VALUE_OVERHEAD - (int64) sizeof(FormRecord)) +
			   size.records * (int64) sizeof(ValueOrigin) <=
		   (int64) choose_part_size(reader->budget);
}

static void
read_as_part(CountsReader *reader, int64 expected)
{
	const FormRecord *record;

	begin_part(reader, expected);
	while ((record = next_record(reader, NULL)) != NULL)
		add_to_part(&reader->part, record);
	end_part(reader);
}

/* Returns false if all records have one hash, and so have all gone to the next batch. */
static bool
split_records(CountsReader *reader)
{
	const FormRecord *record;
	uint32 in_all = PG_UINT32_MAX;
	uint32 in_any = 0;
	uint32 hash;

	while ((record = next_record(reader, &hash)) != NULL)
	{
		hash_batches_add(reader->batches, hash, record, record_size(record));
		in_all &= hash;
		in_any |= hash;
	}
	return in_all != in_any;
}

static void
read_by_hash(CountsReader *reader)
{
	bool can_split;

	reader->batches = hash_batches_create(reader->budget);
	can_split = split_records(reader);
	reader->in_batch = true;
	while (hash_batches_next(reader->batches))
	{
		BatchSize size = hash_batches_size(reader->batches);
		bool fits = records_fit(reader, size);

		if (can_split && !fits)
			can_split = split_records(reader);
		else
		{
			read_as_part(reader, fits ? size.records : 0);
			can_split = true;
		}
	}
	hash_batches_close(reader->batches);
}

static bool
continues_part(const CountsReader *reader, const FormRecord *record, Size part_size)
{
	ValueCounts *counts = reader->part.counts;

	return value_counts_size(counts) + reader->part.norigins * sizeof(ValueOrigin) < part_size ||
		   value_images_compare(
			   reader->equality, record_form(record),
			   value_counts_first_form(counts, value_counts_last_code(counts), &(uint64){0})) == 0;
}

static void
read_in_order(CountsReader *reader)
{
	RecordSort *sort =
		record_sort_create(reader->budget, 1, &reader->type->id, reader->type->collation);
	const FormRecord *record;
	SortedRecord sorted;
	bool has_more;

	while ((record = next_record(reader, NULL)) != NULL)
	{
		Datum value = value_image_datum(reader->equality, record_form(record));

		record_sort_add(sort, (SortedRecord){&value, (const char *) record, record_size(record)});
	}
	for (has_more = record_sort_read(sort, &sorted); has_more; end_part(reader))
	{
		Size part_size = choose_part_size(reader->budget);

		begin_part(reader, 0);
		for (; has_more; has_more = record_sort_read(sort, &sorted))
		{
			reset_scratch(reader->scratch);
			record = memcpy(palloc(sorted.size), sorted.data, sorted.size);
			if (!continues_part(reader, record, part_size))
				break;
			add_to_part(&reader->part, record);
		}
	}
	record_sort_close(sort);
}

/* Gives the sink each value in exactly one part.  It may be called again. */
void
spilled_counts_read(SpilledCounts *spilled, const ColumnType *type, PartSink sink)
{
	Budget *budget = budget_within(spilled->forms.budget);
	CountsReader reader = {
		budget,
		type,
		.sink = sink,
		.scratch = AllocSetContextCreate(budget->context, "cod3 record", ALLOCSET_DEFAULT_SIZES),
		.cursor = record_cursor_begin(&spilled->forms),
	};
	MemoryContext caller = MemoryContextSwitchTo(reader.scratch);
	Equality equality;

	if (OidIsValid(type->id))
	{
		equality_init(&equality, budget->context, type->id, type->collation, false);
		reader.equality = &equality;
	}
	if (records_fit(&reader, (BatchSize){spilled->forms.count, spilled->forms.bytes}))
		read_as_part(&reader, spilled->forms.count);
	else if (reader.equality != NULL && equality.method == EQUAL_BY_SORT)
		read_in_order(&reader);
	else
		read_by_hash(&reader);
	MemoryContextSwitchTo(caller);
	budget_release(budget);
}
