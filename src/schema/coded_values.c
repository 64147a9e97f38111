/*
 * coded_values.c
 *	  A code for each of a field's scalars, which is equal where they are.
 *
 * A value that was spilled several times has as many numbers.  One of them becomes its code, and
 * the others are renamed to that.  The renamings are sorted, since the occurrences run through the
 * numbers of one spill after another, and those of one spill have been in memory before.
 */
#include "compat.h"

#include "catalog/pg_operator.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/tuplesort.h"

#include "schema/coded_values.h"

/* The sort takes this share of the memory that the first part leaves. */
#define SORT_SHARE 8

typedef struct Renamer
{
	CodedValues *coded;
	int nspills; /* that have been begun */
	Code base;	 /* the last number before the current spill */
	Code end;
	Code *codes; /* by number, less the base */
	Size capacity;

	bool has_next;
	Code next_number;
	Code next_code;
} Renamer;

/* Counts a value, unless it is a placeholder.  Returns whether it did. */
static inline bool
count_value(CodedValues *coded, ValueCounts *counts, Code code, const FieldFormat *format)
{
	uint64 copies = (uint64) value_counts_copies(counts, code);

	CHECK_FOR_INTERRUPTS();
	if (format->placeholders > 0 &&
		format_verdict(format, value_counts_usual_spelling(counts, code)) == READ_PLACEHOLDER)
		return false;
	coded->distinct++;
	coded->agreeing_pairs += (int64) (copies * (copies - 1) / 2);
	return true;
}

static void
recode_by_array(void *arg, Occurrence *occurrences, Size count)
{
	const Code *codes = arg;

	for (Size i = 0; i < count; i++)
		occurrences[i].code = codes[occurrences[i].code];
}

void
coded_values_settle(CodedValues *coded, ValueCounts *counts, const FieldFormat *format)
{
	Code last = value_counts_last_code(counts);
	Code *codes = budget_zeroed(coded->occurrences.file->budget, ((Size) last + 1) * sizeof(Code));

	for (Code code = 1; code <= last; code++)
		if (count_value(coded, counts, code, format))
			codes[code] = coded->distinct;
	if (coded->distinct < last)
		occurrences_recode(&coded->occurrences, recode_by_array, codes);
	pfree(codes);
}

/* For counts that have just been added to the spilled ones. */
void
coded_values_note_spill(CodedValues *coded, const SpilledCounts *spilled)
{
	MemoryContext caller = MemoryContextSwitchTo(spilled->forms.budget->context);

	coded->spill_ends = lappend_int(coded->spill_ends, (int) (uint32) spilled->nvalues);
	MemoryContextSwitchTo(caller);
}

/* The sign is turned so that a bigint sorts as the number does. */
static void
add_renaming(CodedValues *coded, uint32 number, Code code)
{
	if (coded->renamings == NULL)
	{
		Budget *budget = coded->occurrences.file->budget;
		MemoryContext caller = MemoryContextSwitchTo(budget->context);

		coded->renamings = tuplesort_begin_datum(INT8OID, Int8LessOperator, InvalidOid, false,
												 (int) (budget_left(budget) / SORT_SHARE / 1024),
												 NULL, TUPLESORT_NONE);
		MemoryContextSwitchTo(caller);
	}
	tuplesort_putdatum(coded->renamings,
					   Int64GetDatum((int64) ((uint64) number << 32 | code) ^ PG_INT64_MIN), false);
}

static void
read_renaming(Renamer *renamer)
{
	Datum datum;
	bool is_null;

	renamer->has_next = next_sorted_datum(renamer->coded->renamings, &datum, &is_null);
	if (renamer->has_next)
	{
		uint64 both = (uint64) (DatumGetInt64(datum) ^ PG_INT64_MIN);

		renamer->next_number = (Code) (both >> 32);
		renamer->next_code = (Code) both;
	}
}

void
coded_values_add_part(CodedValues *coded, const CountsPart *part, const FieldFormat *format)
{
	Code last = value_counts_last_code(part->counts);
	Code *codes = budget_zeroed(part->budget, ((Size) last + 1) * sizeof(Code));
	Code met = NULL_CODE;

	for (const ValueOrigin *origin = part->origins; origin < part->origins + part->norigins;
		 origin++)
	{
		if (origin->code > met && count_value(coded, part->counts, met = origin->code, format))
			codes[met] = origin->number;
		if (codes[origin->code] != origin->number)
			add_renaming(coded, origin->number, codes[origin->code]);
		CHECK_FOR_INTERRUPTS();
	}
}

static void
begin_next_spill(Renamer *renamer)
{
	Size count;

	renamer->base = renamer->end;
	renamer->end = (Code) list_nth_int(renamer->coded->spill_ends, renamer->nspills++);
	count = (Size) (renamer->end - renamer->base) + 1;
	renamer->codes = budget_reserve(renamer->coded->occurrences.file->budget, renamer->codes,
									&renamer->capacity, count, sizeof(Code));
	for (Code i = 1; i < count; i++)
		renamer->codes[i] = renamer->base + i;
	for (; renamer->has_next && renamer->next_number <= renamer->end; read_renaming(renamer))
	{
		renamer->codes[renamer->next_number - renamer->base] = renamer->next_code;
		CHECK_FOR_INTERRUPTS();
	}
}

static void
rename_numbers(void *arg, Occurrence *occurrences, Size count)
{
	Renamer *renamer = arg;

	for (Size i = 0; i < count; i++)
	{
		while (occurrences[i].code > renamer->end)
			begin_next_spill(renamer);
		occurrences[i].code = renamer->codes[occurrences[i].code - renamer->base];
	}
}

void
coded_values_end_parts(CodedValues *coded)
{
	Renamer renamer = {coded};

	if (coded->renamings == NULL)
		return;
	tuplesort_performsort(coded->renamings);
	read_renaming(&renamer);
	occurrences_recode(&coded->occurrences, rename_numbers, &renamer);
	pfree(renamer.codes);
	tuplesort_end(coded->renamings);
	coded->renamings = NULL;
}
