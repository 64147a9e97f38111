/*
 * strict_schema_rule.c
 *	  The rule "schema(strict)": the fields and types are those that there were at the start.
 *
 * The start is when the watch is made.  Its baseline lists each field and type that the rows then
 * had, and is stored with it.  So unlike "schema" the rule judges the present rows alone: it can be
 * checked from scratch, means the same after a restore, and heals when the rows are mended.
 *
 * The baseline has three strings for each pair: the field's name, the type, and a role.
 */
#include "compat.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/guc.h"
#include "utils/json.h"

#include "rows/census.h"
#include "rules/rule_syntax.h"
#include "support/flat_copy.h"
#include "support/pinned_settings.h"

#define KEYWORD "schema"

#define ROLE_COLUMN "column"
#define ROLE_REQUIRED "required" /* a path that every row has, with the first of its types */
#define ROLE_OPTIONAL "optional"
#define STRINGS_PER_PAIR 3

#define MAX_SHOWN_CHANGES 100

typedef struct Pair
{
	char *field;
	char *type;
	char *role;
	int64 rows; /* that have a path, whatever its type */
} Pair;

typedef struct SchemaChecker
{
	RuleChecker base;
	Census *census;
	int64 rows;
} SchemaChecker;

/* How the rows differ from the baseline. */
typedef struct Changes
{
	char *reason;  /* by the first of them, or NULL */
	List *objects; /* JSON */
} Changes;

extern const RuleKind strict_schema_rule_kind;

static bool
recognizes_strict_schema(const char *text)
{
	return rule_is_call(text, KEYWORD);
}

static Rule *
parse_strict_schema(RuleParser *parser)
{
	rule_open_call(parser, KEYWORD);
	rule_expect(parser, "strict");
	rule_expect_end(parser);
	return rule_make(&strict_schema_rule_kind, NIL);
}

static char *
format_strict_schema(const Rule *rule)
{
	return pstrdup(KEYWORD "(strict)");
}

static void
rename_in_baseline(Rule *rule, const char *old_name, char *new_name)
{
	for (int i = 0; i < list_length(rule->baseline); i += STRINGS_PER_PAIR)
	{
		ListCell *cell = list_nth_cell(rule->baseline, i);
		FieldName name;

		if (field_name_parse(lfirst(cell), &name) && strcmp(name.column, old_name) == 0)
			lfirst(cell) = field_name_format(&(FieldName){new_name, name.steps});
	}
}

/* The census names the columns' types, which must not depend on the search_path. */
static void
start_strict_schema(RuleChecker *base)
{
	int level = pin_expression_settings();

	((SchemaChecker *) base)->census = census_create(base->budget, base->scope);
	AtEOXact_GUC(true, level);
}

static void
accept_strict_schema(RuleChecker *base, Row *row, int64 copies)
{
	SchemaChecker *checker = (SchemaChecker *) base;

	checker->rows += copies;
	sink_accept(census_sink(checker->census), row, copies);
}

/* The Pairs that the rows have.  To a census, a column of documents is only the paths in it. */
static List *
present_pairs(const SchemaChecker *checker)
{
	const Scope *scope = checker->base.scope;
	List *pairs = NIL;
	ListCell *cell;
	ListCell *type;

	for (const ScopeColumn *column = scope->columns; column < scope->columns + scope->ncolumns;
		 column++)
	{
		Pair pair = {field_name_format(&(FieldName){column->name}),
					 column->type == JSONOID ? "json" : "jsonb", ROLE_COLUMN};

		if (column->is_document)
			pairs = lappend(pairs, flat_copy(&pair));
	}
	foreach(cell, census_fields(checker->census))
	{
		const CensusField *field = lfirst(cell);
		Pair pair = {field->name, .rows = field->rows};

		foreach(type, field->types)
		{
			bool is_required = field->rows == checker->rows && foreach_current_index(type) == 0;

			pair.type = lfirst(type);
			pair.role = !field->is_path ? ROLE_COLUMN : is_required ? ROLE_REQUIRED : ROLE_OPTIONAL;
			pairs = lappend(pairs, flat_copy(&pair));
		}
	}
	return pairs;
}

static List *
baseline_pairs(const List *baseline)
{
	List *pairs = NIL;

	for (int i = 0; i + STRINGS_PER_PAIR <= list_length(baseline); i += STRINGS_PER_PAIR)
	{
		Pair pair = {list_nth(baseline, i), list_nth(baseline, i + 1), list_nth(baseline, i + 2)};

		pairs = lappend(pairs, flat_copy(&pair));
	}
	return pairs;
}

