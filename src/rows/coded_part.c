/*
 * coded_part.c
 *	  Rows that one process has coded, on their way to another's encoder.
 *
 * A part holds a few thousand rows as codes of its own, and each field's distinct values in the
 * order in which they first occur, with their hashes.  Merging looks up each of those once.  If the
 * parts are merged in the order of their rows, every value gets the code, and keeps the spelling,
 * that it would if the rows were coded one by one.
 *
 * A part does not depend on those before it.  So the writer's dictionaries stay in the processor's
 * cache, and the work of merging is the same however many processes write.
 */
#include "compat.h"

#include "access/detoast.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "rows/coded_part.h"

typedef uint16 PartCode;

#define MAX_PART_ROWS PG_UINT16_MAX

/* A writer needs this much memory, and so much more for each field. */
#define MIN_MEMORY ((Size) 1 << 20)
#define MEMORY_PER_FIELD ((Size) 4096)

/* The parts of its memory that its rows of codes, its encoder and one row of the table may take. */
#define CODES_SHARE 16
#define ENCODER_SHARE 3
#define ROW_SHARE 16

#define PREFETCH_DISTANCE 12

/* The rows follow, each as its width and its codes, and then the fields. */
typedef struct PartHeader
{
	int nrows;
	int nfields;
	Size rows_size;
} PartHeader;

/* A path's name follows, and then the hashes, the lengths and the images of the values. */
typedef struct PartField
{
	int number;	  /* in the part's rows */
	int position; /* of its column */
	int name_size;
	int nvalues;
	int64 rows;
	int64 kinds[NUM_VALUE_KINDS];
} PartField;

struct PartWriter
{
	Budget *budget;
	const Scope *scope;
	Size memory;
	PartSender send;
	void *send_arg;
	List *varlenas; /* the positions of such columns */
	Encoder *encoder;

	/* The part so far.  Each piece of it is aligned, except for the rows. */
	char *buffer;
	Size size;
	Size capacity;
	int nrows;
};

Size
part_writer_min_memory(const Scope *scope)
{
	int nfields = scope->ncolumns;

	for (int i = 0; i < scope->ncolumns; i++)
		if (scope->columns[i].is_document)
			nfields = MAX_FIELDS;
	return MIN_MEMORY + nfields * MEMORY_PER_FIELD;
}

/* The result lasts until the part is next extended. */
static inline void *
extend(PartWriter *writer, Size size)
{
	writer->size += size;
	if (unlikely(writer->size > writer->capacity))
		writer->buffer =
			budget_reserve(writer->budget, writer->buffer, &writer->capacity, writer->size, 1);
	return writer->buffer + writer->size - size;
}

/* The writer keeps within "memory", and is freed with the budget.  The scope must outlast it. */
PartWriter *
part_writer_create(Budget *budget, const Scope *scope, Size memory, PartSender send, void *arg)
{
	PartWriter *writer = budget_resize(budget, NULL, sizeof(PartWriter));

	*writer = (PartWriter){budget, scope, memory, send, arg};
	for (int i = 0; i < scope->ncolumns; i++)
		if (get_typlen(scope->columns[i].type) == -1)
			writer->varlenas = lappend_int(writer->varlenas, i);
	writer->encoder = encoder_create(budget_within(budget), scope);
	extend(writer, sizeof(PartHeader));
	return writer;
}

/* Is a row of the table small enough?  This decodes nothing. */
bool
part_writer_can_take(const PartWriter *writer, const Row *row)
{
	Size size = 0;
	ListCell *cell;

	foreach(cell, writer->varlenas)
	{
		Datum value = row->values[lfirst_int(cell)];

		if (row->nulls[lfirst_int(cell)] || (VARATT_IS_SHORT(DatumGetPointer(value)) &&
											 !VARATT_IS_EXTERNAL(DatumGetPointer(value))))
			continue;
		size += toast_raw_datum_size(value);
	}
	return size <= writer->memory / ROW_SHARE;
}

static inline bool
encoder_is_full(const PartWriter *writer)
{
	return writer->encoder->budget->context->mem_allocated > writer->memory / ENCODER_SHARE;
}

static void
accept_row(void *arg, Row *row, int64 copies)
{
	PartWriter *writer = arg;
	const Code *codes = encoder_encode(writer->encoder, row, copies);
	int width = encoder_width(writer->encoder);
	PartCode *stored = extend(writer, (width + 1) * sizeof(PartCode));

	Assert(copies == 1);
	*stored++ = (PartCode) width;
	for (int field = 0; field < width; field++)
		stored[field] = (PartCode) codes[field];
	if (++writer->nrows == MAX_PART_ROWS || writer->size > writer->memory / CODES_SHARE ||
		encoder_is_full(writer))
		part_writer_flush(writer);
}

/* It sends a part whenever one is full. */
RowSink
part_writer_sink(PartWriter *writer)
{
	return (RowSink){accept_row, writer};
}

static inline void
append_aligned(PartWriter *writer, const void *data, Size size)
{
	memcpy(extend(writer, MAXALIGN(size)), data, size);
}

