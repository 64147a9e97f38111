/*
 * kept_field.c
 *	  What is kept of one field's values, as they come and go.
 *
 * Sums are changed as each value comes.  What stands out among the values is found when the field
 * is settled, from range_summaries.c.  The field's tally and its profile are then what a call would
 * find.
 */
#include "compat.h"

#include "kept/kept_field.h"

typedef struct FieldSummary
{
	ProfileSummary profile;
	IntegerRange integers;
	IntegerRange wholes; /* with the strings that spell an integer in any way */
} FieldSummary;

typedef struct FieldSummarizer
{
	KeptField *kept;
	Profiler *profiler;
} FieldSummarizer;

KeptField *
kept_field_create(Field *field, Budget *budget)
{
	KeptField *kept = budget_resize(budget, NULL, sizeof(KeptField));

	*kept = (KeptField){field, budget, .slot = NO_SLOT, .summaries.size = sizeof(FieldSummary)};
	kept->format.markers = CERTAIN_MARKERS;
	kept->as_attribute =
		(KeptAttribute){.sums = {.min = PG_INT64_MAX, .max = PG_INT64_MIN}, .budget = budget};
	return field->state = kept;
}

static void
forget_facts(KeptField *kept)
{
	const ColumnProfile *profile = &kept->facts.profile;
	const char *texts[] = {kept->facts.example, profile->minimum, profile->maximum,
						   profile->top_values, profile->pattern};

	for (size_t i = 0; i < lengthof(texts); i++)
		budget_resize(kept->budget, unconstify(char *, texts[i]), 0);
	kept->facts = (ValueFacts){0};
}

void
kept_field_free(KeptField *kept)
{
	if (kept->counts != NULL)
		value_counts_free(kept->counts);
	if (kept->patterns != NULL)
		pattern_tally_free(kept->patterns);
	forget_facts(kept);
	kept_attribute_free(&kept->as_attribute);
	range_summaries_clear(&kept->summaries);
	budget_resize(kept->budget, kept->lengths, 0);
	kept->field->state = NULL;
	pfree(kept);
}

static void
count_length(KeptField *kept, Image text, int64 change)
{
	Size known = kept->nlengths;
	int length = string_length(text);

	kept->lengths =
		budget_reserve(kept->budget, kept->lengths, &kept->nlengths, length + 1, sizeof(int64));
	memset(kept->lengths + known, 0, (kept->nlengths - known) * sizeof(int64));
	kept->lengths[length] += change;
}

/* Counting characters is slow, so it is done only as a value comes or goes, if it has one form. */
static void
add_string(KeptField *kept, const Value *value, Spelling spelling, int64 copies, int change)
{
	if (value->json == NULL && !kept->field->type.bytewise)
		count_length(kept, value->text, copies);
	else if (change != 0)
		count_length(kept, value->text, change);
	if (spelling.sort == SORT_MARKER)
		return;
	if (kept->patterns == NULL)
		kept->patterns = pattern_tally_create(kept->budget);
	pattern_tally_add(kept->patterns, value->text, false, copies);
}

static inline Code
code_in_rows(const KeptField *kept, const Value *value, Spelling spelling, Code code)
{
	if (kept->slot == NO_SLOT || value->kind == VALUE_ARRAY ||
		format_verdict(&kept->format, spelling) == READ_PLACEHOLDER)
		return NULL_CODE;
	return code;
}

/* Counts a scalar or an array.  Returns what kept_field_code would. */
Code
kept_field_add(KeptField *kept, const Value *value, int64 copies)
{
	Field *field = kept->field;
	Spelling spelling;
	int64 after;
	int change;
	Code code;

	if (kept->counts == NULL)
		kept->counts = value_counts_create(kept->budget, &field->type);
	code = value_counts_add(kept->counts, value, copies);
	after = value_counts_copies(kept->counts, code);
	change = (after > 0) - (after - copies > 0);
	spelling = value_counts_spelling(kept->counts, code, value);
	spelling_tally_count(&field->tally.spellings, kept->budget, spelling, copies);
	if (value->kind == VALUE_STRING)
		add_string(kept, value, spelling, copies, change);
	kept_attribute_add(&kept->as_attribute, field, value, code, copies, change);
	range_summaries_touch(&kept->summaries, code);
	kept->has_changed = true;
	return code_in_rows(kept, value, spelling, code);
}

/* What stands in KeptRows for a value that has been counted: NULL_CODE if it identifies nothing. */
Code
kept_field_code(KeptField *kept, const Value *value)
{
	Code code;

	if (kept->slot == NO_SLOT)
		return NULL_CODE;
	code = value_counts_add(kept->counts, value, 0);
	return code_in_rows(kept, value, value_counts_spelling(kept->counts, code, value), code);
}

