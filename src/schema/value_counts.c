/*
 * value_counts.c
 *	  The distinct values of one field, and how often each occurs.
 *
 * Values are equal as under GROUP BY.  All counts are sums, so a value is taken away by adding it
 * with negative copies, also before it has been added.  What can be read back depends only on the
 * values that are left, and not on the order in which they came and went, although their codes do.
 *
 * Equal values can have different forms, as 1.5 and 1.50 have.  The coder keeps the first form that
 * it meets.  The others, which are rare, are counted as variants, and a value is read back in its
 * commonest form.  A long string is counted by its stand-in.
 */
#include "compat.h"

#include "catalog/pg_type.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"

#include "fields/coder.h"
#include "schema/value_counts.h"
#include "schema/variants.h"

#define MAX_STORED_STRING ((Size) SHOWN_LENGTH * MAX_MULTIBYTE_CHAR_LEN)

/* Up to this many values, a field's dictionary is taken to stay in the processor's cache. */
#define MAX_CACHED_VALUES 32768

typedef struct ValueCount
{
	int64 copies;	   /* in all of its forms */
	Spelling spelling; /* of the first */
} ValueCount;

struct ValueCounts
{
	Budget *budget;
	ColumnType type;
	Coder *coder;
	bool has_one_form; /* are equal values always identical? */
	bool has_words;

	ValueCount *values; /* by code */
	Size values_capacity;
	Code last_code;
	int64 distinct;
	Size size;	 /* see value_counts_size */
	Size *meter; /* grows with it; or NULL */

	Variants variants;
	Code *commonest; /* by the code of a value, a variant or NULL_CODE; NULL if out of date */
};

/* A path has a type of all zeros.  The counts are freed with the budget, if not before. */
ValueCounts *
value_counts_create(Budget *budget, const ColumnType *type)
{
	ValueCounts *counts = budget_resize(budget, NULL, sizeof(ValueCounts));

	*counts = (ValueCounts){budget, *type};
	if (!OidIsValid(type->id))
		counts->coder = coder_for_json(budget);
	else
	{
		counts->coder = coder_for_type(budget, type->id, type->collation);
		counts->has_words = images_are_words(coder_equality(counts->coder)->method);
		counts->has_one_form = images_are_canonical(coder_equality(counts->coder)->method);
	}
	counts->variants = (Variants){budget, counts->coder};
	return counts;
}

static void
forget_commonest(ValueCounts *counts)
{
	counts->commonest = budget_resize(counts->budget, counts->commonest, 0);
}

void
value_counts_free(ValueCounts *counts)
{
	variants_free(&counts->variants);
	forget_commonest(counts);
	budget_resize(counts->budget, counts->values, 0);
	coder_free(counts->coder);
	pfree(counts);
}

/* Has the meter grow by as much as value_counts_size does from now on. */
void
value_counts_set_meter(ValueCounts *counts, Size *meter)
{
	counts->meter = meter;
}

/* About how much memory the values have taken. */
Size
value_counts_size(const ValueCounts *counts)
{
	return counts->size;
}

/* Saves time if about so many values will come. */
void
value_counts_reserve(ValueCounts *counts, Code count)
{
	dictionary_reserve(coder_dictionary(counts->coder), count);
	counts->values = budget_reserve(counts->budget, counts->values, &counts->values_capacity,
									(Size) count + 1, sizeof(ValueCount));
}

static inline void
note_growth(ValueCounts *counts, Size length)
{
	counts->size += VALUE_OVERHEAD + length;
	if (counts->meter != NULL)
		*counts->meter += VALUE_OVERHEAD + length;
}

static Code
code_long_string(ValueCounts *counts, Image string)
{
	text *stand_in = stand_in_for(string);
	int length = (int) VARSIZE(stand_in) - VARHDRSZ;

	if (OidIsValid(counts->type.id))
		return coder_code_datum(counts->coder, PointerGetDatum(stand_in));
	return coder_code_json(counts->coder,
						   &(JsonbValue){jbvString, .val.string = {length, VARDATA(stand_in)}});
}

static inline Code
code_value(ValueCounts *counts, const Value *value)
{
	if (value->text.length > MAX_STORED_STRING && (value->json != NULL || counts->type.bytewise))
		return code_long_string(counts, value->text);
	return value->json != NULL ? coder_code_json(counts->coder, value->json)
							   : coder_code_datum(counts->coder, value->datum);
}

/* Returns NULL for the value's first form.  A variant that is new has no spelling yet. */
static Variant *
enter_variant(ValueCounts *counts, Code code, ValueImage form, bool *is_new)
{
	Variant *variant = variants_enter(&counts->variants, code, form, is_new);

	if (variant != NULL && *is_new)
		note_growth(counts, sizeof(Variant) + form.image.length);
	return variant;
}

