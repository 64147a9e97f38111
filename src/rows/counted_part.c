/*
 * counted_part.c
 *	  Rows or values whose copies a parallel worker has counted, on their way to the leader.
 *
 * Only values with the same bytes are taken for copies, so no spelling is lost, and no function of
 * a type is called.  Each row or value is given where the first of its copies was.
 *
 * A part has each column's distinct values.  After them come either the copies of each, or else the
 * distinct rows, as the values' numbers, and the copies of those.  Where a part shows that there
 * are few copies, the next ones are written without looking for any.
 */
#include "compat.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "fields/dictionary.h"
#include "rows/counted_part.h"
#include "rows/scan_worker.h"
#include "support/scratch.h"

/* Counting pauses for so many parts after one in which this share of the rows was distinct. */
#define PAUSE_PARTS 15
#define MOSTLY_DISTINCT 0.7

typedef struct CopyCounts
{
	Dictionary *dictionary;
	uint32 *copies; /* by code, less one */
	Size count;
	Size capacity;
	int pause; /* for how many more parts each is taken to be new */
} CopyCounts;

typedef struct CountWriter
{
	Budget *budget;
	ScanPart *part;
	TupleDesc descriptor;
	int nrows;
	CopyCounts *columns;
	CopyCounts rows; /* unused if values are counted */
	PartCode *codes;
} CountWriter;

typedef struct PartHeader
{
	int nrows;
	int ncolumns;
	int ndistinct;
} PartHeader;

/* The values follow, each aligned and in the form of a datum, and then their copies. */
typedef struct PartColumn
{
	int nvalues;
	int16 length;
	bool by_value;
} PartColumn;

static void *
create_writer(Budget *budget, const Scope *scope, TupleDesc descriptor, ScanPart *part)
{
	CountWriter *writer = budget_resize(budget, NULL, sizeof(CountWriter));

	*writer = (CountWriter){
		budget,
		part,
		descriptor,
		.columns = budget_zeroed(budget, (descriptor->natts + 1) * sizeof(CopyCounts)),
		.rows = {dictionary_create(budget, DICTIONARY_HASHED, NULL, NULL)},
		.codes = budget_resize(budget, NULL, (descriptor->natts + 1) * sizeof(PartCode)),
	};
	for (int i = 0; i < descriptor->natts; i++)
		writer->columns[i].dictionary = dictionary_create(
			budget, TupleDescAttr(descriptor, i)->attbyval ? DICTIONARY_WORDS : DICTIONARY_HASHED,
			NULL, NULL);
	return writer;
}

static inline PartCode
count_code(CountWriter *writer, CopyCounts *counts, Code code)
{
	if (code > counts->count)
	{
		if (unlikely(code > counts->capacity))
			counts->copies = budget_reserve(writer->budget, counts->copies, &counts->capacity, code,
											sizeof(uint32));
		counts->copies[counts->count++] = 0;
	}
	counts->copies[code - 1]++;
	return (PartCode) code;
}

static inline PartCode
count_bytes(CountWriter *writer, CopyCounts *counts, Image bytes)
{
	return count_code(writer, counts,
					  counts->pause > 0 ? dictionary_append_bytes(counts->dictionary, bytes)
										: dictionary_code_bytes(counts->dictionary, bytes));
}

static inline PartCode
count_datum(CountWriter *writer, int position, Datum value)
{
	Form_pg_attribute attribute = TupleDescAttr(writer->descriptor, position);
	CopyCounts *counts = &writer->columns[position];
	struct varlena *varlena = (struct varlena *) DatumGetPointer(value);

	if (attribute->attbyval)
		return count_code(writer, counts,
						  counts->pause > 0 ? dictionary_append_word(counts->dictionary, value)
											: dictionary_code_word(counts->dictionary, value));
	if (attribute->attlen > 0)
		return count_bytes(writer, counts, (Image){DatumGetPointer(value), attribute->attlen});
	if (VARATT_IS_EXTERNAL(varlena) || VARATT_IS_COMPRESSED(varlena))
		varlena = pg_detoast_datum_packed(varlena);
	return count_bytes(writer, counts, varlena_image(varlena));
}

static void
count_values(void *arg, Row *row, int64 copies)
{
	CountWriter *writer = arg;

	Assert(copies == 1);
	writer->nrows++;
	for (int i = 0; i < writer->descriptor->natts; i++)
		writer->codes[i] = row->nulls[i] ? NULL_CODE : count_datum(writer, i, row->values[i]);
}

static void
count_row(void *arg, Row *row, int64 copies)
{
	CountWriter *writer = arg;

	count_values(writer, row, copies);
	count_bytes(
		writer, &writer->rows,
		(Image){(const char *) writer->codes, writer->descriptor->natts * sizeof(PartCode)});
}

