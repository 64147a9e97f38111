/*
 * row_multiset.c
 *	  Holds a stream's rows, so that rules can be chosen again without reading the table.
 *
 * A row is stored without its trailing NULLs, and so stays the same when documents gain a path.
 */
#include "compat.h"

#include "repairs/row_multiset.h"
#include "rows/engine_host.h"

/* The scope must outlast the multiset, which is freed with the budget. */
RowMultiset *
multiset_create(Budget *budget, const Scope *scope)
{
	RowMultiset *multiset = budget_resize(budget, NULL, sizeof(RowMultiset));

	*multiset = (RowMultiset){budget, encoder_create(budget, scope),
							  dictionary_create(budget, DICTIONARY_HASHED, NULL, NULL)};
	return multiset;
}

/* Returns the number of a row of the encoder's fields.  A new one is added with no copies. */
Code
multiset_number(RowMultiset *multiset, const Code *row)
{
	Code known = dictionary_size(multiset->rows);
	int length = encoder_width(multiset->encoder);
	Code number;

	while (length > 0 && row[length - 1] == NULL_CODE)
		length--;
	number =
		dictionary_code_bytes(multiset->rows, (Image){(const char *) row, length * sizeof(Code)});
	if (number > known)
	{
		multiset->copies = budget_reserve(multiset->budget, multiset->copies, &multiset->capacity,
										  (Size) number + 1, sizeof(int64));
		multiset->copies[number] = 0;
	}
	return number;
}

/*
 * Returns by how many rows the multiset has grown.  A delete that comes before its insert cancels
 * it, and neither counts.
 */
int64
multiset_change(RowMultiset *multiset, Code number, int64 copies)
{
	int64 before = multiset->copies[number];
	int64 after = multiset->copies[number] += copies;
	int64 change = Max(after, 0) - Max(before, 0);

	multiset->nnegative += (after < 0) - (before < 0);
	multiset->nrows += change;
	return change;
}

static void
read_row(const Dictionary *rows, Code number, int nfields, Code *row)
{
	Image image = dictionary_image(rows, number);

	memset(row, 0, nfields * sizeof(Code));
	memcpy(row, image.bytes, image.length);
}

void
multiset_get_row(const RowMultiset *multiset, Code number, Code *row)
{
	read_row(multiset->rows, number, encoder_width(multiset->encoder), row);
}

/* Drops the values that no row has.  Returns the new codes, by field and old code. */
static Code **
recode_values(const RowMultiset *multiset, Runtime *runtime)
{
	const Encoder *encoder = multiset->encoder;
	Code **new_codes = runtime_resize(runtime, NULL, encoder_width(encoder), sizeof(Code *));
	Code row[MAX_FIELDS];

	for (int field = 0; field < encoder_width(encoder); field++)
		new_codes[field] =
			runtime_zeroed(runtime, (Size) encoder_count_values(encoder, field) + 1, sizeof(Code));
	for (Code number = 1; number <= dictionary_size(multiset->rows); number++)
	{
		spend(runtime, 4 + 2 * encoder_width(encoder));
		if (multiset->copies[number] == 0)
			continue;
		multiset_get_row(multiset, number, row);
		for (int field = 0; field < encoder_width(encoder); field++)
			new_codes[field][row[field]] = true;
	}
	for (int field = 0; field < encoder_width(encoder); field++)
		dictionary_keep_marked(coder_dictionary(encoder_coder(encoder, field)), new_codes[field]);
	return new_codes;
}

/*
 * Forgets the rows, values and paths that have left, which renumbers the others.  Returns the
 * rows' new numbers, with NULL_CODE for those that are gone.  This needs a transaction.
 */
Code *
multiset_compact(RowMultiset *multiset, Budget *scratch)
{
	Runtime runtime = {.host = budget_engine_host(scratch)};
	RowMultiset old = *multiset;
	int old_nfields = encoder_width(multiset->encoder);
	Code *numbers = runtime_zeroed(&runtime, (Size) dictionary_size(old.rows) + 1, sizeof(Code));
	Code **new_codes = recode_values(multiset, &runtime);
	int *sources = multiset->nnegative == 0 ? encoder_arrange(multiset->encoder) : NULL;
	Code before[MAX_FIELDS];
	Code after[MAX_FIELDS];

	multiset->rows = dictionary_create(multiset->budget, DICTIONARY_HASHED, NULL, NULL);
	multiset->copies = budget_resize(multiset->budget, NULL, sizeof(int64));
	multiset->capacity = 1;
	for (Code number = 1; number <= dictionary_size(old.rows); number++)
	{
		spend(&runtime, 40 + 2 * old_nfields);
		if (old.copies[number] == 0)
			continue;
		read_row(old.rows, number, old_nfields, before);
		for (int field = 0; field < encoder_width(multiset->encoder); field++)
		{
			int source = sources != NULL ? sources[field] : field;

			after[field] = new_codes[source][before[source]];
		}
		numbers[number] = multiset_number(multiset, after);
		multiset->copies[numbers[number]] = old.copies[number];
	}
	dictionary_free(old.rows);
	budget_resize(multiset->budget, old.copies, 0);
	return numbers;
}

/* Writes out every copy of every row.  The table shares the encoder. */
CodedTable *
multiset_to_table(const RowMultiset *multiset, Budget *scratch)
{
	CodedTable *table = coded_table_create(scratch, multiset->encoder);
	Code row[MAX_FIELDS];

	for (Code number = 1; number <= dictionary_size(multiset->rows); number++)
	{
		multiset_get_row(multiset, number, row);
		for (int64 copy = 0; copy < multiset->copies[number]; copy++)
			coded_table_append(table, row);
	}
	return table;
}
