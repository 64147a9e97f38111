/*
 * coded_part.c
 *	  Rows that a parallel worker has coded, on their way to the leader's encoder.
 *
 * A part holds a few thousand rows as codes of its own, and each field's distinct values in the
 * order in which they first occur, with their hashes.  Merging looks up each of those once.  If the
 * parts are merged in the order of their rows, every value gets the code, and keeps the spelling,
 * that it would if the rows were coded one by one.
 */
#include "compat.h"

#include "rows/coded_part.h"
#include "rows/scan_worker.h"

#define PREFETCH_DISTANCE 12

/*
 * The rows follow in groups, and then the fields.  A group is one row or a batch, and has its
 * number of rows, their width, and their codes by field.
 */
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

typedef struct CodeWriter
{
	Encoder *encoder;
	ScanPart *part;
	int nrows;
} CodeWriter;

/* Where a field of a part goes. */
typedef struct Translation
{
	int from;
	int to;
	const Code *codes;
} Translation;

static void *
create_writer(Budget *budget, const Scope *scope, TupleDesc descriptor, ScanPart *part)
{
	CodeWriter *writer = budget_resize(budget, NULL, sizeof(CodeWriter));

	*writer = (CodeWriter){encoder_create(budget, scope), part};
	return writer;
}

/* Returns the place for the group's codes. */
static inline PartCode *
add_group(CodeWriter *writer, int nrows)
{
	int width = encoder_width(writer->encoder);
	PartCode *stored;

	if (writer->nrows == 0)
		part_extend(writer->part, sizeof(PartHeader));
	writer->nrows += nrows;
	stored = part_extend(writer->part, (2 + (Size) width * nrows) * sizeof(PartCode));
	*stored++ = (PartCode) nrows;
	*stored++ = (PartCode) width;
	return stored;
}

static void
write_batch(void *arg, const ColumnBatch *batch)
{
	CodeWriter *writer = arg;
	Code **codes = encoder_encode_batch(writer->encoder, batch);
	int nrows = batch->nrows;
	PartCode *stored = add_group(writer, nrows);

	for (int field = 0; field < encoder_width(writer->encoder); field++)
	{
		const Code *column = codes[field];

		for (int row = 0; row < nrows; row++)
			*stored++ = (PartCode) column[row];
	}
}

static void
write_row(void *arg, Row *row, int64 copies)
{
	CodeWriter *writer = arg;
	const Code *codes = encoder_encode(writer->encoder, row, copies);
	int width = encoder_width(writer->encoder);
	PartCode *stored = add_group(writer, 1);

	Assert(copies == 1);
	for (int field = 0; field < width; field++)
		stored[field] = (PartCode) codes[field];
}

static void
write_field(ScanPart *part, const TableField *field, const Dictionary *dictionary)
{
	PartField header = {field->number, field->column->position,
						field->column->is_document ? (int) strlen(field->name) + 1 : 0,
						(int) dictionary_size(dictionary), field->rows};
	uint32 *hashes = dictionary_hashes(dictionary);
	Size lengths;

	memcpy(header.kinds, field->kinds, sizeof(header.kinds));
	part_put(part, &header, sizeof(header));
	part_put(part, field->name, header.name_size);
	part_put(part, hashes + 1, header.nvalues * sizeof(uint32));
	pfree(hashes);

	lengths = part->size;
	part_extend(part, MAXALIGN(header.nvalues * sizeof(uint32)));
	for (int i = 0; i < header.nvalues; i++)
	{
		Image stored = dictionary_stored(dictionary, i + 1);

		((uint32 *) (part->bytes + lengths))[i] = (uint32) stored.length;
		part_put(part, stored.bytes, stored.length);
	}
}

static void
finish_part(void *arg)
{
	CodeWriter *writer = arg;
	Encoder *encoder = writer->encoder;
	ScanPart *part = writer->part;
	PartHeader header = {writer->nrows, 0, part->size - sizeof(PartHeader)};

	part_extend(part, MAXALIGN(part->size) - part->size);
	for (int field = 0; field < encoder_width(encoder); field++)
	{
		Dictionary *dictionary = coder_dictionary(encoder_coder(encoder, field));

		if (dictionary_size(dictionary) == 0)
			continue;
		write_field(part, encoder_field(encoder, field), dictionary);
		dictionary_reset(dictionary);
		header.nfields++;
	}
	memcpy(part->bytes, &header, sizeof(header));
	field_table_reset_counts(encoder->table);
	encoder->nrows = 0;
	writer->nrows = 0;
}