static void
put_counts(const CountWriter *writer, CopyCounts *counts, bool as_varlenas)
{
	ScanPart *part = writer->part;

	for (Code code = 1; code <= counts->count; code++)
	{
		Image stored = dictionary_stored(counts->dictionary, code);

		if (as_varlenas)
		{
			void *varlena = part_extend(part, MAXALIGN(VARHDRSZ + stored.length));

			SET_VARSIZE(varlena, VARHDRSZ + stored.length);
			memcpy(VARDATA(varlena), stored.bytes, stored.length);
		}
		else
			part_put(part, stored.bytes, stored.length);
	}
	if (counts->count > 0)
		part_put(part, counts->copies, counts->count * sizeof(uint32));
	if (counts->pause > 0)
		counts->pause--;
	else if ((double) counts->count > writer->nrows * MOSTLY_DISTINCT)
		counts->pause = PAUSE_PARTS;
	dictionary_reset(counts->dictionary);
	counts->count = 0;
}

static void
finish_part(void *arg)
{
	CountWriter *writer = arg;
	PartHeader header = {writer->nrows, writer->descriptor->natts, (int) writer->rows.count};

	part_put(writer->part, &header, sizeof(header));
	for (int i = 0; i < header.ncolumns; i++)
	{
		Form_pg_attribute attribute = TupleDescAttr(writer->descriptor, i);
		PartColumn column = {(int) writer->columns[i].count, attribute->attlen,
							 attribute->attbyval};

		part_put(writer->part, &column, sizeof(column));
		put_counts(writer, &writer->columns[i], attribute->attlen == -1);
	}
	put_counts(writer, &writer->rows, false);
	for (int i = 0; header.ndistinct > 0 && i < header.ncolumns; i++)
		writer->columns[i].pause = writer->rows.pause;
	writer->nrows = 0;
}

static void
run_value_worker(ParallelJob *job)
{
	scan_worker_run(job, &(PartWriterKind){create_writer, count_values, finish_part});
}

static void
run_row_worker(ParallelJob *job)
{
	scan_worker_run(job, &(PartWriterKind){create_writer, count_row, finish_part});
}

PARALLEL_ENTRY(cod3_scan_count_values, run_value_worker);
PARALLEL_ENTRY(cod3_scan_count_rows, run_row_worker);

typedef struct ColumnValues
{
	int count;
	Datum *values; /* by code */
	const uint32 *copies;
} ColumnValues;

static ColumnValues
take_column(const char **at)
{
	const PartColumn *column = part_take(at, sizeof(PartColumn));
	Datum *values = palloc((column->nvalues + 1) * sizeof(Datum));

	values[NULL_CODE] = 0;
	for (int code = 1; code <= column->nvalues; code++)
		values[code] = column->by_value
						   ? (Datum) (*(const uint64 *) part_take(at, sizeof(uint64)))
						   : PointerGetDatum(
								 part_take(at, column->length > 0 ? column->length : VARSIZE(*at)));
	return (ColumnValues){column->nvalues, values, part_take(at, column->nvalues * sizeof(uint32))};
}

static MemoryContext
create_row_context(void)
{
	return AllocSetContextCreate(CurrentMemoryContext, "cod3 row", ALLOCSET_DEFAULT_SIZES);
}

static void
merge_values(void *arg, const char *part)
{
	const ValueSink *sink = arg;
	const PartHeader *header = part_take(&part, sizeof(PartHeader));
	MemoryContext context = create_row_context();

	sink->count_rows(sink->arg, header->nrows);
	for (int position = 0; position < header->ncolumns; position++)
	{
		ColumnValues column = take_column(&part);
		MemoryContext caller = MemoryContextSwitchTo(context);

		for (int i = 0; i < column.count; i++)
		{
			CHECK_FOR_INTERRUPTS();
			sink->accept(sink->arg, position, column.values[i + 1], column.copies[i]);
			reset_scratch(context);
		}
		MemoryContextSwitchTo(caller);
	}
}

static void
merge_rows(void *arg, const char *part)
{
	const RowSink *sink = arg;
	const PartHeader *header = part_take(&part, sizeof(PartHeader));
	MemoryContext context = create_row_context();
	ColumnValues *columns = palloc(header->ncolumns * sizeof(ColumnValues));
	Datum *values = palloc(header->ncolumns * sizeof(Datum));
	bool *nulls = palloc(header->ncolumns * sizeof(bool));
	Size row_size = MAXALIGN(header->ncolumns * sizeof(PartCode));
	const uint32 *copies;

	for (int position = 0; position < header->ncolumns; position++)
		columns[position] = take_column(&part);
	copies = (const uint32 *) (part + header->ndistinct * row_size);
	for (int i = 0; i < header->ndistinct; i++)
	{
		const PartCode *codes = part_take(&part, row_size);

		CHECK_FOR_INTERRUPTS();
		for (int position = 0; position < header->ncolumns; position++)
		{
			values[position] = columns[position].values[codes[position]];
			nulls[position] = codes[position] == NULL_CODE;
		}
		sink_accept_in(context, *sink, &(Row){values, nulls}, copies[i]);
	}
}

/* For these two, the sink must outlast the result. */
ScanPartSink
counted_rows_sink(RowSink *sink)
{
	return (ScanPartSink){"cod3_scan_count_rows", merge_rows, sink};
}

ScanPartSink
counted_values_sink(ValueSink *sink)
{
	return (ScanPartSink){"cod3_scan_count_values", merge_values, sink};
}
