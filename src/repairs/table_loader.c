/*
 * table_loader.c
 *	  Reads a source of any size into a coded table.
 *
 * The rows come through a coded file.  Where a field's dictionary did not fit, that has gaps
 * between its codes, which are closed here, and the values move to paged arrays.  So the table has
 * the very codes that it would have in memory.
 */
#include "compat.h"

#include "coded/paged_columns.h"
#include "repairs/map_guard.h"
#include "repairs/table_loader.h"
#include "schema/maps.h"
#include "schema/shape.h"
#include "support/scramble.h"

/* Once anything is paged, the dictionaries that stay in memory take this part of the limit. */
#define DICTIONARY_SHARE 8

typedef struct ValueMover
{
	PagedArray *new_codes; /* by the file's code; NULL_CODE if no row has it */
	PagedValues *values;
} ValueMover;

static void
move_value(void *arg, Code code, Image stored, uint32 hash)
{
	const ValueMover *mover = arg;

	if (code < mover->new_codes->count && paged_word(mover->new_codes, code) != NULL_CODE)
		paged_values_add(mover->values, stored, hash);
}

/* The file's codes ascend as their values first occur, so a new one is higher than all before. */
static void
close_gaps(CodedTable *table, CodedFile *file, int field)
{
	PagedArray *codes = table->columns.arrays[field];
	ValueMover mover = {paged_array_create(table->pager, sizeof(Code),
										   (Size) row_file_max_code(file->rows, field) + 1),
						paged_values_create(table->pager)};
	Code highest = NULL_CODE;
	Code count = 0;

	for (RowId row = 0; row < table->columns.nrows; row++)
	{
		Code code = paged_word(codes, row);

		if (code > highest)
			paged_set_word(mover.new_codes, highest = code, ++count);
		spend(&table->runtime, 2);
	}
	if (count < highest)
	{
		table->columns.arrays[field] = paged_gather(mover.new_codes, codes, 0, codes->count);
		paged_array_free(codes);
	}
	coded_file_visit_values(file, field, move_value, &mover);
	dictionary_use_pages(coder_dictionary(encoder_coder(table->encoder, field)), mover.values);
	paged_array_free(mover.new_codes);
}

static void
page_large_dictionaries(Pager *pager, const Encoder *encoder)
{
	int nfields = encoder_width(encoder);

	for (int field = 0; field < nfields; field++)
	{
		Dictionary *dictionary = coder_dictionary(encoder_coder(encoder, field));

		/* One that is paged takes a few pages to be of use. */
		if (dictionary_bytes(dictionary) >
			Max(budget_limit(pager->budget) / DICTIONARY_SHARE / nfields, 2 * pager->page_size))
			dictionary_move_to_pages(dictionary, pager);
	}
}

/* The file must be finished, and have kept its values.  This closes it. */
CodedTable *
coded_table_of_file(CodedFile *file)
{
	Pager *pager = pager_create(file->budget);
	CodedTable *table = coded_table_begin(file->budget, pager, file->encoder);
	int nfields = encoder_width(file->encoder);

	for (int field = 0; field < nfields; field++)
		pager->is_paging |= !coded_file_is_dense(file, field);
	if (pager->is_paging ||
		!pager_make_room(pager, (Size) file->rows->nrows * (nfields + 1) * sizeof(Code)))
	{
		row_file_leave_memory(file->rows);
		pager->is_paging = true;
		page_large_dictionaries(pager, file->encoder);
	}

	table->columns = columns_read(pager, file->rows);
	table->columns.ncodes = 1;
	for (int field = 0; field < nfields; field++)
	{
		if (!coded_file_is_dense(file, field))
			close_gaps(table, file, field);
		table->columns.ncodes =
			Max(table->columns.ncodes, (Size) encoder_count_values(table->encoder, field) + 1);
	}
	columns_note_arrays(&table->columns, table->budget);
	coded_file_close(file);
	return table;
}

/* Before work that needs most of the memory.  No other table may share its columns yet. */
void
coded_table_leave_memory(CodedTable *table)
{
	for (int field = 0; field < table->columns.nfields; field++)
		paged_array_leave_memory(table->columns.arrays[field]);
	columns_note_arrays(&table->columns, table->budget);
	page_large_dictionaries(table->pager, table->encoder);
}

typedef struct TableLoader
{
	CodedFile *file;
	const RowSink *also;
	Dictionary *path_sets; /* a hash of each that a row has had */
	bool gave_up;
} TableLoader;

/*
 * Many paths are no sign of a map if they come in far fewer sets, as those of some kinds of record
 * do.  The keys of a map make at least as many sets as there are keys, or else there is no end of
 * them.
 */
static bool
suggests_maps(TableLoader *loader, Row *row)
{
	Encoder *encoder = loader->file->encoder;
	int npaths = encoder_width(encoder) - encoder->ncolumns;
	uint64 hash = 0;

	leaf_finder_read(encoder->finder, row);
	if (encoder_width(encoder) + encoder->finder->nleaves > MAX_FIELDS)
		return encoder->finder->nleaves > 0;
	if (npaths <= FEW_PATHS)
		return false;
	foreach_leaf(leaf, encoder->finder) hash += scramble(leaf->path->number);
	return dictionary_code_word(loader->path_sets, hash) * 2 > npaths;
}

static void
accept_row(void *arg, Row *row, int64 copies)
{
	TableLoader *loader = arg;

	loader->gave_up = loader->gave_up || suggests_maps(loader, row);
	if (!loader->gave_up)
		sink_accept(coded_file_sink(loader->file), row, copies);
	if (loader->also != NULL)
		sink_accept(*loader->also, row, copies);
}

/* Returns NULL if the documents may hold maps. */
static CodedFile *
read_all_paths(Source *source, const RowSink *also)
{
	Budget *budget = budget_within(source->budget);
	TableLoader loader = {coded_file_create(budget, encoder_create(budget, source->scope), true),
						  also, dictionary_create(budget, DICTIONARY_WORDS, NULL, NULL)};

	source_scan(source, (RowSink){accept_row, &loader});
	if (!loader.gave_up)
	{
		coded_file_finish(loader.file);
		return loader.file;
	}
	coded_file_close(loader.file);
	budget_release(budget);
	return NULL;
}

static CodedFile *
read_without_maps(Source *source)
{
	Encoder *encoder = encoder_create(source->budget, source->scope);
	Shape *shape = shape_create(source, budget_within(source->budget));
	CodedFile *file;

	shape_find_maps(shape);
	leave_out_maps(encoder->table->tree, shape->table->tree);
	budget_release(shape->budget);
	file = coded_file_create(source->budget, encoder, true);
	source_scan(source, coded_file_sink(file));
	coded_file_finish(file);
	return file;
}

/*
 * Scans the source, and leaves out the keys that are data.  The rows also go to a second sink, if
 * there is one, once and in the table's order.  The table may have temporary files, so it lasts no
 * longer than the source's budget or the present (sub)transaction.
 */
CodedTable *
coded_table_read(Source *source, const RowSink *also)
{
	CodedFile *file = also == NULL && !scope_has_documents(source->scope)
						  ? coded_file_read(source, 0, true)
						  : read_all_paths(source, also);

	return coded_table_of_file(file != NULL ? file : read_without_maps(source));
}