static void
note_form(ValueCounts *counts, Code code, const Value *value, int64 copies)
{
	uint64 space;
	bool is_new;
	Variant *variant = enter_variant(
		counts, code,
		value->json != NULL ? json_image(value->json)
							: datum_image(coder_equality(counts->coder), value->datum, &space),
		&is_new);

	if (variant == NULL)
		return;
	if (is_new)
		variant->spelling = spelling_of(value, &counts->type);
	variant->copies += copies;
}

/*
 * Starts fetching the memory that adding a value will need, and returns true, if that is likely to
 * pay.  The value is then a word, a UUID, a numeric or a string of at most MAX_EXPECTED_STRING
 * bytes.
 */
bool
value_counts_expect(ValueCounts *counts, const Value *value)
{
	return counts->last_code > MAX_CACHED_VALUES && coder_expect_value(counts->coder, value);
}

/* A float's negative zero is kept as zero, and so must be spelled as that whichever comes first. */
static inline Spelling
first_spelling(const ValueCounts *counts, const Value *value)
{
	if (value->kind == VALUE_OTHER &&
		((counts->type.id == FLOAT8OID && DatumGetFloat8(value->datum) == 0) ||
		 (counts->type.id == FLOAT4OID && DatumGetFloat4(value->datum) == 0)))
		return spelling_of(&(Value){VALUE_INTEGER}, &counts->type);
	return spelling_of(value, &counts->type);
}

static inline void
begin_value(ValueCounts *counts, Code code, Spelling spelling)
{
	if (code >= counts->values_capacity)
		counts->values = budget_reserve(counts->budget, counts->values, &counts->values_capacity,
										(Size) code + 1, sizeof(ValueCount));
	counts->values[code] = (ValueCount){0, spelling};
	counts->last_code = code;
	note_growth(counts, counts->has_words
							? 0
							: dictionary_image(coder_dictionary(counts->coder), code).length);
}

static inline void
add_copies(ValueCounts *counts, Code code, int64 copies)
{
	ValueCount *count = &counts->values[code];

	if (unlikely(counts->commonest != NULL))
		forget_commonest(counts);
	counts->distinct += (count->copies + copies > 0) - (count->copies > 0);
	count->copies += copies;
}

/* Takes a scalar or an array, and returns its code.  May leak into the current memory context. */
Code
value_counts_add(ValueCounts *counts, const Value *value, int64 copies)
{
	Code code = code_value(counts, value);

	if (code > counts->last_code)
		begin_value(counts, code, first_spelling(counts, value));
	else if (!counts->has_one_form && (value->json == NULL || value->json->type != jbvString))
		note_form(counts, code, value, copies);
	add_copies(counts, code, copies);
	return code;
}

/* The same for a form from other counts of the same type.  Its image must be aligned. */
Code
value_counts_add_form(ValueCounts *counts, const CountedForm *counted)
{
	Code code = coder_code_image(counts->coder, counted->form);
	Variant *variant;
	bool is_new;

	if (code > counts->last_code)
		begin_value(counts, code, counted->spelling);
	else if ((variant = enter_variant(counts, code, counted->form, &is_new)) != NULL)
	{
		variant->spelling = counted->spelling;
		variant->copies += counted->copies;
	}
	add_copies(counts, code, counted->copies);
	return code;
}

/* The spelling of a value that has just been added under this code. */
Spelling
value_counts_spelling(const ValueCounts *counts, Code code, const Value *value)
{
	return counts->variants.forms == NULL ? counts->values[code].spelling
										  : spelling_of(value, &counts->type);
}

/* Has a value come in several forms since the counts were last compacted? */
bool
value_counts_has_variants(const ValueCounts *counts)
{
	return variants_count(&counts->variants) > 0;
}

/*
 * Forgets the values that have no copies, and returns an array of the others' new codes by their
 * old ones, in the budget.  It needs a transaction, and may leak as adding does.
 */
Code *
value_counts_compact(ValueCounts *counts)
{
	Code *codes = budget_zeroed(counts->budget, ((Size) counts->last_code + 1) * sizeof(Code));

	for (Code code = 1; code <= counts->last_code; code++)
		codes[code] = counts->values[code].copies != 0;
	variants_mark_values(&counts->variants, codes);

	dictionary_keep_marked(coder_dictionary(counts->coder), codes);
	for (Code code = 1; code <= counts->last_code; code++)
		counts->values[codes[code]] = counts->values[code];
	counts->last_code = dictionary_size(coder_dictionary(counts->coder));
	counts->values_capacity = (Size) counts->last_code + 1;
	counts->values =
		budget_resize(counts->budget, counts->values, counts->values_capacity * sizeof(ValueCount));

	variants_compact(&counts->variants, codes);
	forget_commonest(counts);
	return codes;
}

const ColumnType *
value_counts_type(const ValueCounts *counts)
{
	return &counts->type;
}

/* The number of values that have copies. */
int64
value_counts_distinct(const ValueCounts *counts)
{
	return counts->distinct;
}

