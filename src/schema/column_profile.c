/*
 * column_profile.c
 *	  A field's least, greatest and commonest values, and the pattern of its strings.
 *
 * The work is done once for each distinct value.  Every order here is total and never goes by the
 * codes, so the profile depends on the values and their counts alone.  For the same reason the
 * summaries of any ranges of codes can be merged, and only a range that changes need be done again.
 */
#include "compat.h"

#include "catalog/pg_collation.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/memutils.h"
#include "utils/sortsupport.h"
#include "utils/typcache.h"
#include "utils/uuid.h"
#include "utils/varlena.h"

#include "fields/lenient.h"
#include "fields/number_text.h"
#include "schema/column_profile.h"
#include "schema/shown_value.h"
#include "support/pinned_settings.h"

/*
 * How many values are summarized before their memory is freed.  Each may be copied and held, so
 * they must also fit in a share of the limit.
 */
#define VALUES_AT_ONCE 4096
#define SCRATCH_SHARE 16

/* What the minimum and the maximum go by. */
typedef enum ValueOrder
{
	ORDER_NONE,
	ORDER_AS_READ, /* under the field's format */
	ORDER_AS_TEXT,
	ORDER_AS_STORED
} ValueOrder;

struct Profiler
{
	ValueCounts *counts;
	const ColumnType *type;
	FieldFormat format;
	ValueOrder order;
	Oid collation;
	SortSupportData sort; /* of a column's type; its comparator is NULL if there is none */

	/* Neighbouring values tend to be spelled alike. */
	Spelling last_spelling;
	ValueFit last_verdict;
};

/* A value in hand.  Like a CountedValue, it is not copied. */
typedef struct HeldValue
{
	Code code;
	int64 copies;
	CountedValue counted;
	ValueFit verdict;
	TypedValue typed; /* see find_place */
} HeldValue;

/* The order of the text would mislead where it is in doubt what number or time that spells. */
static ValueOrder
choose_order(const Profiler *profiler)
{
	const FieldFormat *format = &profiler->format;
	bool is_path = !OidIsValid(profiler->type->id);

	if (format->type == HIDDEN_JSON ||
		(format->doubt != DOUBT_NONE && format->doubt != DOUBT_PADDING &&
		 format->doubt != DOUBT_CODE))
		return ORDER_NONE;
	if (format->type != HIDDEN_NONE && (is_path || format->is_hidden))
		return ORDER_AS_READ;
	if (is_path || profiler->type->bytewise)
		return ORDER_AS_TEXT;
	return profiler->sort.comparator != NULL ? ORDER_AS_STORED : ORDER_NONE;
}

Profiler *
profiler_create(ValueCounts *counts, const FieldFormat *format)
{
	const ColumnType *type = value_counts_type(counts);
	Profiler *profiler = palloc(sizeof(Profiler));
	Oid less = InvalidOid;

	*profiler = (Profiler){counts, type, *format, .collation = type->collation};

	/* A view's column of strings may have no collation. */
	if (!OidIsValid(type->collation))
		profiler->collation = DEFAULT_COLLATION_OID;
	if (OidIsValid(type->id) && !type->bytewise)
		less = lookup_type_cache(type->id, TYPECACHE_LT_OPR)->lt_opr;
	if (OidIsValid(less))
	{
		profiler->sort.ssup_cxt = CurrentMemoryContext;
		profiler->sort.ssup_collation = profiler->collation;
		PrepareSortSupportFromOrderingOp(less, &profiler->sort);
	}
	profiler->order = choose_order(profiler);
	profiler->last_verdict = format_verdict(format, profiler->last_spelling);
	return profiler;
}

static inline void
hold(Profiler *profiler, Code code, HeldValue *held)
{
	held->code = code;
	held->copies = value_counts_copies(profiler->counts, code);
	value_counts_get(profiler->counts, code, &held->counted);
	if (!spellings_equal(held->counted.spelling, profiler->last_spelling))
	{
		profiler->last_spelling = held->counted.spelling;
		profiler->last_verdict = format_verdict(&profiler->format, profiler->last_spelling);
	}
	held->verdict = profiler->last_verdict;
}

/* Such a string is compared as it stands, which is much quicker than making a numeric of it. */
static inline bool
is_plain_decimal(const Profiler *profiler, const HeldValue *held)
{
	return profiler->format.type == HIDDEN_FLOAT && !profiler->format.decimal_comma &&
		   held->counted.value.kind == VALUE_STRING && !held->counted.is_cut &&
		   !(held->counted.spelling.traits & (AMOUNT_ORNATE | AMOUNT_INEXACT));
}