static void
summarize(void *arg, Code first, Code last, void *result)
{
	const FieldSummarizer *summarizer = arg;
	const KeptField *kept = summarizer->kept;
	FieldSummary *summary = result;

	*summary = (FieldSummary){profile_summarize(summarizer->profiler, first, last, NULL),
							  NO_INTEGERS, NO_INTEGERS};
	for (Code code = first; code <= last; code++)
	{
		CountedValue counted;
		int64 integer;

		if (value_counts_copies(kept->counts, code) <= 0)
			continue;
		kept_attribute_extend_range(&kept->as_attribute, kept->counts, code, &summary->wholes);
		value_counts_get(kept->counts, code, &counted);
		if (value_as_integer(&counted.value, &integer))
			integer_range_add(&summary->integers, integer);
	}
}

static void
merge(void *arg, void *into, const void *from)
{
	FieldSummary *sum = into;
	const FieldSummary *part = from;

	profile_merge(((const FieldSummarizer *) arg)->profiler, &sum->profile, &part->profile);
	integer_range_merge(&sum->integers, part->integers);
	integer_range_merge(&sum->wholes, part->wholes);
}

static bool
has_same_placeholders(const KeptField *kept, const FieldFormat *format)
{
	const SpellingTally *tally = &kept->field->tally.spellings;

	for (int i = 0; i < tally->nentries; i++)
		if ((format_verdict(format, tally->entries[i].spelling) == READ_PLACEHOLDER) !=
			(format_verdict(&kept->format, tally->entries[i].spelling) == READ_PLACEHOLDER))
			return false;
	return true;
}

static char *
kept_text(const KeptField *kept, const char *text)
{
	return text != NULL ? MemoryContextStrdup(kept->budget->context, text) : NULL;
}

static void
find_facts(KeptField *kept)
{
	Field *field = kept->field;
	FieldSummarizer summarizer = {kept, profiler_create(kept->counts, &kept->format)};
	const FieldSummary *summary =
		range_summaries_total(&kept->summaries, kept->budget, value_counts_last_code(kept->counts),
							  &(Summarizer){summarize, merge, &summarizer});
	ColumnProfile profile;

	kept->as_attribute.sums.min = summary->wholes.least;
	kept->as_attribute.sums.max = summary->wholes.greatest;
	field->tally.has_integers = summary->integers.least <= summary->integers.greatest;
	field->tally.least = field->tally.has_integers ? summary->integers.least : 0;
	field->tally.greatest = field->tally.has_integers ? summary->integers.greatest : 0;
	field->tally.longest = Max((int) kept->nlengths - 1, 0);
	while (field->tally.longest > 0 && kept->lengths[field->tally.longest] == 0)
		field->tally.longest--;

	forget_facts(kept);
	if (value_counts_distinct(kept->counts) == 0)
		return;

	/* A pattern is of each value in its commonest form, which no tally of the forms can tell. */
	if (!field_in_document(field) && field->type.kind == VALUE_STRING &&
		value_counts_has_variants(kept->counts))
		profile = column_profile(kept->counts, &kept->format, kept->budget);
	else
		profile = profile_of_summary(summarizer.profiler, &summary->profile, kept->patterns);
	kept->facts =
		(ValueFacts){value_counts_distinct(kept->counts),
					 kept_text(kept, profile_example(summarizer.profiler, &summary->profile)),
					 {kept_text(kept, profile.minimum), kept_text(kept, profile.maximum),
					  kept_text(kept, profile.top_values), kept_text(kept, profile.pattern)}};
}

/*
 * Brings the field's tally, format and facts up to date.  Returns false if a value that it has was
 * coded as a placeholder and now is none, or the other way round.  It needs a transaction, and may
 * leak into the current memory context.
 */
bool
kept_field_settle(KeptField *kept)
{
	FieldFormat format;
	bool has_same_codes;

	if (!kept->has_changed)
		return true;
	format = field_format(kept->field);
	format.markers |= CERTAIN_MARKERS;
	has_same_codes = has_same_placeholders(kept, &format);
	if (!has_same_codes || !formats_read_alike(&format, &kept->format))
		range_summaries_clear(&kept->summaries);
	kept->format = format;
	find_facts(kept);
	kept->has_changed = false;
	return has_same_codes;
}

/* Forgets the values that have gone.  Returns each one's new code, or NULL if it never had any. */
Code *
kept_field_compact(KeptField *kept)
{
	Code *new_codes;

	if (kept->counts == NULL)
		return NULL;
	new_codes = value_counts_compact(kept->counts);
	kept_attribute_recode(&kept->as_attribute, new_codes);
	range_summaries_clear(&kept->summaries);
	if (kept->patterns != NULL)
	{
		pattern_tally_free(kept->patterns);
		kept->patterns = pattern_tally_create(kept->budget);
		profile_summarize_all(profiler_create(kept->counts, &kept->format), kept->patterns,
							  kept->budget);
	}
	return new_codes;
}
