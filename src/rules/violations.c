/*
 * violations.c
 *	  Finds and describes the groups of rows that break a rule, the worst first.
 */
#include "compat.h"

#include "miscadmin.h"
#include "utils/guc.h"
#include "utils/json.h"
#include "utils/memutils.h"

#include "fields/json_text.h"
#include "repairs/locator.h"
#include "rows/cell.h"
#include "rows/filter.h"
#include "rows/select_list.h"
#include "rules/violations.h"

typedef struct Conflict
{
	const RowId *rows;
	uint32 size;
	uint32 counted; /* all of them, unless some are ignored */
	uint32 removals;
} Conflict;

typedef struct Finder
{
	Sheet *sheet;
	Splitter splitter;
	CodedRule rule;
	NullsReading nulls;
	MemoryContext value_context; /* reset after each value is written */
	char *select;				 /* a query's beginning */
	List *conditions;			 /* that all of a query's rows meet */
} Finder;

static Clusters
group_rows(Finder *finder)
{
	Clusters groups = {0};
	Clusters spare = {0};

	clusters_of_all(&finder->splitter, &groups);
	for (int i = 0; i < finder->rule.nlhs; i++)
	{
		Clusters source = groups;

		clusters_split(&finder->splitter, &source, ALL_ROWS, finder->rule.lhs[i], &spare);
		groups = spare;
		spare = source;
	}
	clusters_free(&finder->splitter, &spare);
	return groups;
}

static Conflict
measure_conflict(Finder *finder, const RowId *rows, uint32 size)
{
	Splitter *splitter = &finder->splitter;
	Conflict conflict = {rows, size, size};
	uint32 most = 1;

	if (finder->rule.rhs != NO_FIELD)
	{
		Size ndistinct = splitter_tally(splitter, rows, size, finder->rule.rhs);

		if (finder->nulls == NULLS_IGNORE)
			conflict.counted -= splitter->tally[NULL_CODE];
		most = splitter_take_most(splitter, ndistinct);
	}
	conflict.removals = conflict.counted - Min(most, conflict.counted);
	return conflict;
}

static int
compare_conflicts(const void *a, const void *b, void *arg)
{
	const Conflict *left = a;
	const Conflict *right = b;

	if (left->removals != right->removals)
		return left->removals > right->removals ? -1 : 1;
	return (left->rows[0] > right->rows[0]) - (left->rows[0] < right->rows[0]);
}

/* A string that reads like another of the group's values, such as "5" beside 5, gains quotes. */
static char *
unused_key(Dictionary *taken, char *key)
{
	for (;;)
	{
		Code known = dictionary_size(taken);

		if (dictionary_code_bytes(taken, (Image){key, strlen(key)}) > known)
			return key;
		key = psprintf("\"%s\"", key);
	}
}

/* Appends the members for those of the tallied values that are strings, or for the others. */
static void
append_counts(Finder *finder, Size ndistinct, bool strings, Dictionary *taken, StringInfo json)
{
	const Splitter *splitter = &finder->splitter;
	MemoryContext caller = MemoryContextSwitchTo(finder->value_context);

	for (Size i = 0; i < ndistinct; i++)
	{
		Cell cell = cell_of(finder->sheet->encoder, finder->rule.rhs, splitter->distinct[i]);

		CHECK_FOR_INTERRUPTS();
		if (cell.code == NULL_CODE || coder_is_string(cell.coder, cell.code) != strings)
			continue;
		appendStringInfoString(json, json->len == 0 ? "{" : ", ");
		escape_json(json, unused_key(taken, cell_text(&cell)));
		appendStringInfo(json, ": %u", splitter->tally[cell.code]);
		MemoryContextReset(finder->value_context);
		json_text_check_size(finder->sheet->budget, json->len);
	}
	MemoryContextSwitchTo(caller);
}