/* Returns false for a value that has no place in the order.  Otherwise sets what it is put by. */
static inline bool
find_place(const Profiler *profiler, HeldValue *held)
{
	const Value *value = &held->counted.value;

	if (profiler->order == ORDER_NONE || value->kind == VALUE_ARRAY || held->verdict != READ_VALUE)
		return false;
	if (profiler->order == ORDER_AS_READ)
		return is_plain_decimal(profiler, held) ||
			   lenient_read(&profiler->format, value, profiler->type, &held->typed) == READ_VALUE;
	if (profiler->order == ORDER_AS_TEXT)
		held->typed.value.text =
			value->kind == VALUE_STRING ? value->text : value_text(value, profiler->type);
	return true;
}

static Datum
as_numeric(const Value *number)
{
	return number->is_numeric ? number->datum : NumericGetDatum(int64_to_numeric(number->integer));
}

static inline int
compare_numbers(const Value *a, const Value *b)
{
	if (a->kind == VALUE_INTEGER && b->kind == VALUE_INTEGER)
		return (a->integer > b->integer) - (a->integer < b->integer);
	return DatumGetInt32(DirectFunctionCall2(numeric_cmp, as_numeric(a), as_numeric(b)));
}

static inline bool
is_number(const Value *value)
{
	return value->kind == VALUE_INTEGER || value->is_numeric;
}

/* The order of values that are otherwise alike.  Strings go by their bytes, which is quickest. */
static inline int
compare_stored(Profiler *profiler, const HeldValue *a, const HeldValue *b)
{
	const Value *left = &a->counted.value;
	const Value *right = &b->counted.value;

	if (profiler->sort.comparator != NULL && profiler->type->kind != VALUE_INTEGER)
		return ApplySortComparator(left->datum, false, right->datum, false, &profiler->sort);
	if (is_number(left) && is_number(right))
		return compare_numbers(left, right);
	if (left->kind != right->kind)
		return (int) left->kind - (int) right->kind;
	return compare_images(a->counted.image, b->counted.image);
}

/* What a value that has its place is read as. */
static inline const TypedValue *
typed_value(const Profiler *profiler, HeldValue *held)
{
	if (is_plain_decimal(profiler, held))
		lenient_read(&profiler->format, &held->counted.value, profiler->type, &held->typed);
	return &held->typed;
}

static inline int
compare_typed(HiddenType type, const TypedValue *a, const TypedValue *b)
{
	if (is_number_type(type))
		return compare_numbers(&a->value, &b->value);
	if (is_time_type(type))
		return (a->instant > b->instant) - (a->instant < b->instant);
	if (type == HIDDEN_UUID)
		return memcmp(DatumGetPointer(a->value.datum), DatumGetPointer(b->value.datum), UUID_LEN);
	return DatumGetBool(a->value.datum) - DatumGetBool(b->value.datum);
}

/* For two values that have their places. */
static inline bool
is_less(Profiler *profiler, HeldValue *a, HeldValue *b)
{
	const Image *left = &a->typed.value.text;
	const Image *right = &b->typed.value.text;
	int order = 0;

	if (profiler->order == ORDER_AS_READ)
		order = is_plain_decimal(profiler, a) && is_plain_decimal(profiler, b)
					? compare_decimal_texts(a->counted.value.text, b->counted.value.text)
					: compare_typed(profiler->format.type, typed_value(profiler, a),
									typed_value(profiler, b));
	else if (profiler->order == ORDER_AS_TEXT)
		order = varstr_cmp(left->bytes, (int) left->length, right->bytes, (int) right->length,
						   profiler->collation);
	return (order != 0 ? order : compare_stored(profiler, a, b)) < 0;
}

static inline bool
is_commoner(Profiler *profiler, const HeldValue *a, const HeldValue *b)
{
	return a->copies != b->copies ? a->copies > b->copies : compare_stored(profiler, a, b) < 0;
}

/* A summary in the making, with its values in hand. */
typedef struct Leaders
{
	HeldValue *least;
	HeldValue *greatest;
	HeldValue *top[NUM_TOP_VALUES];
	int ntop;
} Leaders;

static inline bool
offer_as_extreme(Profiler *profiler, Leaders *leaders, HeldValue *held)
{
	if (!find_place(profiler, held))
		return false;
	if (leaders->least == NULL)
		leaders->least = leaders->greatest = held;
	else if (is_less(profiler, leaders->greatest, held))
		leaders->greatest = held;
	else if (is_less(profiler, held, leaders->least))
		leaders->least = held;
	else
		return false;
	return true;
}