static void
write_field(PartWriter *writer, const TableField *field, const Dictionary *dictionary)
{
	PartField header = {field->number, field->column->position,
						field->column->is_document ? (int) strlen(field->name) + 1 : 0,
						(int) dictionary_size(dictionary), field->rows};
	uint32 *hashes = dictionary_hashes(dictionary);
	Size lengths;

	memcpy(header.kinds, field->kinds, sizeof(header.kinds));
	append_aligned(writer, &header, sizeof(header));
	append_aligned(writer, field->name, header.name_size);
	append_aligned(writer, hashes + 1, header.nvalues * sizeof(uint32));
	pfree(hashes);

	lengths = writer->size;
	extend(writer, MAXALIGN(header.nvalues * sizeof(uint32)));
	for (int i = 0; i < header.nvalues; i++)
	{
		Image stored = dictionary_stored(dictionary, i + 1);

		((uint32 *) (writer->buffer + lengths))[i] = (uint32) stored.length;
		append_aligned(writer, stored.bytes, stored.length);
	}
}

/* Sends the rows that have not been sent, if there are any. */
void
part_writer_flush(PartWriter *writer)
{
	Encoder *encoder = writer->encoder;
	PartHeader header = {writer->nrows, 0, MAXALIGN(writer->size) - sizeof(PartHeader)};
	bool was_full = encoder_is_full(writer);

	if (writer->nrows == 0)
		return;
	extend(writer, MAXALIGN(writer->size) - writer->size);
	for (int field = 0; field < encoder_width(encoder); field++)
	{
		Dictionary *dictionary = coder_dictionary(encoder_coder(encoder, field));

		if (dictionary_size(dictionary) == 0)
			continue;
		write_field(writer, encoder_field(encoder, field), dictionary);
		dictionary_reset(dictionary);
		header.nfields++;
	}
	memcpy(writer->buffer, &header, sizeof(header));
	writer->send(writer->send_arg, (Image){writer->buffer, writer->size});
	writer->size = sizeof(PartHeader);
	writer->nrows = 0;

	field_table_reset_counts(encoder->table);
	encoder->nrows = 0;
	if (was_full)
	{
		budget_release(encoder->budget);
		writer->encoder = encoder_create(budget_within(writer->budget), writer->scope);
	}
}

static inline const void *
take_aligned(const char **at, Size size)
{
	const char *piece = *at;

	*at += MAXALIGN(size);
	return piece;
}

/* Finds the encoder's own field, which may be new, and adds the part's counts to it. */
static const TableField *
merge_field(Encoder *encoder, const PartField *from, const char *name)
{
	FieldTable *table = encoder->table;
	FieldName parsed = {0};
	TableField *field;

	if (from->name_size > 0 && !field_name_parse(name, &parsed))
		elog(ERROR, "could not parse the name of field %s", name);
	field = field_table_enter(
		table, path_enter(table->tree, &encoder->scope->columns[from->position], parsed.steps));
	field->rows += from->rows;
	for (int kind = 0; kind < NUM_VALUE_KINDS; kind++)
		field->kinds[kind] += from->kinds[kind];
	field_table_note_change(table, field);
	return field;
}

/* Returns the dictionary's codes by the part's. */
static Code *
merge_values(Dictionary *dictionary, int nvalues, const char **at)
{
	const uint32 *hashes = take_aligned(at, nvalues * sizeof(uint32));
	const uint32 *lengths = take_aligned(at, nvalues * sizeof(uint32));
	Code *codes = palloc((nvalues + 1) * sizeof(Code));

	codes[NULL_CODE] = NULL_CODE;
	for (int i = 0; i < nvalues; i++)
	{
		if (i + PREFETCH_DISTANCE < nvalues)
			dictionary_expect_stored(dictionary, hashes[i + PREFETCH_DISTANCE]);
		codes[i + 1] = dictionary_code_stored(
			dictionary, (Image){take_aligned(at, lengths[i]), lengths[i]}, hashes[i]);
	}
	return codes;
}

/* Where a field of a part goes. */
typedef struct Translation
{
	int from;
	int to;
	const Code *codes;
} Translation;

/* Feeds the sink a part's rows.  This leaks into the current memory context. */
void
part_merge(const char *part, const CodeSink *sink)
{
	Encoder *encoder = sink->encoder;
	const PartHeader *header = take_aligned(&part, sizeof(PartHeader));
	const PartCode *stored = take_aligned(&part, header->rows_size);
	Translation *translations = palloc(header->nfields * sizeof(Translation));
	const Translation *end = translations + header->nfields;
	Code *row = palloc0(MAX_FIELDS * sizeof(Code));

	if (sink->make_room != NULL)
		sink->make_room(sink->arg);
	for (int i = 0; i < header->nfields; i++)
	{
		const PartField *from = take_aligned(&part, sizeof(PartField));
		int to = merge_field(encoder, from, take_aligned(&part, from->name_size))->number;

		translations[i] = (Translation){
			from->number, to,
			merge_values(coder_dictionary(encoder_coder(encoder, to)), from->nvalues, &part)};
		budget_poll(encoder->budget);
	}

	/* Rows only grow wider, so a field that one lacks is still NULL. */
	for (int i = 0; i < header->nrows; i++)
	{
		int width = *stored++;

		for (const Translation *field = translations; field < end && field->from < width; field++)
			row[field->to] = field->codes[stored[field->from]];
		stored += width;
		sink->accept(sink->arg, row);
	}
	encoder->nrows += header->nrows;
}
