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
	struct ListCursor *same; /* the next of a chain of cursors that are at the same left side */
} ListCursor;

/*
 * Merges the right sides' lists.  In a large answer a left side has many right sides, and most of
 * those go on to the same next one.  They enter the heap as one chain.
 */
typedef struct ListMerge
{
	int words;
	ListCursor *cursors; /* by right side */
	binaryheap *heap;
} ListMerge;

/* For a max-heap, so the cursor that comes first is the greater. */
static inline int
compare_cursors(Datum a, Datum b, void *arg)
{
	const ListCursor *left = (const ListCursor *) DatumGetPointer(a);
	const ListCursor *right = (const ListCursor *) DatumGetPointer(b);
	int words = ((const ListMerge *) arg)->words;

	if (left->size != right->size)
		return right->size - left->size;
	for (int i = 0; i < words; i++)
		if (left->lhs[i] != right->lhs[i])
			return set_precedes(1, &left->lhs[i], &right->lhs[i]) ? 1 : -1;
	return 0;
}

/* Puts the cursors of some right sides into the heap, but for those at their list's end. */
static void
merge_enter(ListMerge *merge, const FieldWord *right_sides)
{
	ListCursor *first = NULL;

	foreach_field(rhs, merge->words, right_sides)
	{
		ListCursor *cursor = &merge->cursors[rhs];
		int order;

		if (cursor->lhs == cursor->end)
			continue;
		if (first != NULL && set_equals(merge->words, cursor->lhs, first->lhs))
		{
			cursor->same = first->same;
			first->same = cursor;
			continue;
		}
		cursor->size = set_size(merge->words, cursor->lhs);
		cursor->same = NULL;
		order = first != NULL
					? compare_cursors(PointerGetDatum(cursor), PointerGetDatum(first), merge)
					: 1;
		if (first != NULL)
			binaryheap_add(merge->heap, PointerGetDatum(order > 0 ? first : cursor));
		first = order > 0 ? cursor : first;
	}
	if (first != NULL)
		binaryheap_add(merge->heap, PointerGetDatum(first));
}

/* Takes the next left side and its right sides, whose cursors leave the heap and move on. */
static const FieldWord *
merge_take(ListMerge *merge, FieldWord *right_sides)
{
	ListCursor next = *(ListCursor *) DatumGetPointer(binaryheap_first(merge->heap));

	set_clear(merge->words, right_sides);
	while (!binaryheap_empty(merge->heap) &&
		   compare_cursors(binaryheap_first(merge->heap), PointerGetDatum(&next), merge) == 0)
	{
		ListCursor *cursor = (ListCursor *) DatumGetPointer(binaryheap_remove_first(merge->heap));

		for (; cursor != NULL; cursor = cursor->same)
		{
			set_add(right_sides, cursor->rhs);
			cursor->lhs += merge->words;
		}
	}
	return next.lhs;
}

/* Puts rows of (lhs, rhs), ordered by the left side's size, its fields, and the right side. */
void
results_dependencies(Results *results, const Answer *answer)
{
	NameArrays arrays = name_arrays_create(answer);
	ListMerge merge = {SET_WORDS(answer->nfields),
					   palloc((answer->nfields + 1) * sizeof(ListCursor))};
	FieldSet right_sides = {0};

	merge.heap = binaryheap_allocate(answer->nfields + 1, compare_cursors, &merge);
	for (int rhs = 0; rhs < answer->nfields; rhs++)
	{
		const SetList *list = &answer->left_sides[rhs];

		if (list->count == 0)
			continue;
		merge.cursors[rhs] = (ListCursor){list->sets, set_list_at(list, list->count), .rhs = rhs};
		set_add(right_sides, rhs);
	}

	for (merge_enter(&merge, right_sides); !binaryheap_empty(merge.heap);
		 merge_enter(&merge, right_sides))
	{
		Datum lhs = name_array(&arrays, merge.words, merge_take(&merge, right_sides));

		foreach_field(rhs, merge.words, right_sides)
		{
			results_put(results, lhs);
			results_put(results, PointerGetDatum(arrays.names[rhs]));
			put_error_if_wanted(results);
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