static char *
count_values(Finder *finder, const Conflict *conflict)
{
	Splitter *splitter = &finder->splitter;
	Size ndistinct = splitter_tally(splitter, conflict->rows, conflict->size, finder->rule.rhs);
	Dictionary *taken = dictionary_create(finder->sheet->budget, DICTIONARY_HASHED, NULL, NULL);
	StringInfo json = makeStringInfo();

	if (finder->nulls == NULLS_IGNORE)
		splitter->tally[NULL_CODE] = 0;
	else if (splitter->tally[NULL_CODE] > 0)
		appendStringInfo(json, "{\"%s\": %u", unused_key(taken, "null"),
						 splitter->tally[NULL_CODE]);
	append_counts(finder, ndistinct, false, taken, json);
	append_counts(finder, ndistinct, true, taken, json);
	appendStringInfoChar(json, '}');
	splitter_take_most(splitter, ndistinct);
	dictionary_free(taken);
	return json->data;
}

/* NULL if one of the group's conditions could not be worded. */
static char *
select_group(const Finder *finder, List *conditions)
{
	if (list_member_ptr(conditions, NULL))
		return NULL;
	return psprintf("%s WHERE %s", finder->select,
					join_conditions(list_concat(conditions, finder->conditions)));
}

static Violation
describe_conflict(Finder *finder, const Conflict *conflict)
{
	StringInfo json = makeStringInfo();
	List *conditions = NIL;

	appendStringInfoChar(json, '{');
	for (int i = 0; i < finder->rule.nlhs; i++)
	{
		int field = finder->rule.lhs[i];
		Cell cell = cell_of(finder->sheet->encoder, field,
							finder->sheet->columns.codes[field][conflict->rows[0]]);

		escape_json(json, cell.name);
		appendStringInfo(json, ": %s%s", cell_json(&cell), i + 1 < finder->rule.nlhs ? ", " : "");
		conditions = lappend(conditions, cell_search_sql(&cell));
	}
	appendStringInfoChar(json, '}');
	if (conflict->counted < conflict->size)
	{
		Cell missing = cell_of(finder->sheet->encoder, finder->rule.rhs, NULL_CODE);

		conditions = lappend(conditions, psprintf("NOT (%s)", cell_match_sql(&missing)));
	}
	return (Violation){json->data,
					   finder->rule.rhs != NO_FIELD ? count_values(finder, conflict) : NULL,
					   conflict->counted, select_group(finder, conditions)};
}

static void
visit_conflicts(Finder *finder, ViolationVisitor visit, void *arg)
{
	Clusters groups = group_rows(finder);
	Conflict *conflicts =
		runtime_resize(&finder->sheet->runtime, NULL, groups.count, sizeof(Conflict));
	MemoryContext scratch =
		AllocSetContextCreate(finder->sheet->budget->context, "cod3 group", ALLOCSET_DEFAULT_SIZES);
	Size count = 0;

	for (Size i = 0, start = 0; i < groups.count; start = groups.ends[i++])
	{
		conflicts[count] = measure_conflict(finder, groups.rows + start, groups.ends[i] - start);
		count += conflicts[count].removals > 0;
	}
	qsort_interruptible(conflicts, count, sizeof(Conflict), compare_conflicts, NULL);
	for (Size i = 0; i < count; i++)
	{
		MemoryContext caller = MemoryContextSwitchTo(scratch);
		Violation violation = describe_conflict(finder, &conflicts[i]);

		visit(arg, &violation);
		MemoryContextSwitchTo(caller);
		MemoryContextReset(scratch);
	}
}

void
find_violations(Source *source, const Rule *rule, NullsReading nulls, ViolationVisitor visit,
				void *arg)
{
	Finder finder = {sheet_read(source, NULL), .nulls = nulls};
	int level;

	if (!rule_encode_for_sheet(finder.sheet, rule, &finder.rule))
		return;
	level = pin_expression_settings();
	finder.select = psprintf("SELECT %s FROM %s", readable_columns_sql(source->rel, NULL),
							 relation_sql(source->rel));
	finder.conditions = scope_conditions(source->rel, source->scope, source_condition(source));
	splitter_init(&finder.splitter, &finder.sheet->runtime, &finder.sheet->columns,
				  nulls != NULLS_EQUAL);
	finder.value_context =
		AllocSetContextCreate(source->budget->context, "cod3 value", ALLOCSET_DEFAULT_SIZES);
	visit_conflicts(&finder, visit, arg);
	AtEOXact_GUC(true, level);
}
