/*
 * answer_rows.c
 *	  The rows of an exact answer, made one at a time.
 *
 * An answer can have millions of rows, so nothing is allocated for one.  A single text[] is
 * refilled in place for each left side or key, and serves all of its rows.
 */
#include "compat.h"

#include "catalog/pg_type.h"
#include "utils/array.h"

#include "api/answer_rows.h"
#include "engine/grouped_list.h"

/* Names are copied so many bytes at a time, which takes no call.  Most need one such piece. */
#define NAME_PIECE 32

struct AnswerRows
{
	int words;
	SetList entries; /* keys, or else a grouped list */
	bool keys;
	text **names; /* each padded to whole pieces */
	ArrayType *array;
	ArrayType *empty_array;

	/* The present row. */
	int64 entry;	  /* -1 before the first row, and the number of entries after the last */
	int *right_sides; /* of the entry */
	int nrows;		  /* of the entry */
	int row;		  /* among those */
	Datum values[MAX_ANSWER_COLUMNS];
};

/* The entries must be sorted, and outlast the rows.  Of the answer, only the names are read. */
AnswerRows *
answer_rows_create(const Answer *answer, const SetList *entries, bool keys)
{
	AnswerRows *rows = palloc0(sizeof(AnswerRows));
	Size size = ARR_OVERHEAD_NONULLS(1) + NAME_PIECE;

	rows->words = SET_WORDS(answer->nfields);
	rows->entries = *entries;
	rows->keys = keys;
	rows->names = palloc((answer->nfields + 1) * sizeof(text *));
	rows->right_sides = palloc((answer->nfields + 1) * sizeof(int));
	for (int field = 0; field < answer->nfields; field++)
	{
		Size length = VARHDRSZ + strlen(answer->fields[field]);

		rows->names[field] = palloc0(TYPEALIGN(NAME_PIECE, length));
		SET_VARSIZE(rows->names[field], length);
		memcpy(VARDATA(rows->names[field]), answer->fields[field], length - VARHDRSZ);
		size += INTALIGN(length);
	}
	rows->array = palloc0(size);
	rows->array->ndim = 1;
	rows->array->elemtype = TEXTOID;
	ARR_LBOUND(rows->array)[0] = 1;
	rows->empty_array = construct_empty_array(TEXTOID);
	rows->values[keys ? 1 : 2] = Float8GetDatum(0);
	answer_rows_rewind(rows);
	return rows;
}

/* Goes to before the first row. */
void
answer_rows_rewind(AnswerRows *rows)
{
	rows->entry = -1;
	rows->nrows = rows->row = 0;
}

static ArrayType *
name_array(const AnswerRows *rows, const FieldWord *set)
{
	char *end = ARR_DATA_PTR(rows->array);
	int fields[MAX_FIELDS];
	int count = set_to_array(rows->words, set, fields);

	for (int i = 0; i < count; i++)
	{
		const char *name = (const char *) rows->names[fields[i]];
		Size size = INTALIGN(VARSIZE(name));

		for (Size done = 0; done < size; done += NAME_PIECE)
			memcpy(end + done, name + done, NAME_PIECE);
		end += size;
	}
	ARR_DIMS(rows->array)[0] = count;
	SET_VARSIZE(rows->array, end - (char *) rows->array);
	return count > 0 ? rows->array : rows->empty_array;
}

/* Goes to the nearer end of the next or the previous entry, and returns whether there is one. */
static pg_noinline bool
step_to_entry(AnswerRows *rows, bool forward)
{
	int64 count = (int64) rows->entries.count;

	rows->entry = forward ? Min(rows->entry + 1, count) : Max(rows->entry - 1, -1);
	rows->nrows = rows->row = 0;
	if (rows->entry < 0 || rows->entry == count)
		return false;

	rows->values[0] = PointerGetDatum(name_array(rows, set_list_at(&rows->entries, rows->entry)));
	rows->nrows = rows->keys
					  ? 1
					  : set_to_array(rows->words, grouped_right_sides(&rows->entries, rows->entry),
									 rows->right_sides);
	rows->row = forward ? 0 : rows->nrows - 1;
	return true;
}

/* Returns the values of the next or the previous row, which last until another step, or NULL. */
const Datum *
answer_rows_step(AnswerRows *rows, bool forward)
{
	rows->row += forward ? 1 : -1;
	if ((rows->row < 0 || rows->row >= rows->nrows) && !step_to_entry(rows, forward))
		return NULL;
	if (!rows->keys)
		rows->values[1] = PointerGetDatum(rows->names[rows->right_sides[rows->row]]);
	return rows->values;
}
