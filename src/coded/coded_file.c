/*
 * coded_file.c
 *	  A source's rows as exact codes, in table order, however many there are.
 *
 * A field's codes are equal exactly if its values are, and ascend in the order in which the values
 * first occur.  They are the encoder's own, unless memory ran short; see value_spill.c.  The rows
 * of a small table stay in memory, so a caller can read any table this way, and decide how to work
 * once it knows the size.
 */
#include "compat.h"

#include "coded/coded_file.h"
#include "coded/support_spool.h"

/* The rows stay in memory up to this part of what is left. */
#define RESIDENT_SHARE 5

#define BLOCK_SHARE 32
#define MAX_BLOCK_SIZE ((Size) 256 << 10)

/* Others may take memory during the scan, which only measuring all of it can show. */
#define ROWS_PER_CHECK 1024

/*
 * The encoder must have no rows yet.  Without "keep_values", its dictionaries end up empty.  Unless
 * an error comes first, the file must be closed, finished or not.
 */
CodedFile *
coded_file_create(Budget *budget, Encoder *encoder, bool keep_values)
{
	CodedFile *file = budget_resize(budget, NULL, sizeof(CodedFile));
	Size left = budget_left(budget);
	RowFile *rows = row_file_create(budget, encoder_width(encoder), false,
									Min(left / BLOCK_SHARE, MAX_BLOCK_SIZE), left / RESIDENT_SHARE);

	*file =
		(CodedFile){budget, encoder, rows, value_spill_create(budget, encoder, rows, keep_values)};
	return file;
}

/* The row has the codes that the encoder's dictionaries give at present. */
static void
coded_file_append(CodedFile *file, const Code *row)
{
	if (encoder_width(file->encoder) > file->rows->nfields)
		row_file_widen(file->rows, encoder_width(file->encoder));
	row_file_append(file->rows, value_spill_shift(file->spill, row));
}

/* Leaves room for the dictionaries to double.  It may empty some, and so void earlier codes. */
static void
coded_file_make_room(CodedFile *file)
{
	if (encoder_width(file->encoder) > file->rows->nfields)
		row_file_widen(file->rows, encoder_width(file->encoder));
	value_spill_make_room(file->spill);
}

static void
accept_row(void *arg, Row *row, int64 copies)
{
	CodedFile *file = arg;

	Assert(copies == 1);
	coded_file_append(file, encoder_encode(file->encoder, row, copies));
	if (budget_has_grown(file->budget, &file->checked_at) ||
		file->rows->nrows % ROWS_PER_CHECK == 0)
		coded_file_make_room(file);
}

RowSink
coded_file_sink(CodedFile *file)
{
	return (RowSink){accept_row, file};
}

/* Makes the codes exact, and puts the fields in order.  Only then can the file be read. */
void
coded_file_finish(CodedFile *file)
{
	int *sources;

	row_file_widen(file->rows, encoder_width(file->encoder));
	row_file_finish(file->rows);
	value_spill_finish(file->spill);
	sources = encoder_arrange(file->encoder);
	if (sources == NULL)
		return;
	row_file_arrange(file->rows, encoder_width(file->encoder), sources);
	value_spill_arrange(file->spill, encoder_width(file->encoder), sources);
}

static void
accept_codes(void *arg, const Code *row)
{
	coded_file_append(arg, row);
}

static void
accept_columns(void *arg, Code **columns, int nrows)
{
	CodedFile *file = arg;

	value_spill_shift_columns(file->spill, columns, nrows);
	row_file_append_columns(file->rows, columns, nrows);
}

static void
make_room(void *arg)
{
	coded_file_make_room(arg);
}

/* Scans a source once.  A "min_support" above 0 leaves out the fields that too few rows have. */
CodedFile *
coded_file_read(Source *source, double min_support, bool keep_values)
{
	Encoder *encoder = encoder_create(source->budget, source->scope);
	SupportSpool *spool = min_support > 0 ? support_spool_create(encoder) : NULL;
	CodedFile *file;

	if (spool != NULL)
	{
		source_scan(source, support_spool_sink(spool));
		encoder_require_support(encoder, min_support);
		encoder_arrange(encoder);
	}
	file = coded_file_create(source->budget, encoder, keep_values);
	if (spool != NULL)
		support_spool_drain(spool, coded_file_sink(file));
	else
		source_scan_codes(source, coded_file_sink(file),
						  &(CodeSink){encoder, accept_codes, accept_columns, make_room, file});
	coded_file_finish(file);
	return file;
}

/* Are the field's codes the encoder's own?  If not, there are gaps between them. */
bool
coded_file_is_dense(const CodedFile *file, int field)
{
	return !value_spill_has_field(file->spill, field);
}

/* With keep_values, gives the codes of a field that is not dense.  Some may be those of no row. */
void
coded_file_visit_values(CodedFile *file, int field, ValueVisitor visit, void *arg)
{
	value_spill_visit(file->spill, field, visit, arg);
}

/* Removes the temporary files.  The encoder stays. */
void
coded_file_close(CodedFile *file)
{
	value_spill_close(file->spill);
	row_file_close(file->rows);
}
