/*
 * stock.c
 *	  Holds a stream's rows, so that rules can be chosen again without reading the table.
 *
 * A row is stored without its trailing NULLs, and so stays the same when documents gain a path.
 */
#include "compat.h"

#include "repairs/stock.h"
#include "rows/engine_host.h"

/* The scope must outlast the stock, which is freed with the budget. */
Stock *
stock_create(Budget *budget, const Scope *scope)
{
	Stock *stock = budget_resize(budget, NULL, sizeof(Stock));

	*stock = (Stock){budget, encoder_create(budget, scope),
					 dictionary_create(budget, DICTIONARY_HASHED, NULL, NULL)};
	return stock;
}

/* Finds a row of the encoder's present fields, or adds it with no copies. */
Code
stock_number(Stock *stock, const Code *row)
{
	Code known = dictionary_size(stock->rows);
	int length = stock->encoder->nfields;
	Code number;

	while (length > 0 && row[length - 1] == NULL_CODE)
		length--;
	number = dictionary_code_bytes(stock->rows, (Image){(const char *) row, length * sizeof(Code)});
	if (number > known)
	{
		stock->copies = budget_reserve(stock->budget, stock->copies, &stock->capacity,
									   (Size) number + 1, sizeof(int64));
		stock->copies[number] = 0;
	}
	return number;
}

/* Returns the change in the rows that are really there, to which no early delete counts. */
int64
stock_change(Stock *stock, Code number, int64 copies)
{
	int64 before = stock->copies[number];
	int64 after = stock->copies[number] += copies;
	int64 change = Max(after, 0) - Max(before, 0);

	stock->nnegative += (after < 0) - (before < 0);
	stock->nrows += change;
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
stock_get_row(const Stock *stock, Code number, Code *row)
{
	read_row(stock->rows, number, stock->encoder->nfields, row);
}

/* Drops the values that no row has.  Returns the new codes, by field and old code. */
static Code **
recode_values(const Stock *stock, Runtime *runtime)
{
	const Encoder *encoder = stock->encoder;
	Code **new_codes = runtime_resize(runtime, NULL, encoder->nfields, sizeof(Code *));
	Code row[MAX_FIELDS];

	for (int field = 0; field < encoder->nfields; field++)
		new_codes[field] =
			runtime_zeroed(runtime, (Size) encoder_count_values(encoder, field) + 1, sizeof(Code));
	for (Code number = 1; number <= dictionary_size(stock->rows); number++)
	{
		spend(runtime, 4 + 2 * encoder->nfields);
		if (stock->copies[number] == 0)
			continue;
		stock_get_row(stock, number, row);
		for (int field = 0; field < encoder->nfields; field++)
			new_codes[field][row[field]] = true;
	}
	for (int field = 0; field < encoder->nfields; field++)
		dictionary_keep_marked(coder_dictionary(encoder->fields[field].coder), new_codes[field]);
	return new_codes;
}

/*
 * Forgets the rows, values and paths that have left, which renumbers the others.  Returns the
 * rows' new numbers, with NULL_CODE for those that are gone.  This needs a transaction.
 */
Code *
stock_compact(Stock *stock, Budget *scratch)
{
	Runtime runtime = {.host = budget_engine_host(scratch)};
	Stock old = *stock;
	int old_nfields = stock->encoder->nfields;
	Code *numbers = runtime_zeroed(&runtime, (Size) dictionary_size(old.rows) + 1, sizeof(Code));
	Code **new_codes = recode_values(stock, &runtime);
	int *sources = stock->nnegative == 0 ? encoder_arrange(stock->encoder) : NULL;
	Code before[MAX_FIELDS];
	Code after[MAX_FIELDS];

	encoder_forget_stale_paths(stock->encoder);
	stock->rows = dictionary_create(stock->budget, DICTIONARY_HASHED, NULL, NULL);
	stock->copies = budget_resize(stock->budget, NULL, sizeof(int64));
	stock->capacity = 1;
	for (Code number = 1; number <= dictionary_size(old.rows); number++)
	{
		spend(&runtime, 40 + 2 * old_nfields);
		if (old.copies[number] == 0)
			continue;
		read_row(old.rows, number, old_nfields, before);
		for (int field = 0; field < stock->encoder->nfields; field++)
		{
			int source = sources != NULL ? sources[field] : field;

			after[field] = new_codes[source][before[source]];
		}
		numbers[number] = stock_number(stock, after);
		stock->copies[numbers[number]] = old.copies[number];
	}
	dictionary_free(old.rows);
	budget_resize(stock->budget, old.copies, 0);
	return numbers;
}

Sheet *
stock_sheet(const Stock *stock, Budget *scratch)
{
	Sheet *sheet = sheet_create(scratch, stock->encoder);
	Code row[MAX_FIELDS];

	for (Code number = 1; number <= dictionary_size(stock->rows); number++)
	{
		stock_get_row(stock, number, row);
		for (int64 copy = 0; copy < stock->copies[number]; copy++)
			sheet_append(sheet, row);
	}
	return sheet;
}