static inline bool
offer_as_common(Profiler *profiler, Leaders *leaders, HeldValue *held)
{
	HeldValue **top = leaders->top;
	int rank = leaders->ntop;

	/* Values that come in descending order each take the first rank. */
	if (rank > 0 && is_commoner(profiler, held, top[rank - 1]))
		for (rank = is_commoner(profiler, held, top[0]) ? 0 : rank - 1;
			 rank > 0 && is_commoner(profiler, held, top[rank - 1]);)
			rank--;
	if (rank == NUM_TOP_VALUES)
		return false;
	leaders->ntop = Min(leaders->ntop + 1, NUM_TOP_VALUES);
	memmove(&top[rank + 1], &top[rank], (leaders->ntop - rank - 1) * sizeof(HeldValue *));
	top[rank] = held;
	return true;
}

static void
record_leaders(const Leaders *leaders, ProfileSummary *summary)
{
	summary->least = leaders->least != NULL ? leaders->least->code : NULL_CODE;
	summary->greatest = leaders->greatest != NULL ? leaders->greatest->code : NULL_CODE;
	for (int rank = 0; rank < leaders->ntop; rank++)
		summary->top[rank] = leaders->top[rank]->code;
}

static int
count_shared_bytes(Image a, Image b, int most)
{
	int length = 0;

	while (length < most && length < b.length && a.bytes[length] == b.bytes[length])
		length++;
	return length;
}

/* Summarizes a range of codes, and adds its strings to the patterns unless those are NULL. */
ProfileSummary
profile_summarize(Profiler *profiler, Code first, Code last, PatternTally *patterns)
{
	ProfileSummary summary = {0};
	Leaders leaders = {0};
	HeldValue *held = NULL;
	Image any_string = {0};

	for (Code code = first; code <= last; code++)
	{
		const CountedValue *counted;
		bool leads;

		CHECK_FOR_INTERRUPTS();
		if (value_counts_copies(profiler->counts, code) <= 0)
			continue;
		if (held == NULL)
			held = palloc(sizeof(HeldValue));
		hold(profiler, code, held);
		counted = &held->counted;
		summary.distinct += held->verdict != READ_PLACEHOLDER;

		if (counted->value.kind == VALUE_STRING && counted->spelling.sort != SORT_MARKER)
		{
			if (summary.any_string == NULL_CODE)
			{
				any_string = counted->value.text;
				summary.any_string = code;
				summary.shared_length = (int) any_string.length;
			}
			summary.shared_length =
				count_shared_bytes(any_string, counted->value.text, summary.shared_length);
			if (held->verdict == READ_PLACEHOLDER)
				summary.odd_placeholders += held->copies;
			if (patterns != NULL)
				pattern_tally_add(patterns, counted->value.text, counted->is_cut, held->copies);
		}

		leads = offer_as_extreme(profiler, &leaders, held);
		if (offer_as_common(profiler, &leaders, held) || leads)
			held = NULL;
	}
	record_leaders(&leaders, &summary);
	return summary;
}

static HeldValue *
fetch(Profiler *profiler, Code code)
{
	HeldValue *held = palloc(sizeof(HeldValue));

	hold(profiler, code, held);
	return held;
}

static void
offer_summary(Profiler *profiler, Leaders *leaders, const ProfileSummary *summary)
{
	if (summary->least != NULL_CODE)
	{
		offer_as_extreme(profiler, leaders, fetch(profiler, summary->least));
		offer_as_extreme(profiler, leaders, fetch(profiler, summary->greatest));
	}
	for (int rank = 0; rank < NUM_TOP_VALUES && summary->top[rank] != NULL_CODE; rank++)
		if (!offer_as_common(profiler, leaders, fetch(profiler, summary->top[rank])))
			break;
}

static Image
shared_prefix(Profiler *profiler, const ProfileSummary *summary)
{
	return (Image){fetch(profiler, summary->any_string)->counted.value.text.bytes,
				   summary->shared_length};
}

/* The two must be of different codes. */
void
profile_merge(Profiler *profiler, ProfileSummary *into, const ProfileSummary *from)
{
	Leaders leaders = {0};

	offer_summary(profiler, &leaders, into);
	offer_summary(profiler, &leaders, from);
	record_leaders(&leaders, into);
	into->distinct += from->distinct;
	into->odd_placeholders += from->odd_placeholders;
	if (into->any_string == NULL_CODE)
	{
		into->any_string = from->any_string;
		into->shared_length = from->shared_length;
	}
	else if (from->any_string != NULL_CODE)
		into->shared_length = count_shared_bytes(
			shared_prefix(profiler, into), shared_prefix(profiler, from), into->shared_length);
}

