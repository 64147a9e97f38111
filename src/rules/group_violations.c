/*
 * group_violations.c
 *	  Describes the groups that a GroupChecker has found to conflict, the worst first.
 *
 * This reads no rows, and needs no more memory than the counting did.  No further value will be
 * looked up, so it first frees the hash tables, which are larger than the list of conflicts that it
 * sorts.  Only one group's description is in memory at a time.
 */
#include "compat.h"

#include "miscadmin.h"
#include "utils/json.h"
#include "utils/memutils.h"

#include "fields/json_text.h"
#include "fields/safe_sql.h"
#include "rows/coded_value.h"
#include "rules/group_violations.h"

/* The JSON object that maps one group's values to their rows. */
typedef struct CountsObject
{
	const GroupChecker *checker;
	StringInfo json;
	Dictionary *keys;			 /* those of its keys that a later one could repeat */
	MemoryContext value_context; /* reset after each value */
} CountsObject;

static CodedValue
checked_value(const GroupChecker *checker, int index, Code code)
{
	const CheckedField *field = &checker->fields[index];

	return (CodedValue){field_name_format(field->name), field->column, field->name->steps,
						field->coder, code};
}

/* A NULL has the first claim to its text as a key, and a string the last. */
typedef enum KeyRank
{
	KEY_OF_NULL,
	KEY_OF_NON_STRING,
	KEY_OF_STRING
} KeyRank;

/*
 * A key that the object has already, as for the string "5" beside the number 5, gains quotes.
 * So does the string "null" even where it is alone, since it would be taken for a NULL.
 * Strings differ from each other, so one need be remembered only if it looks like such a key.
 */
static void
append_count(CountsObject *object, char *key, KeyRank rank, int64 rows)
{
	while (dictionary_find_bytes(object->keys, cstring_image(key)) != NULL_CODE ||
		   (rank == KEY_OF_STRING && strcmp(key, "null") == 0))
		key = psprintf("\"%s\"", key);
	if (rank != KEY_OF_STRING || key[0] == '"')
		dictionary_code_bytes(object->keys, cstring_image(key));
	appendStringInfoString(object->json, object->json->len == 0 ? "{" : ", ");
	escape_json(object->json, key);
	appendStringInfo(object->json, ": %lld", (long long) rows);
	json_text_check_size(object->checker->base.budget, object->json->len);
}

static void
append_counts(CountsObject *object, const List *tallies, KeyRank rank)
{
	const GroupChecker *checker = object->checker;
	const Coder *coder = checker->fields[checker->rule.rhs].coder;
	MemoryContext caller = MemoryContextSwitchTo(object->value_context);

	for (int i = list_length(tallies) - 1; i >= 0; i--)
	{
		ValueTally tally = group_counter_tally(checker->counter, list_nth_int(tallies, i));
		KeyRank own = tally.value == NULL_CODE				? KEY_OF_NULL
					  : coder_is_string(coder, tally.value) ? KEY_OF_STRING
															: KEY_OF_NON_STRING;
		bool is_json;

		CHECK_FOR_INTERRUPTS();
		if (own != rank)
			continue;
		append_count(object, own == KEY_OF_NULL ? "null" : coder_text(coder, tally.value, &is_json),
					 rank, tally.rows);
		MemoryContextReset(object->value_context);
	}
	MemoryContextSwitchTo(caller);
}

static char *
describe_right_side(const GroupChecker *checker, Code group)
{
	CountsObject object = {
		checker, makeStringInfo(),
		dictionary_create(checker->base.budget, DICTIONARY_HASHED, NULL, NULL),
		AllocSetContextCreate(CurrentMemoryContext, "cod3 value", ALLOCSET_SMALL_SIZES)};
	List *tallies = NIL; /* the latest first */

	for (Code tally = group_counter_last_tally(checker->counter, group); tally != NULL_CODE;
		 tally = group_counter_tally(checker->counter, tally).previous)
		tallies = lappend_int(tallies, (int) tally);
	for (KeyRank rank = KEY_OF_NULL; rank <= KEY_OF_STRING; rank++)
		append_counts(&object, tallies, rank);
	appendStringInfoChar(object.json, '}');

	list_free(tallies);
	dictionary_free(object.keys);
	MemoryContextDelete(object.value_context);
	return object.json->data;
}

/* A row that is alone in its group conflicts with none, and so is in no total. */
static int64
violating_rows(const GroupChecker *checker, Code group, const ViolationListing *listing)
{
	return Max(group_counter_group_totals(checker->counter, group).violating_rows,
			   listing->all_offend);
}

