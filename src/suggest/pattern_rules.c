/*
 * pattern_rules.c
 *	  Suggests a regular expression for a field's strings.
 *
 * A pattern lasts if the earlier strings alone would have given the same one.  The tally vouches
 * for a pattern without exceptions, so only one that has some is ever run.
 */
#include "compat.h"

#include "catalog/pg_collation.h"
#include "miscadmin.h"
#include "regex/regex.h"
#include "utils/builtins.h"

#include "schema/text_pattern.h"
#include "suggest/bound_weights.h"
#include "suggest/field_checks.h"
#include "suggest/pattern_rules.h"

typedef struct PatternLearner
{
	const Series *series;
	const Coder *coder;
	PatternTally *tally;
	PatternRequest request;
	PagedArray *first_rows; /* by code, one more than its first row, or 0 */

	/* The last string in the order of bytes, and where it first came. */
	StringInfoData greatest;
	RowId greatest_row;
} PatternLearner;

typedef struct PatternTest
{
	text *pattern;
	PagedArray *is_missed; /* by code */
} PatternTest;

static void
add_string(PatternLearner *learner, Image string, RowId row)
{
	PatternRequest *request = &learner->request;
	Size shared = 0;

	if (request->values == 0)
		request->prefix = (Image){pnstrdup(string.bytes, string.length), string.length};
	while (shared < Min(request->prefix.length, string.length) &&
		   string.bytes[shared] == request->prefix.bytes[shared])
		shared++;
	request->prefix.length = shared;
	if (request->values == 0 ||
		compare_images(string, (Image){learner->greatest.data, learner->greatest.len}) > 0)
	{
		resetStringInfo(&learner->greatest);
		appendBinaryStringInfo(&learner->greatest, string.bytes, (int) string.length);
		learner->greatest_row = row;
	}
	pattern_tally_add(learner->tally, string, false, 1);
	request->distinct = ++request->values;
}

static PagedArray *
find_first_rows(const Series *series)
{
	PagedArray *first_rows = history_array_by_code(series->history, series->field, sizeof(RowId));
	PagedArray *pairs = paged_array_create(first_rows->pager, sizeof(WordPair), 0);

	for (RowId row = 0; row < series->nrows; row++)
		paged_append_pair(pairs, series_code(series, row), row);
	pairs = paged_sort_roughly(pairs, 0, sizeof(RowId));
	for (Size i = 0; i < pairs->count; i++)
	{
		WordPair pair = paged_pair(pairs, i);

		if (paged_word(first_rows, pair.key) == 0)
			paged_set_word(first_rows, pair.key, pair.value + 1);
	}
	paged_array_free(pairs);
	return first_rows;
}

/* Each string counts once, so that a common one cannot speak for the others. */
static void
add_strings(PatternLearner *learner, RowId first, RowId end)
{
	for (Code code = 1; code <= learner->series->last_code; code++)
	{
		RowId after = paged_word(learner->first_rows, code);

		CHECK_FOR_INTERRUPTS();
		if (after > first && after <= end && series_is_value(learner->series, code))
			add_string(learner, coder_string(learner->coder, code), after - 1);
	}
}

/* Takes the rows after those that it has had. */
static void
learn_rows(PatternLearner *learner, RowId first, RowId end)
{
	add_strings(learner, first, end);
	if (!pattern_tally_restart(learner->tally))
		return;
	learner->request.values = 0;
	add_strings(learner, 0, end);
}

static char *
choose_pattern(const PatternLearner *learner, double min_share, bool has_free_digits)
{
	PatternRequest request = learner->request;

	request.min_share = min_share;
	request.has_free_digits = has_free_digits;
	return request.values >= MIN_PATTERN_STRINGS ? pattern_tally_choose(learner->tally, &request)
												 : NULL;
}

static bool
is_same_pattern(const char *a, const char *b)
{
	return a != NULL && b != NULL && strcmp(a, b) == 0;
}

/*
 * Returns NULL if none lasts.  A pattern that a few strays have widened would be widened again by
 * the next, so those are taken for exceptions.  Strings that still reach new heights may be counted
 * up, and so may gain a digit.
 */
static char *
learn_pattern(PatternLearner *learner, bool *is_exact)
{
	const Series *series = learner->series;
	const double most = 1 - MAX_EXCEPTION_RATE;
	char *earlier[2];
	char *pattern;
	bool is_counter;

	learn_rows(learner, 0, series->halfway);
	for (int free_digits = 0; free_digits < lengthof(earlier); free_digits++)
		earlier[free_digits] = choose_pattern(learner, most, free_digits);
	if (earlier[0] == NULL && earlier[1] == NULL)
		return NULL;
	learn_rows(learner, series->halfway, series->nrows);
	is_counter = series->role.grows ||
				 learner->greatest_row >= period_start(series->history, HISTORY_PERIODS - 1);
	pattern = choose_pattern(learner, most, is_counter);
	*is_exact = is_same_pattern(pattern, choose_pattern(learner, 1, is_counter));
	return is_same_pattern(pattern, earlier[is_counter]) ? pattern : NULL;
}

static bool
test_string(void *arg, Code code, const Value *value)
{
	PatternTest *test = arg;
	bool is_missed =
		value->kind != VALUE_STRING ||
		!RE_compile_and_execute(test->pattern, unconstify(char *, value->text.bytes),
								(int) value->text.length, REG_ADVANCED, C_COLLATION_OID, 0, NULL);

	paged_set_flag(test->is_missed, code, is_missed);
	return true;
}

static Outlook
judge_pattern(const Series *series, const char *pattern)
{
	PatternTest test = {cstring_to_text(pattern), series_flags(series)};

	series_read_values(series, test_string, &test);
	return judge_values(series, test.is_missed);
}

/* Returns whether the field has a pattern. */
bool
suggest_pattern(const Series *series)
{
	const History *history = series->history;
	FieldCheck check = {.kind = "pattern", .name = psprintf("%s pattern", series->name)};
	PatternLearner learner = {series, encoder_coder(history->coded->encoder, series->field)};
	bool is_exact = false;
	char *pattern;

	if (is_covered_by_table(history, check.name))
		return true;
	if (series->text.sql == NULL || series->format.type != HIDDEN_NONE ||
		series->distinct < MIN_PATTERN_STRINGS || !series_has_strings(series) ||
		series_has_own_check(series))
		return false;
	learner.tally = pattern_tally_create(history->budget);
	learner.first_rows = find_first_rows(series);
	initStringInfo(&learner.greatest);
	pattern_tally_expect(learner.tally, series->distinct);
	pattern_tally_limit(learner.tally);
	pattern = learn_pattern(&learner, &is_exact);
	pattern_tally_free(learner.tally);
	paged_array_free(learner.first_rows);
	if (pattern == NULL)
		return false;

	check.outlook = is_exact ? outlook_without_exceptions((double) learner.request.values)
							 : judge_pattern(series, pattern);
	check.predicate = psprintf("%s ~ %s", series_text_sql(series).sql, quote_literal_cstr(pattern));
	check.reason =
		psprintf("%s have this form, which the earlier ones already showed.",
				 count_phrase(series->nvalues - series->placeholders, check.outlook, "values"));
	return outlook_has_few_exceptions(check.outlook) && suggest_check(series, check);
}
