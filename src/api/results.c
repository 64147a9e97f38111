/*
 * results.c
 *	  Returns sets of rows from SQL functions.
 */
#include "compat.h"

#include "catalog/pg_type.h"
#include "lib/binaryheap.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/memutils.h"
#include "utils/tuplestore.h"

#include "api/results.h"
#include "extension.h"

static void
store_row(Results *results)
{
	tuplestore_putvalues(results->set->setResult, results->set->setDesc, results->values,
						 results->nulls);
}

/*
 * The caller puts "width" values in each row.  A function's former signature has only the first of
 * those columns, and the others are dropped.
 */
Results *
results_begin(FunctionCallInfo fcinfo, int width)
{
	Results *results = palloc0(sizeof(Results));

	extension_require();
	hint_note_call(fcinfo->flinfo->fn_oid);

	/* A function with one result column has no row type of its own. */
	begin_materialized_result(fcinfo, get_call_result_type(fcinfo, NULL, NULL) == TYPEFUNC_SCALAR);
	results->set = (ReturnSetInfo *) fcinfo->resultinfo;
	results_init(results, width == AS_DECLARED ? results->set->setDesc->natts : width, store_row);
	if (results->width < results->set->setDesc->natts)
		elog(ERROR, "function %u is declared with too many columns", fcinfo->flinfo->fn_oid);
	return results;
}

/*
 * Builds text[] values of field names.  An answer can have millions of rows, so one array is
 * refilled in place rather than constructed each time.
 */
typedef struct NameArrays
{
	text **names; /* each padded to its alignment */
	ArrayType *array;
} NameArrays;

static NameArrays
name_arrays_create(const Answer *answer)
{
	NameArrays arrays = {palloc((answer->nfields + 1) * sizeof(text *))};
	Size size = ARR_OVERHEAD_NONULLS(1);

	for (int field = 0; field < answer->nfields; field++)
	{
		Size length = VARHDRSZ + strlen(answer->fields[field]);

		arrays.names[field] = palloc0(INTALIGN(length));
		SET_VARSIZE(arrays.names[field], length);
		memcpy(VARDATA(arrays.names[field]), answer->fields[field], length - VARHDRSZ);
		size += INTALIGN(length);
	}
	arrays.array = palloc0(size);
	arrays.array->ndim = 1;
	arrays.array->elemtype = TEXTOID;
	ARR_LBOUND(arrays.array)[0] = 1;
	return arrays;
}

static Datum
name_array(const NameArrays *arrays, int words, const FieldWord *set)
{
	char *end = ARR_DATA_PTR(arrays->array);
	int count = 0;

	foreach_field(field, words, set)
	{
		Size size = INTALIGN(VARSIZE(arrays->names[field]));

		memcpy(end, arrays->names[field], size);
		end += size;
		count++;
	}
	ARR_DIMS(arrays->array)[0] = count;
	SET_VARSIZE(arrays->array, end - (char *) arrays->array);
	return PointerGetDatum(count > 0 ? arrays->array : construct_empty_array(TEXTOID));
}

/* Answers are exact, so where the function has a column for the error, it is 0. */
static void
put_error_if_wanted(Results *results)
{
	if (results->column > 0)
		results_put(results, Float8GetDatum(0));
}

/* A place in one right side's sorted list. */
typedef struct ListCursor
{
	const FieldWord *lhs;
	const FieldWord *end;
	int size;
	int rhs;
} ListCursor;

/* For a max-heap, so the cursor that comes first is the greater. */
static int
compare_cursors(Datum a, Datum b, void *arg)
{
	const ListCursor *left = (const ListCursor *) DatumGetPointer(a);
	const ListCursor *right = (const ListCursor *) DatumGetPointer(b);
	int words = *(const int *) arg;

	if (left->size != right->size)
		return right->size - left->size;
	for (int i = 0; i < words; i++)
		if (left->lhs[i] != right->lhs[i])
			return set_precedes(1, &left->lhs[i], &right->lhs[i]) ? 1 : -1;
	return right->rhs - left->rhs;
}

/* Puts rows of (lhs, rhs), ordered by the left side's size, its fields, and the right side. */
void
results_dependencies(Results *results, const Answer *answer)
{
	int words = SET_WORDS(answer->nfields);
	NameArrays arrays = name_arrays_create(answer);
	ListCursor *cursors = palloc((answer->nfields + 1) * sizeof(ListCursor));
	binaryheap *heap = binaryheap_allocate(answer->nfields + 1, compare_cursors, &words);
	const FieldWord *last_lhs = NULL;
	Datum lhs = 0;

	for (int rhs = 0; rhs < answer->nfields; rhs++)
	{
		const SetList *list = &answer->left_sides[rhs];

		if (list->count == 0)
			continue;
		cursors[rhs] = (ListCursor){list->sets, set_list_at(list, list->count),
									set_size(words, list->sets), rhs};
		binaryheap_add(heap, PointerGetDatum(&cursors[rhs]));
	}

	while (!binaryheap_empty(heap))
	{
		ListCursor *cursor = (ListCursor *) DatumGetPointer(binaryheap_first(heap));

		if (last_lhs == NULL || !set_equals(words, last_lhs, cursor->lhs))
			lhs = name_array(&arrays, words, cursor->lhs);
		last_lhs = cursor->lhs;
		results_put(results, lhs);
		results_put(results, PointerGetDatum(arrays.names[cursor->rhs]));
		put_error_if_wanted(results);

		cursor->lhs += words;
		if (cursor->lhs == cursor->end)
			binaryheap_remove_first(heap);
		else
		{
			cursor->size = set_size(words, cursor->lhs);
			binaryheap_replace_first(heap, PointerGetDatum(cursor));
		}
	}
}

/* Puts rows of (fields).  "max_size" is the limit under which the answer was found. */
void
results_keys(Results *results, const Answer *answer, int max_size)
{
	const SetList *keys = &answer->left_sides[answer->nfields];
	NameArrays arrays = name_arrays_create(answer);

	if (keys->count == 0 && max_size >= answer->nfields)
		ereport(NOTICE, errmsg("there is no key, because some rows are duplicates of each other"),
				errhint("To find them, group by all the fields and keep count(*) > 1."));
	else if (keys->count == 0)
		ereport(
			NOTICE,
			errmsg_plural("there is no key of at most %d field",
						  "there is no key of at most %d fields", max_size, max_size),
			errdetail("Either every key is larger, or some rows are duplicates of each other."));

	for (size_t i = 0; i < keys->count; i++)
	{
		results_put(results, name_array(&arrays, keys->words, set_list_at(keys, i)));
		put_error_if_wanted(results);
	}
}
