/*
 * value_spill.c
 *	  Keeps an encoder's dictionaries within memory, and the codes of a file of rows exact.
 *
 * When the dictionaries could no longer double, the largest is written out and starts afresh.  The
 * values that it had are a generation.  A field's codes go on counting from one generation to the
 * next, so a value has a code in each generation in which it occurs.  After the last row:
 *
 * 1. The values are read back in hash batches, each of which meets the generations in their order.
 *    A value that the batch has had before gives a correction, from this code to its first.
 * 2. The corrections are read back in hash batches of whole generations, and applied to the rows
 *    of those generations where they lie.
 *
 * So each value ends with the code of its first occurrence.  Only a generation's distinct values
 * are written, and a value that occurs in one generation alone needs no correction.
 *
 * A type that can only be sorted has no hash to split by.  Its values are read once for each
 * memoryful of them.
 */
#include "compat.h"

#include "utils/memutils.h"

#include "coded/value_spill.h"
#include "spill/byte_file.h"
#include "spill/hash_batches.h"
#include "support/progress.h"
#include "support/scratch.h"

/* To write out a smaller dictionary would gain next to nothing. */
#define MIN_SPILLED_SIZE 2048

typedef struct Generation
{
	Code base; /* its codes follow this one */
	Code count;
	RowCursor start;
	int64 end;		   /* of its rows */
	int64 first_entry; /* the number of its first ValueEntry */
	Code *new_codes;   /* while corrections are gathered; by code, less the base */
} Generation;

typedef struct SpilledField
{
	Dictionary *dictionary;
	Generation *generations; /* those that have been written out */
	Size ngenerations;
	Size capacity;
	Generation current;

	/* While a batch of values is read, the first code of each that the dictionary has. */
	Code *firsts;
	Size firsts_capacity;
} SpilledField;

/* A record of a hash batch.  The value follows, and is aligned. */
typedef struct ValueRecord
{
	int field;
	Code code;
} ValueRecord;

typedef struct Correction
{
	int field;
	Code code;
	Code first;
} Correction;

/* Where a value that is kept can be found. */
typedef struct ValueEntry
{
	int64 offset;
	uint32 length;
	uint32 hash;
} ValueEntry;

struct ValueSpill
{
	Budget *budget;
	Encoder *encoder;
	RowFile *rows;
	bool keep_values;
	SpilledField *fields;
	int nfields;
	Code *row;			 /* NULL until a dictionary has been written out */
	HashBatches *values; /* likewise */
	char *buffer;
	Size buffer_capacity;

	/* With keep_values. */
	ByteFile entries;
	ByteFile images;
};

ValueSpill *
value_spill_create(Budget *budget, Encoder *encoder, RowFile *rows, bool keep_values)
{
	ValueSpill *spill = budget_resize(budget, NULL, sizeof(ValueSpill));

	*spill =
		(ValueSpill){budget, encoder, rows, keep_values, .entries = {budget}, .images = {budget}};
	return spill;
}

static void
follow_new_fields(ValueSpill *spill)
{
	int nfields = encoder_width(spill->encoder);

	if (spill->nfields == nfields)
		return;
	spill->fields = budget_resize(spill->budget, spill->fields, nfields * sizeof(SpilledField));
	for (; spill->nfields < nfields; spill->nfields++)
		spill->fields[spill->nfields] =
			(SpilledField){coder_dictionary(encoder_coder(spill->encoder, spill->nfields))};
}

static char *
reserve_buffer(ValueSpill *spill, Size size)
{
	spill->buffer = budget_reserve(spill->budget, spill->buffer, &spill->buffer_capacity, size, 1);
	return spill->buffer;
}

static void
release_buffer(ValueSpill *spill)
{
	spill->buffer = budget_resize(spill->budget, spill->buffer, 0);
	spill->buffer_capacity = 0;
}

static void
write_value(ValueSpill *spill, ValueRecord record, Image stored, uint32 hash)
{
	char *buffer = reserve_buffer(spill, sizeof(record) + stored.length);

	memcpy(buffer, &record, sizeof(record));
	memcpy(buffer + sizeof(record), stored.bytes, stored.length);
	hash_batches_add(spill->values, hash, buffer, sizeof(record) + stored.length);
	if (spill->keep_values)
	{
		ValueEntry entry = {spill->images.size, stored.length, hash};

		byte_file_append(&spill->entries, &entry, sizeof(entry));
		byte_file_append(&spill->images, stored.bytes, stored.length);
	}
}

static void
end_generation(ValueSpill *spill, int number)
{
	SpilledField *field = &spill->fields[number];
	Generation ended = field->current;
	uint32 *hashes = dictionary_hashes(field->dictionary);

	ended.count = dictionary_size(field->dictionary);
	ended.end = spill->rows->nrows;
	ended.first_entry = spill->entries.size / (int64) sizeof(ValueEntry);
	dictionary_freeze(field->dictionary);
	for (Code code = 1; code <= ended.count; code++)
	{
		write_value(spill, (ValueRecord){number, ended.base + code},
					dictionary_stored(field->dictionary, code), hashes[code]);
		if (code % WORK_PIECE == 0)
			budget_poll(spill->budget);
	}
	pfree(hashes);
	release_buffer(spill);
	dictionary_clear(field->dictionary);

	field->generations = budget_reserve(spill->budget, field->generations, &field->capacity,
										field->ngenerations + 1, sizeof(Generation));
	field->generations[field->ngenerations++] = ended;
	field->current = (Generation){ended.base + ended.count,
								  .start = row_file_allow_recoding(spill->rows, number)};
}

