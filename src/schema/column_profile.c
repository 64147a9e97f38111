/*
 * column_profile.c
 *	  A field's least, greatest and commonest values, and the pattern of its strings.
 *
 * The work is done once for each distinct value.  No order goes by the codes, so the profile
 * depends on the values and their counts alone.  For the same reason the summaries of any ranges of
 * codes can be merged, and only a range that changes need be done again.
 */
#include "compat.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/guc.h"
#include "utils/memutils.h"

#include "schema/column_profile.h"
#include "schema/shown_value.h"
#include "support/pinned_settings.h"

/*
 * How many values are summarized before their memory is freed.  Each may be copied and held, so
 * they must also fit in a share of the limit.
 */
#define VALUES_AT_ONCE 4096
#define SCRATCH_SHARE 16

static inline bool
is_commoner(Profiler *profiler, const HeldValue *a, const HeldValue *b)
{
	return a->copies != b->copies ? a->copies > b->copies
								  : profiler_compare_stored(profiler, a, b) < 0;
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
	if (!profiler_find_place(profiler, held))
		return false;
	if (leaders->least == NULL)
		leaders->least = leaders->greatest = held;
	else if (profiler_is_less(profiler, leaders->greatest, held))
		leaders->greatest = held;
	else if (profiler_is_less(profiler, held, leaders->least))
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
		profiler_hold(profiler, code, held);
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

	profiler_hold(profiler, code, held);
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
	profiler_find_place(profiler, held);
	return shown_text(
		cstring_image(typed_value_text(&profiler->format, profiler_typed_value(profiler, held))),
		false);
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