static Violation
describe_group(const GroupChecker *checker, Code group, const ViolationListing *listing)
{
	const CodedRule *rule = &checker->rule;
	Violation violation = {.rows = violating_rows(checker, group, listing)};
	StringInfo json = makeStringInfo();
	List *conditions = NIL;

	group_counter_load_row(checker->counter, group_counter_last_tally(checker->counter, group),
						   checker->codes);
	appendStringInfoChar(json, '{');
	for (int i = 0; i < rule->nlhs; i++)
	{
		CodedValue cell = checked_value(checker, i, checker->codes[i]);

		escape_json(json, cell.name);
		appendStringInfo(json, ": %s%s", coded_value_json(&cell), i + 1 < rule->nlhs ? ", " : "");
		conditions = lappend(conditions, coded_value_search_sql(&cell));
	}
	appendStringInfoChar(json, '}');
	violation.lhs_values = json->data;
	if (rule->rhs != NO_FIELD)
		violation.rhs_counts = describe_right_side(checker, group);

	/* The rows that were ignored were not counted, so any group may have some. */
	if (checker->rows_without_rhs > 0)
	{
		CodedValue missing = checked_value(checker, rule->rhs, NULL_CODE);

		conditions = lappend(conditions, psprintf("NOT (%s)", coded_value_match_sql(&missing)));
	}
	if (!list_member_ptr(conditions, NULL))
		violation.query = psprintf("%s WHERE %s", listing->select,
								   join_conditions(list_concat(conditions, listing->conditions)));
	return violation;
}

/* The group with the most rows to remove comes first, and then the one that appeared first. */
static int
compare_groups(const void *a, const void *b, void *arg)
{
	Code left = *(const Code *) a;
	Code right = *(const Code *) b;
	int64 difference = group_counter_group_totals(arg, right).removals -
					   group_counter_group_totals(arg, left).removals;

	return difference != 0 ? (difference > 0) - (difference < 0) : (left > right) - (left < right);
}

/* Returns how many groups conflict, and lists them unless "groups" is NULL. */
static Size
find_conflicts(const GroupChecker *checker, const ViolationListing *listing, Code *groups)
{
	Size count = 0;

	for (Code group = 1; group <= group_counter_ngroups(checker->counter); group++)
	{
		CHECK_FOR_INTERRUPTS();
		if (violating_rows(checker, group, listing) == 0)
			continue;
		if (groups != NULL)
			groups[count] = group;
		count++;
	}
	return count;
}

typedef struct SpilledListing
{
	GroupChecker *checker;
	const ViolationListing *listing;
} SpilledListing;

static void
visit_spilled_group(void *arg, TallyTable *table, Code group)
{
	const SpilledListing *spilled = arg;
	GroupChecker *checker = spilled->checker;
	Violation violation;

	checker->counter = table->counter;
	for (int i = 0; i < checker->nfields; i++)
		checker->fields[i].coder = table->coders[i];
	violation = describe_group(checker, group, spilled->listing);
	spilled->listing->visit(spilled->listing->arg, &violation);
}

/* The checker must have read the rule's own fields, and must not have had rows taken away. */
void
list_group_violations(RuleChecker *base, const ViolationListing *listing)
{
	GroupChecker *checker = (GroupChecker *) base;
	MemoryContext group_context;
	Code *groups;
	Size count;

	Assert(base->options.expressions == NIL && group_counter_nempty(checker->counter) == 0);
	if (checker->spill != NULL)
	{
		group_checker_count_spill(checker, listing->all_offend);
		group_spill_list(checker->spill, visit_spilled_group, &(SpilledListing){checker, listing});
		group_checker_discard(base);
		return;
	}
	if (group_counter_totals(checker->counter).removals == 0 && !listing->all_offend)
		return;
	group_counter_freeze(checker->counter);
	for (int i = 0; i < checker->nfields; i++)
		dictionary_freeze(coder_dictionary(checker->fields[i].coder));

	count = find_conflicts(checker, listing, NULL);
	if (count == 0)
		return;
	groups = budget_resize(base->budget, NULL, count * sizeof(Code));
	find_conflicts(checker, listing, groups);
	qsort_interruptible(groups, count, sizeof(Code), compare_groups, checker->counter);

	group_context =
		AllocSetContextCreate(base->budget->context, "cod3 group", ALLOCSET_DEFAULT_SIZES);
	for (Size i = 0; i < count; i++)
	{
		MemoryContext caller = MemoryContextSwitchTo(group_context);
		Violation violation = describe_group(checker, groups[i], listing);

		listing->visit(listing->arg, &violation);
		MemoryContextSwitchTo(caller);
		MemoryContextReset(group_context);
	}
}
