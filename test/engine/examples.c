/*
 * examples.c
 *	  Small fixed tables on which the paper, or another implementation, goes wrong.
 */
#include <string.h>

#include "tests.h"

static EngineOptions
options_for(int nfields, Strategy strategy)
{
	return (EngineOptions){.nfields = nfields,
						   .max_lhs = nfields,
						   .max_results = SIZE_MAX,
						   .dependencies = true,
						   .keys = true,
						   .strategy = strategy};
}

/* Applies one change such as "+121" or "-121", with a digit for each field and 0 for NULL. */
static void
apply(Subject *subject, const char *change)
{
	Code values[MAX_FIELDS];
	int row = 0;

	for (int field = 0; field < subject->table.nfields; field++)
		values[field] = change[1 + field] - '0';
	if (change[0] == '+')
	{
		subject_insert(subject, values);
		return;
	}
	while (memcmp(table_row(&subject->table, row), values, subject->table.nfields * sizeof(Code)) !=
		   0)
		row++;
	subject_delete(subject, row);
}

/* Is the answer right after each of the changes, which spaces separate? */
static bool
follows(Subject *subject, const char *changes)
{
	bool right = subject_is_right(subject);

	for (size_t at = 0; at < strlen(changes); at += subject->table.nfields + 2)
	{
		apply(subject, changes + at);
		right = subject_is_right(subject) && right;
	}
	return right;
}

static void
check_stream(const char *name, const char *changes)
{
	bool right = true;

	for (int variant = 0; variant < 8; variant++)
	{
		EngineOptions options = options_for((int) strcspn(changes, " ") - 1, variant / 2);
		Subject *subject;

		options.distinct_nulls = variant % 2;
		subject = subject_create(&options);
		right = follows(subject, changes) && right;
		subject_destroy(subject);
	}
	report(right, name);
}

/* Returns how many validations of one case a change causes. */
static uint64_t
cases_of(ValidationCase which, const char *before, const char *change)
{
	EngineOptions options = options_for(2, STRATEGY_SCAN);
	Subject *subject;
	uint64_t count;

	options.keys = false;
	subject = subject_create(&options);
	follows(subject, before);
	count = engine_stats(subject->engine).cases[which];
	follows(subject, change);
	count = engine_stats(subject->engine).cases[which] - count;
	subject_destroy(subject);
	return count;
}

/* The first rows make a -> b the only dependency. */
static void
check_cases(void)
{
	const char *rows = "+11 +21 +32";

	report(cases_of(CASE_NEW_LEFT, rows, "+41") == 1, "case 1: a new left value");
	report(cases_of(CASE_NEW_RIGHT, rows, "+13") == 1, "case 2: a new right value");
	report(cases_of(CASE_NEW_LINK, rows, "+12") == 1, "case 3: old values that had not met");
	report(cases_of(CASE_PATHS, rows, "+11") == 1, "case 4: a known path");
}

static void
check_missing_row(void)
{
	EngineOptions options = options_for(2, STRATEGY_CHEAPEST);
	Subject *subject = subject_create(&options);
	const Code values[] = {1, 2};
	bool refused;

	subject_tell(subject, values, -1);
	refused = engine_settle(subject->engine) == ENGINE_MISSING_ROW;
	subject_tell(subject, values, 1);
	report(refused && subject_is_right(subject), "a delete waits for its insert");
	subject_destroy(subject);
}

/* Row i differs from the last one in field i alone, so the only key has every field. */
static void
check_wide_key(void)
{
	const int nfields = 200;
	EngineOptions options = options_for(nfields, STRATEGY_CHEAPEST);
	Subject *subject;
	const SetList *keys;

	options.dependencies = false;
	subject = subject_create(&options);
	for (int row = 0; row <= nfields; row++)
	{
		Code values[MAX_FIELDS];

		for (int field = 0; field < nfields; field++)
			values[field] = 1 + (field == row);
		subject_tell(subject, values, 1);
	}
	engine_settle(subject->engine);
	keys = engine_left_sides(subject->engine, nfields);
	report(keys->count == 1 && set_size(keys->words, keys->sets) == nfields, "a key of 200 fields");
	subject_destroy(subject);
}

/* Each of three fields has a twin, and so the 3 dependencies a b -> c and the like become 24. */
static void
check_limit_with_twins(void)
{
	const size_t size = 24 + 6 + 12; /* with those between twins, and the keys */
	bool right = true;

	for (size_t limit = size - 8; limit <= size; limit++)
	{
		EngineOptions options = options_for(6, STRATEGY_SEARCH);
		Subject *subject;

		options.max_results = limit;
		subject = subject_create(&options);
		right = follows(subject, "+111333 +122344 +212434 +221443") && right;
		right = (engine_settle(subject->engine) == ENGINE_SETTLED) == (limit == size) && right;
		subject_destroy(subject);
	}
	report(right, "an answer with twins is refused only if it is too large");
}

void
run_examples(void)
{
	check_stream("values that met in pairs but never all together break nothing",
				 "+1121 +1211 +2111 +2222 +1113");
	check_stream("a violation on the deepest field", "+111 +112 +223 -112");
	check_stream("constants come and go", "+11 +21 +32 -32 -21 -11");
	check_stream("a deleted row's duplicate still refutes", "+11 +12 +12 -12 -12");
	check_stream("duplicates leave no key until one goes", "+12 +12 +34 -12");
	check_stream("a repeated NULL", "+10 +10 +20 -10 +01 +01");
	check_stream("deletes leave nothing non-minimal", "+111 +122 +212 +221 -122 -221 -212");
	check_stream("inserts after deletes", "+111 +122 -122 +121 +211 -111 +111 +122");
	check_stream("no fields at all", "+ + - -");
	check_stream("twins part and meet again", "+1211 +2121 +1212 +3333 +1311 -1311 -1212");
	check_stream("twins that have NULLs, and one whose NULL is elsewhere",
				 "+00111 +12011 +12021 +21222 +00121 +00121");
	check_limit_with_twins();
	check_cases();
	check_missing_row();
	check_wide_key();
}