static List *
make_baseline(RuleChecker *checker)
{
	List *baseline = NIL;
	ListCell *cell;

	foreach(cell, present_pairs((const SchemaChecker *) checker))
	{
		const Pair *pair = lfirst(cell);

		baseline = list_concat(baseline, list_make3(pair->field, pair->type, pair->role));
	}
	return copy_names(baseline);
}

static void
add_change(Changes *changes, const Pair *pair, const char *change, char *reason)
{
	StringInfoData json;

	if (changes->reason == NULL)
		changes->reason = reason;
	if (list_length(changes->objects) == MAX_SHOWN_CHANGES)
		return;
	initStringInfo(&json);
	appendStringInfoString(&json, "{\"field\": ");
	escape_json(&json, pair->field);
	appendStringInfoString(&json, ", \"type\": ");
	escape_json(&json, pair->type);
	appendStringInfo(&json, ", \"change\": \"%s\"}", change);
	changes->objects = lappend(changes->objects, json.data);
}

static bool
is_column(const Pair *pair)
{
	return strcmp(pair->role, ROLE_COLUMN) == 0;
}

/* A column of documents shares its name with the path that has no steps. */
static Image
field_key(const Pair *pair)
{
	return cstring_image(psprintf("%d %s", is_column(pair), pair->field));
}

static Image
pair_key(const Pair *pair)
{
	return cstring_image(psprintf("%s %s", pair->field, pair->type));
}

static bool
is_in_scope(const Scope *scope, const char *field)
{
	FieldName name;

	return field_name_parse(field, &name) && scope_find_field(scope, &name) != NULL;
}

/* Nothing is said of the paths that have left the monitor, which its readers may not know of. */
static void
find_losses(const SchemaChecker *checker, const List *before, const List *present, Budget *budget,
			Changes *changes)
{
	Dictionary *whole = dictionary_create(budget, DICTIONARY_HASHED, NULL, NULL);
	ListCell *cell;

	foreach(cell, present)
		if (is_column(lfirst(cell)) || ((const Pair *) lfirst(cell))->rows == checker->rows)
			dictionary_code_bytes(whole, field_key(lfirst(cell)));
	foreach(cell, before)
	{
		const Pair *pair = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		if (strcmp(pair->role, ROLE_OPTIONAL) == 0 ||
			dictionary_find_bytes(whole, field_key(pair)) != NULL_CODE)
			continue;
		if (is_column(pair))
			add_change(changes, pair, "gone", "a column has gone");
		else if (checker->rows > 0 && is_in_scope(checker->base.scope, pair->field))
			add_change(changes, pair, "missing", "some rows lack a required path");
	}
}

static void
find_gains(const List *before, const List *present, Budget *budget, Changes *changes)
{
	Dictionary *known = dictionary_create(budget, DICTIONARY_HASHED, NULL, NULL);
	ListCell *cell;

	foreach(cell, before)
		dictionary_code_bytes(known, pair_key(lfirst(cell)));
	foreach(cell, present)
		if (dictionary_find_bytes(known, pair_key(lfirst(cell))) == NULL_CODE)
			add_change(changes, lfirst(cell), "new", "a new field or type has appeared");
}

static Changes
find_changes(const SchemaChecker *checker)
{
	List *before = baseline_pairs(checker->base.rule->baseline);
	List *present = present_pairs(checker);
	Budget *budget = budget_unlimited();
	Changes changes = {0};

	find_losses(checker, before, present, budget, &changes);
	find_gains(before, present, budget, &changes);
	budget_release(budget);
	return changes;
}

/* Columns can be judged without rows, but paths cannot. */
static Verdict
strict_schema_verdict(RuleChecker *base, const MonitorFacts *facts)
{
	const SchemaChecker *checker = (const SchemaChecker *) base;
	char *reason = find_changes(checker).reason;

	if (reason == NULL && checker->rows == 0)
		return (Verdict){.reason = NO_ROW_TO_CHECK};
	return (Verdict){
		.known = true, .holds = reason == NULL, .reason = reason, .rows_checked = checker->rows};
}

static char *
strict_schema_evidence(RuleChecker *base, const MonitorFacts *facts)
{
	List *objects = find_changes((const SchemaChecker *) base).objects;

	return objects != NIL ? psprintf("[%s]", join_names(objects)) : NULL;
}

const RuleKind strict_schema_rule_kind = {
	.recognizes = recognizes_strict_schema,
	.parse = parse_strict_schema,
	.format = format_strict_schema,
	.rename_column = rename_in_baseline,
	.checker_size = sizeof(SchemaChecker),
	.start = start_strict_schema,
	.accept = accept_strict_schema,
	.verdict = strict_schema_verdict,
	.evidence = strict_schema_evidence,
	.make_baseline = make_baseline,
};