static char *
extreme_text(Profiler *profiler, Code code)
{
	HeldValue *held;

	if (code == NULL_CODE)
		return NULL;
	held = fetch(profiler, code);
	if (profiler->order != ORDER_AS_READ)
		return shown_value(&held->counted, profiler->type);
	find_place(profiler, held);
	return shown_text(
		cstring_image(typed_value_text(&profiler->format, typed_value(profiler, held))), false);
}

static char *
top_values_json(Profiler *profiler, const ProfileSummary *summary)
{
	StringInfoData json;

	initStringInfo(&json);
	appendStringInfoChar(&json, '[');
	for (int rank = 0; rank < NUM_TOP_VALUES && summary->top[rank] != NULL_CODE; rank++)
	{
		const HeldValue *held = fetch(profiler, summary->top[rank]);

		appendStringInfo(&json, "%s{\"count\":%lld,\"value\":", rank > 0 ? "," : "",
						 (long long) held->copies);
		append_shown_value(&json, &held->counted, profiler->type);
		appendStringInfoChar(&json, '}');
	}
	appendStringInfoChar(&json, ']');
	return json.data;
}

/* Takes the summary of all of the field's values, and the tally of all its strings but markers. */
ColumnProfile
profile_of_summary(Profiler *profiler, const ProfileSummary *summary, const PatternTally *patterns)
{
	const ColumnType *type = profiler->type;
	bool obeys_settings =
		OidIsValid(type->id) && type_traits(type->id, type->collation).text_varies;
	int level = obeys_settings ? pin_filter_settings() : 0;
	ColumnProfile profile = {extreme_text(profiler, summary->least),
							 extreme_text(profiler, summary->greatest),
							 top_values_json(profiler, summary)};

	if (obeys_settings)
		AtEOXact_GUC(true, level);
	if (summary->any_string != NULL_CODE)
		profile.pattern = pattern_tally_choose(
			patterns, &(PatternRequest){profiler->format.values + profiler->format.misfits,
										summary->distinct, summary->odd_placeholders,
										shared_prefix(profiler, summary), type->id == BPCHAROID});
	return profile;
}

/* The commonest value, cut short.  The summary must have one. */
char *
profile_example(Profiler *profiler, const ProfileSummary *summary)
{
	return shown_value(&fetch(profiler, summary->top[0])->counted, profiler->type);
}

/* Like profile_summarize for all codes, in bounded memory. */
ProfileSummary
profile_summarize_all(Profiler *profiler, PatternTally *patterns, Budget *budget)
{
	MemoryContext scratch =
		AllocSetContextCreate(budget->context, "cod3 profile", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	Code last = value_counts_last_code(profiler->counts);
	Size value_size = sizeof(HeldValue) + value_counts_size(profiler->counts) / Max(last, 1);
	Code step = (Code) Min(VALUES_AT_ONCE, budget_limit(budget) / SCRATCH_SHARE / value_size + 1);
	ProfileSummary summary = {0};

	for (Code first = 1; first <= last; first += step)
	{
		ProfileSummary part =
			profile_summarize(profiler, first, Min(last, first + step - 1), patterns);

		profile_merge(profiler, &summary, &part);
		budget_poll(budget);
		MemoryContextReset(scratch);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
	return summary;
}

/* A tally for values that have been counted for the last time; see pattern_tally_restart. */
PatternTally *
profile_patterns_create(const FieldFormat *format, Budget *budget)
{
	PatternTally *patterns = pattern_tally_create(budget);

	pattern_tally_expect(patterns, format->values + format->misfits);
	pattern_tally_limit(patterns);
	return patterns;
}

/* All of the steps above, for a field whose values have been counted for the last time. */
ColumnProfile
column_profile(ValueCounts *counts, const FieldFormat *format, Budget *budget)
{
	Profiler *profiler = profiler_create(counts, format);
	PatternTally *patterns = profile_patterns_create(format, budget);
	ProfileSummary summary;
	ColumnProfile profile;

	do
		summary = profile_summarize_all(profiler, patterns, budget);
	while (pattern_tally_restart(patterns));
	profile = profile_of_summary(profiler, &summary, patterns);
	pattern_tally_free(patterns);
	return profile;
}