/* One row can make all dictionaries grow, each of which has its old and new slots for a moment. */
static bool
can_grow(const ValueSpill *spill, Size size)
{
	return size + size / 3 <= budget_left(spill->budget);
}

/*
 * Call this between rows, whenever the dictionaries may have grown.  The codes that were given out
 * before must be in the file by now.
 */
void
value_spill_make_room(ValueSpill *spill)
{
	follow_new_fields(spill);
	for (;;)
	{
		Size total = 0;
		Size most = 0;
		int largest = 0;

		for (int field = 0; field < spill->nfields; field++)
		{
			Size size = dictionary_bytes(spill->fields[field].dictionary);

			total += size;
			largest = size > most ? field : largest;
			most = Max(most, size);
		}
		if (most < MIN_SPILLED_SIZE || can_grow(spill, total))
			return;
		if (row_file_leave_memory(spill->rows))
			continue;
		if (spill->values == NULL)
		{
			spill->values = hash_batches_create(spill->budget);
			spill->row = budget_resize(spill->budget, NULL, MAX_FIELDS * sizeof(Code));
		}
		end_generation(spill, largest);
	}
}

/* Turns the dictionaries' codes into those for the file.  The result lasts until the next call. */
const Code *
value_spill_shift(ValueSpill *spill, const Code *row)
{
	if (spill->row == NULL)
		return row;
	follow_new_fields(spill);
	for (int field = 0; field < spill->nfields; field++)
		spill->row[field] =
			row[field] != NULL_CODE ? row[field] + spill->fields[field].current.base : NULL_CODE;
	return spill->row;
}

/* The same for rows by field, in place. */
void
value_spill_shift_columns(ValueSpill *spill, Code **columns, int nrows)
{
	for (int field = 0; field < spill->nfields; field++)
	{
		Code base = spill->fields[field].current.base;

		for (int row = 0; base > 0 && row < nrows; row++)
			columns[field][row] += columns[field][row] != NULL_CODE ? base : 0;
	}
}

static Generation *
generation_of(const SpilledField *field, Code code)
{
	Size low = 0;
	Size high = field->ngenerations - 1;

	while (low < high)
	{
		Size middle = (low + high + 1) / 2;

		if (field->generations[middle].base < code)
			low = middle;
		else
			high = middle - 1;
	}
	return &field->generations[low];
}

static void
close_dictionaries_if_full(ValueSpill *spill)
{
	Size total = 0;

	for (const SpilledField *field = spill->fields; field < spill->fields + spill->nfields; field++)
		if (field->ngenerations > 0)
			total += dictionary_bytes(field->dictionary) + field->firsts_capacity * sizeof(Code);
	if (can_grow(spill, total))
		return;
	for (const SpilledField *field = spill->fields; field < spill->fields + spill->nfields; field++)
		if (field->ngenerations > 0)
			dictionary_close(field->dictionary);
}

/* Values that the dictionaries have no room for are left to a later batch.  Counts the others. */
static int64
find_corrections(ValueSpill *spill, HashBatches *corrections)
{
	Size checked_at = 0;
	int64 count = 0;
	BatchRecord record;

	while (hash_batches_read(spill->values, &record))
	{
		const ValueRecord *value = record.data;
		SpilledField *field = &spill->fields[value->field];
		Code known = dictionary_size(field->dictionary);
		Code code = dictionary_code_stored(
			field->dictionary, (Image){(const char *) (value + 1), record.size - sizeof(*value)},
			record.hash);

		count += code != NULL_CODE;
		if (code == NULL_CODE)
			hash_batches_add(spill->values, record.hash, record.data, record.size);
		else if (code <= known)
			hash_batches_add(
				corrections, generation_of(field, value->code)->base * MAX_FIELDS + value->field,
				&(Correction){value->field, value->code, field->firsts[code]}, sizeof(Correction));
		else
		{
			field->firsts = budget_reserve(spill->budget, field->firsts, &field->firsts_capacity,
										   (Size) code + 1, sizeof(Code));
			field->firsts[code] = value->code;
			if (budget_has_grown(spill->budget, &checked_at))
				close_dictionaries_if_full(spill);
		}
		reset_scratch(CurrentMemoryContext);
	}
	return count;
}

/*
 * The generations whose new codes there is no room for are left to a later batch.  The codes have a
 * budget of their own, since the call's would never give back the blocks of small arrays.
 */
