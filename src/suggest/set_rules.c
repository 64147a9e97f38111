/*
 * set_rules.c
 *	  Suggests that a field keeps to a few values.
 *
 * A set is closed if its members all came early, are all still in use, and none of them is rare.
 * Rows that come in a run tell no more than one of them does, so a member's runs are counted.
 */
#include "compat.h"

#include "rows/coded_value.h"
#include "suggest/bound_weights.h"
#include "suggest/field_checks.h"
#include "suggest/set_rules.h"
#include "support/flat_copy.h"

/* A few misspellings may come on top of the members. */
#define MAX_CANDIDATES (2 * MAX_MEMBERS_OF_SET)

typedef struct Member
{
	Code code;
	char *text;
	RowId runs;
	RowId first_row;
	RowId last_row;
} Member;

static int
compare_members(const ListCell *a, const ListCell *b)
{
	return strcmp(((const Member *) lfirst(a))->text, ((const Member *) lfirst(b))->text);
}

static Member *
create_member(const Series *series, Code code, RowId row)
{
	CodedValue value = coded_value_of(series->history->coded->encoder, series->field, code);
	Member member = {code, coded_value_text(&value), .first_row = row};

	return flat_copy(&member);
}

/* A Member for each value, in the order of their text. */
static List *
find_members(const Series *series)
{
	Dictionary *numbers = dictionary_create(series->history->budget, DICTIONARY_WORDS, NULL, NULL);
	Member *member = NULL;
	List *members = NIL;

	for (RowId row = 0; row < series->nrows; row++)
	{
		Code code = series_code(series, row);

		if (!series_is_value(series, code))
			continue;
		if (member == NULL || code != member->code)
		{
			int number = (int) dictionary_code_word(numbers, code);

			if (number > list_length(members))
				members = lappend(members, create_member(series, code, row));
			member = list_nth(members, number - 1);
			member->runs++;
		}
		member->last_row = row;
	}
	dictionary_free(numbers);
	list_sort(members, compare_members);
	return members;
}

static bool
is_settled(const Series *series, const Member *member)
{
	return member->runs >= MIN_SIGHTINGS && member->first_row < series->halfway &&
		   member->last_row >= series->halfway;
}

/* Do they differ only in case and in spaces? */
static bool
is_respelling(const char *a, const char *b)
{
	for (;; a++, b++)
	{
		a += strspn(a, " \t\r\n");
		b += strspn(b, " \t\r\n");
		if (*a == '\0' || pg_ascii_tolower(*a) != pg_ascii_tolower(*b))
			return *a == *b;
	}
}

static bool
respells_member(const Member *stray, const List *members)
{
	ListCell *cell;

	foreach(cell, members)
		if (is_respelling(stray->text, ((const Member *) lfirst(cell))->text))
			return true;
	return false;
}

static Outlook
judge_set(const Series *series, const List *codes)
{
	PagedArray *is_stray = series_flags(series);

	for (Code code = 1; code <= series->last_code; code++)
		if (series_count(series, code) > 0 && !list_member_int(codes, (int) code))
			paged_set_flag(is_stray, code, true);
	return judge_values(series, is_stray);
}

/* Whole numbers are amounts, for which there are ranges, unless they are named as codes. */
static bool
is_named_as_code(const Series *series)
{
	const Naming *naming = &series->role.attribute->naming;

	return naming->role == ROLE_LABEL && !naming->counts;
}

/* Values with many digits name things, such as orders or people, of which there will be more. */
static bool
may_be_member(const Series *series, const char *text)
{
	int digits = 0;

	if (strlen(text) > MAX_MEMBER_LENGTH)
		return false;
	if (is_named_as_code(series))
		return true;
	if (series->format.type == HIDDEN_INTEGER || series->type.kind == VALUE_INTEGER)
		return strcmp(text, "0") == 0 || strcmp(text, "1") == 0;
	for (; *text != '\0'; text++)
		digits += is_digit(*text);
	return digits <= MAX_MEMBER_DIGITS;
}

static bool
is_constant(const Series *series, const Member *member)
{
	return series_count(series, member->code) >= MIN_CONSTANT_VALUES &&
		   series_has_strings(series) && series->format.type != HIDDEN_INTEGER &&
		   find_marker(cstring_image(member->text)) == NO_MARKER;
}

/* Returns NIL if the set is open.  A stray spelling of a member is a mistake, and no new member. */
static List *
choose_members(const Series *series, const List *candidates)
{
	List *members = NIL;
	ListCell *cell;

	foreach(cell, candidates)
	{
		Member *member = lfirst(cell);

		if (!may_be_member(series, member->text))
			return NIL;
		if (list_length(candidates) == 1 ? is_constant(series, member) : is_settled(series, member))
			members = lappend(members, member);
	}
	foreach(cell, list_difference_ptr(candidates, members))
		if (!respells_member(lfirst(cell), members))
			return NIL;
	return list_length(members) <= MAX_MEMBERS_OF_SET ? members : NIL;
}

static bool
may_have_set(const Series *series)
{
	HiddenType type = series->format.type;

	return series->role.attribute != NULL && !series->role.attribute->naming.personal &&
		   series->distinct <= MAX_CANDIDATES &&
		   (type == HIDDEN_NONE || type == HIDDEN_INTEGER || type == HIDDEN_BOOLEAN) &&
		   (series->type.kind == VALUE_INTEGER || series_has_strings(series));
}

static char *
set_reason(const Series *series, const List *members, Outlook outlook)
{
	RowId rarest = series->nvalues;
	ListCell *cell;

	if (list_length(members) == 1)
		return psprintf("%s are the same.",
						count_phrase(series->nvalues - series->placeholders, outlook, "values"));
	foreach(cell, members)
		rarest = Min(rarest, series_count(series, ((const Member *) lfirst(cell))->code));
	return psprintf("These %d values all came early, and even the rarest is in %u rows.%s",
					list_length(members), rarest,
					outlook.broken > 0 ? " A few rows spell one of them otherwise." : "");
}

/* Returns whether the field has a set. */
bool
suggest_set(const Series *series)
{
	FieldCheck check = {.kind = "values", .name = psprintf("%s values", series->name)};
	const History *history = series->history;
	List *candidates;
	List *members;
	List *codes = NIL;
	ListCell *cell;

	if (is_covered_by_table(history, check.name) ||
		(history->whole != NULL && series->field == history->kind_field))
		return true;
	if (!may_have_set(series) || series_has_own_check(series))
		return false;
	candidates = find_members(series);
	members = choose_members(series, candidates);
	if (members == NIL)
		return false;
	foreach(cell, members)
		codes = lappend_int(codes, (int) ((const Member *) lfirst(cell))->code);

	check.outlook = list_length(members) < list_length(candidates)
						? judge_set(series, codes)
						: outlook_without_exceptions(series->nvalues - series->placeholders);
	check.predicate = series_among_sql(series, series_text_sql(series), codes);
	check.reason = set_reason(series, members, check.outlook);
	return outlook_has_few_exceptions(check.outlook) && suggest_check(series, check);
}