/* Adds the spelling of every copy of every value to a tally. */
void
value_counts_tally(const ValueCounts *counts, SpellingTally *tally, Budget *budget)
{
	for (Code code = 1; code <= counts->last_code;)
	{
		Spelling spelling = counts->values[code].spelling;
		int64 copies = 0;

		for (;
			 code <= counts->last_code && spellings_equal(counts->values[code].spelling, spelling);
			 code++)
			copies += counts->values[code].copies;
		if (copies != 0)
			spelling_tally_count(tally, budget, spelling, copies);
		CHECK_FOR_INTERRUPTS();
	}
	for (Code number = 1; number <= variants_count(&counts->variants); number++)
	{
		const Variant *variant = &counts->variants.items[number];

		if (variant->copies == 0)
			continue;
		spelling_tally_count(tally, budget, variant->spelling, variant->copies);
		spelling_tally_count(tally, budget, counts->values[variant->value].spelling,
							 -variant->copies);
		CHECK_FOR_INTERRUPTS();
	}
}

Code
value_counts_last_code(const ValueCounts *counts)
{
	return counts->last_code;
}

int64
value_counts_copies(const ValueCounts *counts, Code code)
{
	return counts->values[code].copies;
}

/* The image may point to "space". */
ValueImage
value_counts_first_form(const ValueCounts *counts, Code code, uint64 *space)
{
	return variants_form(&counts->variants, code, NULL_CODE, space);
}

/*
 * Lists forms whose sum is these counts, each with its value's code.  A variant's copies are first
 * given to the value's first form, and later taken from that.
 */
void
value_counts_list_forms(const ValueCounts *counts, FormCallback take, void *arg)
{
	uint64 space;

	for (Code code = 1; code <= counts->last_code; code++)
		take(arg, code,
			 &(CountedForm){variants_form(&counts->variants, code, NULL_CODE, &space),
							counts->values[code].spelling, counts->values[code].copies});
	for (Code number = 1; number <= variants_count(&counts->variants); number++)
	{
		const Variant *variant = &counts->variants.items[number];
		Code code = variant->value;

		take(arg, code,
			 &(CountedForm){variants_form(&counts->variants, code, number, &space),
							variant->spelling, variant->copies});
		take(arg, code,
			 &(CountedForm){variants_form(&counts->variants, code, NULL_CODE, &space),
							counts->values[code].spelling, -variant->copies});
	}
}

static void
find_commonest(ValueCounts *counts)
{
	Size ncodes = (Size) counts->last_code + 1;
	int64 *copies = budget_resize(counts->budget, NULL, ncodes * sizeof(int64));

	for (Code code = 1; code < ncodes; code++)
		copies[code] = counts->values[code].copies;
	counts->commonest = variants_find_commonest(&counts->variants, copies, ncodes);
	pfree(copies);
}

/* The variant that is a value's commonest form, or NULL_CODE for its first form. */
static inline Code
commonest_form(ValueCounts *counts, Code code)
{
	if (counts->variants.forms == NULL)
		return NULL_CODE;
	if (counts->commonest == NULL)
		find_commonest(counts);
	return counts->commonest[code];
}

/* That of its commonest form. */
Spelling
value_counts_usual_spelling(ValueCounts *counts, Code code)
{
	Code number = commonest_form(counts, code);

	return number != NULL_CODE ? counts->variants.items[number].spelling
							   : counts->values[code].spelling;
}

/*
 * Gives other counts a value in its commonest form, with as many copies as it has here, and returns
 * its code there.  May leak into the current memory context.
 */
Code
value_counts_copy_value(ValueCounts *into, ValueCounts *from, Code code)
{
	uint64 space;
	CountedForm counted = {variants_form(&from->variants, code, commonest_form(from, code), &space),
						   value_counts_usual_spelling(from, code)};
	Image *image = &counted.form.image;
	char *aligned = memcpy(palloc(image->length), image->bytes, image->length);
	Code copy;

	image->bytes = aligned;
	copy = value_counts_add_form(into, &counted);
	pfree(aligned);
	add_copies(into, copy, from->values[code].copies - into->values[copy].copies);
	return copy;
}

static void
read_string(CountedValue *result)
{
	Image text = result->image;

	result->is_cut = cut_stand_in(&text);
	result->value = (Value){.kind = VALUE_STRING, .text = text};
}

/* May leak into the current memory context. */
void
value_counts_get(ValueCounts *counts, Code code, CountedValue *result)
{
	bool is_path = !OidIsValid(counts->type.id);
	ValueImage form =
		variants_form(&counts->variants, code, commonest_form(counts, code), &result->space);

	result->image = form.image;
	result->is_cut = false;
	result->is_printed = form.method == EQUAL_AS_TEXT;
	result->spelling = value_counts_usual_spelling(counts, code);

	if (result->is_printed)
		result->value = (Value){.kind = VALUE_OTHER, .text = form.image};
	else if (is_path ? form.method == EQUAL_BYTES : counts->type.bytewise)
		read_string(result);
	else if (is_path)
		value_of_json(&result->value, value_image_json(form, &result->json));
	else
		value_of_datum(&result->value, &counts->type,
					   value_image_datum(coder_equality(counts->coder), form));
}