static void
apply_corrections(ValueSpill *spill, HashBatches *corrections)
{
	Budget *budget = budget_within(spill->budget);
	List *generations = NIL;
	List *fields = NIL;
	bool is_full = false;
	BatchRecord record;

	while (hash_batches_read(corrections, &record))
	{
		const Correction *correction = record.data;
		Generation *generation = generation_of(&spill->fields[correction->field], correction->code);
		Size size = ((Size) generation->count + 1) * sizeof(Code);

		if (generation->new_codes == NULL)
		{
			is_full = is_full || (generations != NIL && !can_grow(spill, size));
			if (is_full)
			{
				hash_batches_add(corrections, record.hash, record.data, record.size);
				continue;
			}
			generation->new_codes = budget_resize(budget, NULL, size);
			for (Code code = 1; code <= generation->count; code++)
				generation->new_codes[code] = generation->base + code;
			generations = lappend(generations, generation);
			fields = lappend_int(fields, correction->field);
		}
		generation->new_codes[correction->code - generation->base] = correction->first;
	}
	for (int i = 0; i < list_length(generations); i++)
	{
		Generation *generation = list_nth(generations, i);

		row_file_recode(generation->start, generation->end, list_nth_int(fields, i),
						generation->base, generation->new_codes, generation->count);
		generation->new_codes = NULL;
	}
	budget_release(budget);
}

/* Empties the dictionaries that have been written out. */
static void
clear_spilled_dictionaries(ValueSpill *spill)
{
	for (SpilledField *field = spill->fields; field < spill->fields + spill->nfields; field++)
	{
		if (field->ngenerations == 0)
			continue;
		dictionary_clear(field->dictionary);
		field->firsts = budget_resize(spill->budget, field->firsts, 0);
		field->firsts_capacity = 0;
	}
}

/* The types' comparisons may leak, so this works in a context that is reset after each. */
static void
correct_codes(ValueSpill *spill, int64 ncodes)
{
	HashBatches *corrections = hash_batches_create(spill->budget);
	MemoryContext scratch =
		AllocSetContextCreate(spill->budget->context, "cod3 values", ALLOCSET_START_SMALL_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);

	progress_phase("matching values", ncodes);
	while (hash_batches_next(spill->values))
	{
		progress_advance(find_corrections(spill, corrections));
		clear_spilled_dictionaries(spill);
	}
	hash_batches_close(spill->values);
	spill->values = NULL;

	progress_phase("correcting codes", UNKNOWN_TOTAL);
	while (hash_batches_next(corrections))
	{
		apply_corrections(spill, corrections);
		MemoryContextReset(scratch);
	}
	hash_batches_close(corrections);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
}

/* Makes the codes of the finished file exact.  It may call the types' functions. */
void
value_spill_finish(ValueSpill *spill)
{
	int64 ncodes = 0;

	follow_new_fields(spill);
	for (int number = 0; number < spill->nfields; number++)
	{
		SpilledField *field = &spill->fields[number];

		if (field->ngenerations > 0)
			end_generation(spill, number);
		ncodes += field->current.base;
		if (!spill->keep_values)
			dictionary_clear(field->dictionary);
	}
	if (spill->values != NULL)
		correct_codes(spill, ncodes);
}

/* Follows encoder_arrange, once the spill is finished. */
void
value_spill_arrange(ValueSpill *spill, int nfields, const int *sources)
{
	SpilledField *fields = budget_resize(spill->budget, NULL, nfields * sizeof(SpilledField));

	for (int field = 0; field < nfields; field++)
		fields[field] = spill->fields[sources[field]];
	budget_resize(spill->budget, spill->fields, 0);
	spill->fields = fields;
	spill->nfields = nfields;
}

/* Has the field's dictionary been written out? */
bool
value_spill_has_field(const ValueSpill *spill, int field)
{
	return spill->fields[field].ngenerations > 0;
}

/* The value lasts until the next one is read. */
static Image
read_value(ValueSpill *spill, const Generation *generation, Code code, uint32 *hash)
{
	int64 number = generation->first_entry + (code - generation->base - 1);
	ValueEntry entry;

	Assert(spill->keep_values);
	byte_file_read(&spill->entries, number * (int64) sizeof(entry), &entry, sizeof(entry));
	byte_file_read(&spill->images, entry.offset, reserve_buffer(spill, (Size) entry.length + 1),
				   entry.length);
	*hash = entry.hash;
	return (Image){spill->buffer, entry.length};
}

/* Gives all codes of a field that was written out, in order, even those that were corrected. */
void
value_spill_visit(ValueSpill *spill, int field, ValueVisitor visit, void *arg)
{
	const SpilledField *spilled = &spill->fields[field];

	for (Size i = 0; i < spilled->ngenerations; i++)
	{
		const Generation *generation = &spilled->generations[i];

		for (Code code = generation->base + 1; code <= generation->base + generation->count; code++)
		{
			uint32 hash;
			Image stored = read_value(spill, generation, code, &hash);

			visit(arg, code, stored, hash);
			if (code % WORK_PIECE == 0)
				budget_poll(spill->budget);
		}
	}
}

void
value_spill_close(ValueSpill *spill)
{
	if (spill->values != NULL)
		hash_batches_close(spill->values);
	byte_file_close(&spill->entries);
	byte_file_close(&spill->images);
	release_buffer(spill);
}
