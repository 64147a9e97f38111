/*
 * roster.c
 *	  Holds a stream's rows, so that rules can be chosen again without reading the table.
 *
 * A row is stored without its trailing NULLs, and so stays the same when documents gain a path.
 */
#include "compat.h"

#include "cleaning/roster.h"

/* The scope must outlast the roster, which is freed with the budget. */
Roster *
roster_create(Budget *budget, const Scope *scope)
{
	Roster *roster = budget_resize(budget, NULL, sizeof(Roster));

	*roster = (Roster){budget, encoder_create(budget, scope),
					   dictionary_create(budget, DICTIONARY_HASHED, NULL, NULL)};
	return roster;
}

/* Finds a row of the encoder's present fields, or adds it with no copies. */
Code
roster_number(Roster *roster, const Code *row)
{
	Code known = dictionary_size(roster->rows);
	int length = roster->encoder->nfields;
	Code number;

	while (length > 0 && row[length - 1] == NULL_CODE)
		length--;
	number =
		dictionary_code_bytes(roster->rows, (Image){(const char *) row, length * sizeof(Code)});
	if (number > known)
	{
		roster->copies = budget_reserve(roster->budget, roster->copies, &roster->capacity,
										(Size) number + 1, sizeof(int64));
		roster->copies[number] = 0;
	}
	return number;
}

/* Returns the change in the rows that are really there, to which no early delete counts. */
int64
roster_change(Roster *roster, Code number, int64 copies)
{
	int64 before = roster->copies[number];
	int64 after = roster->copies[number] += copies;
	int64 change = Max(after, 0) - Max(before, 0);

	roster->nnegative += (after < 0) - (before < 0);
	roster->nrows += change;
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
roster_get_row(const Roster *roster, Code number, Code *row)
{
	read_row(roster->rows, number, roster->encoder->nfields, row);
}

/* Drops the values that no row has.  Returns the new codes, by field and old code. */
static Code **
recode_values(const Roster *roster, Runtime *runtime)
{
	const Encoder *encoder = roster->encoder;
	Code **new_codes = runtime_resize(runtime, NULL, encoder->nfields, sizeof(Code *));
	Code row[MAX_FIELDS];

	for (int field = 0; field < encoder->nfields; field++)
		new_codes[field] = runtime_zeroed(
			runtime, (Size) dictionary_size(coder_dictionary(encoder->fields[field].coder)) + 1,
			sizeof(Code));
	for (Code number = 1; number <= dictionary_size(roster->rows); number++)
	{
		spend(runtime, 4 + 2 * encoder->nfields);
		if (roster->copies[number] == 0)
			continue;
		roster_get_row(roster, number, row);
		for (int field = 0; field < encoder->nfields; field++)
			new_codes[field][row[field]] = row[field] != NULL_CODE;
	}
	for (int field = 0; field < encoder->nfields; field++)
	{
		Dictionary *values = coder_dictionary(encoder->fields[field].coder);
		Size ncodes = (Size) dictionary_size(values) + 1;
		Code last = NULL_CODE;

		for (Size code = 1; code < ncodes; code++)
			new_codes[field][code] = new_codes[field][code] ? ++last : NULL_CODE;
		if (last + 1 < ncodes)
			dictionary_recode(values, new_codes[field], ncodes);
	}
	return new_codes;
}

/*
 * Forgets the rows, values and paths that have left, which renumbers the others.  Returns the
 * rows' new numbers, with NULL_CODE for those that are gone.  This needs a transaction.
 */
Code *
roster_compact(Roster *roster, Budget *scratch)
{
	Runtime runtime = {.host = budget_engine_host(scratch)};
	Roster old = *roster;
	int old_nfields = roster->encoder->nfields;
	Code *numbers = runtime_zeroed(&runtime, (Size) dictionary_size(old.rows) + 1, sizeof(Code));
	Code **new_codes = recode_values(roster, &runtime);
	int *sources = roster->nnegative == 0 ? encoder_arrange(roster->encoder) : NULL;
	Code before[MAX_FIELDS];
	Code after[MAX_FIELDS];

	encoder_forget_stale_paths(roster->encoder);
	roster->rows = dictionary_create(roster->budget, DICTIONARY_HASHED, NULL, NULL);
	roster->copies = budget_resize(roster->budget, NULL, sizeof(int64));
	roster->capacity = 1;
	for (Code number = 1; number <= dictionary_size(old.rows); number++)
	{
		spend(&runtime, 40 + 2 * old_nfields);
		if (old.copies[number] == 0)
			continue;
		read_row(old.rows, number, old_nfields, before);
		for (int field = 0; field < roster->encoder->nfields; field++)
		{
			int source = sources != NULL ? sources[field] : field;

			after[field] = new_codes[source][before[source]];
		}
		numbers[number] = roster_number(roster, after);
		roster->copies[numbers[number]] = old.copies[number];
	}
	dictionary_free(old.rows);
	budget_resize(roster->budget, old.copies, 0);
	return numbers;
}

Sheet *
roster_sheet(const Roster *roster, Budget *scratch)
{
	Sheet *sheet = sheet_create(scratch, roster->encoder);
	Code row[MAX_FIELDS];

	for (Code number = 1; number <= dictionary_size(roster->rows); number++)
	{
		roster_get_row(roster, number, row);
		for (int64 copy = 0; copy < roster->copies[number]; copy++)
			sheet_append(sheet, row);
	}
	return sheet;
}