static void
run_worker(ParallelJob *job)
{
	scan_worker_run(job, &(PartWriterKind){create_writer, write_row, finish_part, write_batch});
}

PARALLEL_ENTRY(cod3_scan_code_rows, run_worker);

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
	const uint32 *hashes = part_take(at, nvalues * sizeof(uint32));
	const uint32 *lengths = part_take(at, nvalues * sizeof(uint32));
	Code *codes = palloc((nvalues + 1) * sizeof(Code));

	codes[NULL_CODE] = NULL_CODE;
	for (int i = 0; i < nvalues; i++)
	{
		if (i + PREFETCH_DISTANCE < nvalues)
			dictionary_expect_stored(dictionary, hashes[i + PREFETCH_DISTANCE]);
		codes[i + 1] = dictionary_code_stored(
			dictionary, (Image){part_take(at, lengths[i]), lengths[i]}, hashes[i]);
	}
	return codes;
}

/* The fields without a translation are NULL throughout the part. */
static void
merge_batch(const CodeSink *sink, const Translation *field, const Translation *end,
			const PartCode *stored, int nrows)
{
	int width = encoder_width(sink->encoder);
	Code **columns = palloc(width * sizeof(Code *));
	Code *space = palloc0((Size) width * nrows * sizeof(Code));

	for (int i = 0; i < width; i++)
		columns[i] = space + (Size) i * nrows;
	for (; field < end; field++)
	{
		const PartCode *from = stored + (Size) field->from * nrows;
		const Code *codes = field->codes;
		Code *to = columns[field->to];

		for (int row = 0; row < nrows; row++)
			to[row] = codes[from[row]];
	}
	sink->accept_columns(sink->arg, columns, nrows);
	pfree(space);
	pfree(columns);
}

static void
merge_part(void *arg, const char *part)
{
	const CodeSink *sink = arg;
	Encoder *encoder = sink->encoder;
	const PartHeader *header = part_take(&part, sizeof(PartHeader));
	const PartCode *stored = part_take(&part, header->rows_size);
	Translation *translations = palloc(header->nfields * sizeof(Translation));
	const Translation *end = translations + header->nfields;
	Code *row = palloc0(MAX_FIELDS * sizeof(Code));

	for (int i = 0; i < header->nfields; i++)
	{
		const PartField *from = part_take(&part, sizeof(PartField));
		int to = merge_field(encoder, from, part_take(&part, from->name_size))->number;

		translations[i] = (Translation){
			from->number, to,
			merge_values(coder_dictionary(encoder_coder(encoder, to)), from->nvalues, &part)};
		budget_poll(encoder->budget);
	}

	for (int done = 0; done < header->nrows;)
	{
		int nrows = *stored++;
		int width = *stored++;

		if (nrows > 1)
			merge_batch(sink, translations, end, stored, nrows);
		else
		{
			/* Rows only grow wider, so a field that one lacks is still NULL. */
			for (const Translation *field = translations; field < end && field->from < width;
				 field++)
				row[field->to] = field->codes[stored[field->from]];
			sink->accept(sink->arg, row);
		}
		stored += (Size) width * nrows;
		done += nrows;
	}
	encoder->nrows += header->nrows;
	if (sink->make_room != NULL)
		sink->make_room(sink->arg);
}

static void
accept_batch(void *arg, const ColumnBatch *batch)
{
	const CodeSink *sink = arg;

	sink->accept_columns(sink->arg, encoder_encode_batch(sink->encoder, batch), batch->nrows);
	if (sink->make_room != NULL)
		sink->make_room(sink->arg);
}

/* The sink must outlast the result. */
ScanPartSink
coded_part_sink(CodeSink *sink)
{
	return (ScanPartSink){"cod3_scan_code_rows", merge_part, sink,
						  scope_has_documents(sink->encoder->scope) ? NULL : accept_batch};
}
