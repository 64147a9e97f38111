/*
 * dbt.c
 *	  Writes dbt's schema.yml, with a source for each schema and a test for each rule.
 *
 * A rule becomes a built-in test only if that fails in just the same cases, and if dbt can paste
 * its parts into SQL unharmed.  Any other goes to one of two generic tests, which hand it to
 * cod3.  A YAML file cannot define those, so a comment at its top has their macros.
 */
#include "compat.h"

#include "utils/builtins.h"

#include "export/escape.h"
#include "export/jinja.h"
#include "export/unique_word.h"
#include "export/writers.h"
#include "export/yaml.h"
#include "extension.h"

typedef enum TestKind
{
	TEST_NONE, /* the database enforces the rule, or it needs a watch and has none */
	TEST_BUILT_IN,
	TEST_CHECK,
	TEST_WATCH
} TestKind;

typedef struct DbtFile
{
	const Model *model;
	List *source_names; /* these two by the table's place in the model */
	List *table_names;
	NameSet *test_names;
} DbtFile;

static const char *const built_in_names[] = {[FORM_NOT_NULL] = "not_null",
											 [FORM_UNIQUE] = "unique",
											 [FORM_VALUES] = "accepted_values",
											 [FORM_FOREIGN_KEY] = "relationships"};

/* dbt puts a name between double quotes, and does not double those within it. */
static bool
can_be_quoted(const char *name)
{
	return jinja_is_inert(name) && strchr(name, '"') == NULL;
}

static bool
values_can_be_quoted(const List *values)
{
	ListCell *cell;

	foreach(cell, values)
		if (!jinja_is_inert(lfirst(cell)) || strchr(lfirst(cell), '\'') != NULL)
			return false;
	return true;
}

static const char *
parent_column(const ModelRule *rule)
{
	return model_find_field(rule->reference->parent, linitial(rule->reference->to))->key;
}

/*
 * A threshold needs the number of rows that cod3 would blame, out of all that pass the filter.  The
 * errors of the other two forms are shares of something else.
 */
static bool
suits_built_in(const ModelTable *table, const ModelRule *rule)
{
	bool has_threshold = rule->max_error > 0;

	if (rule->form == FORM_OTHER || rule->form == FORM_ROW_COUNT ||
		!can_be_quoted(rule->column->key) ||
		(rule->filter != NULL && !jinja_is_inert(rule->filter)) ||
		(has_threshold && !jinja_is_inert(table->sql)))
		return false;
	if (rule->form == FORM_FOREIGN_KEY)
		return !has_threshold && can_be_quoted(parent_column(rule));
	return rule->form == FORM_UNIQUE ? !has_threshold : values_can_be_quoted(rule->values);
}

static TestKind
test_kind_of(const ModelTable *table, const ModelRule *rule)
{
	if (rule->needs_watch != NULL)
		return rule->origin == ORIGIN_WATCHED ? TEST_WATCH : TEST_NONE;
	if (suits_built_in(table, rule))
		return TEST_BUILT_IN;
	return rule->origin == ORIGIN_DECLARED ? TEST_NONE : TEST_CHECK;
}

static int
place_of(const Model *model, const ModelTable *table)
{
	int place = 0;

	while (list_nth(model->tables, place) != table)
		place++;
	return place;
}

/* Begins a test, and returns the mapping of its properties. */
static Yaml
open_test(const DbtFile *file, Yaml *tests, const char *kind, const ModelTable *table,
		  const ModelRule *rule)
{
	Yaml item = yaml_item(tests);
	Yaml test = yaml_open(&item, kind);
	const char *name =
		rule->name != NULL ? rule->name : psprintf("%s_%s", rule->column->word, kind);

	yaml_text(&test, "name", unique_word(file->test_names, psprintf("%s_%s", table->word, name)));
	yaml_text(&test, "description", jinja_text(rule->reason));
	return test;
}

/* dbt counts failures and not their share, but it pastes the limit into a query. */
static void
write_threshold(Yaml *config, const ModelTable *table, const ModelRule *rule)
{
	char *limit = psprintf("> %s * (select count(*) from %s%s%s)", decimal_text(rule->max_error, 1),
						   table->sql, rule->filter != NULL ? " where " : "",
						   rule->filter != NULL ? rule->filter : "");

	if (rule->form == FORM_VALUES)
		yaml_text(config, "fail_calc", "coalesce(sum(n_records), 0)::bigint");
	yaml_text(config, "warn_if", limit);
	if (rule->severity == SEVERITY_ERROR)
		yaml_text(config, "error_if", limit);
}

static void
write_built_in_arguments(const DbtFile *file, Yaml *test, const ModelRule *rule)
{
	Yaml arguments = yaml_open(test, "arguments");
	int parent;

	if (rule->form == FORM_VALUES)
	{
		yaml_texts(&arguments, "values", rule->values);
		return;
	}
	parent = place_of(file->model, rule->reference->parent);
	yaml_text(&arguments, "to",
			  psprintf("source('%s', '%s')", (char *) list_nth(file->source_names, parent),
					   (char *) list_nth(file->table_names, parent)));
	yaml_text(&arguments, "field", quote_identifier(parent_column(rule)));
}

static void
write_built_in(const DbtFile *file, Yaml *tests, const ModelTable *table, const ModelRule *rule)
{
	bool has_arguments = rule->form == FORM_VALUES || rule->form == FORM_FOREIGN_KEY;
	Yaml test;
	Yaml config;

	if (rule->origin == ORIGIN_DECLARED && !has_arguments)
	{
		yaml_word_item(tests, built_in_names[rule->form]);
		return;
	}
	test = open_test(file, tests, built_in_names[rule->form], table, rule);
	if (has_arguments)
		write_built_in_arguments(file, &test, rule);
	if (model_rule_is_absolute(rule))
		return;
	config = yaml_open(&test, "config");
	yaml_text(&config, "where", rule->filter);
	if (rule->severity == SEVERITY_WARNING)
		yaml_text(&config, "severity", "warn");
	if (rule->max_error > 0)
		write_threshold(&config, table, rule);
}

static void
write_generic(const DbtFile *file, Yaml *tests, const ModelTable *table, const ModelRule *rule)
{
	Yaml test;
	Yaml arguments;

	if (rule->needs_watch != NULL)
		yaml_comment(tests,
					 psprintf("Only its watch can judge %s: %s.", rule->text, rule->needs_watch));
	test = open_test(file, tests, rule->needs_watch != NULL ? "cod3_watch" : "cod3_check", table,
					 rule);
	arguments = yaml_open(&test, "arguments");
	if (rule->needs_watch != NULL)
		yaml_text(&arguments, "watch", jinja_text(rule->name));
	else
	{
		yaml_text(&arguments, "rule", jinja_text(rule->text));
		yaml_text(&arguments, "filter", jinja_text(rule->filter));
		if (rule->nulls != NULLS_IGNORE)
			yaml_text(&arguments, "nulls", nulls_readings[rule->nulls]);
		if (rule->max_error > 0)
			yaml_verbatim(&arguments, "max_error", decimal_text(rule->max_error, 1));
	}
	if (rule->severity == SEVERITY_WARNING)
	{
		Yaml config = yaml_open(&test, "config");

		yaml_text(&config, "severity", "warn");
	}
}

/* Writes the built-in tests of a column, or with NULL the generic ones of the table. */
static void
write_tests(const DbtFile *file, Yaml *owner, const ModelTable *table, const ModelField *column)
{
	Yaml tests = {0};
	ListCell *cell;

	foreach(cell, table->rules)
	{
		const ModelRule *rule = lfirst(cell);
		TestKind kind;

		if (column != NULL && rule->column != column)
			continue;
		kind = test_kind_of(table, rule);
		if (kind == TEST_NONE || (kind == TEST_BUILT_IN) != (column != NULL))
			continue;
		if (tests.out == NULL)
			tests = yaml_open(owner, "data_tests");
		if (column != NULL)
			write_built_in(file, &tests, table, rule);
		else
			write_generic(file, &tests, table, rule);
	}
}

static void
mention_untested(const Yaml *entry, const ModelTable *table)
{
	ListCell *cell;

	foreach(cell, table->rules)
	{
		const ModelRule *rule = lfirst(cell);

		if (test_kind_of(table, rule) == TEST_NONE)
			yaml_comment(entry, psprintf(rule->origin == ORIGIN_DECLARED
											 ? "Not tested, since the database enforces it: %s"
											 : "Not tested, since it needs a watch: %s",
										 rule->text));
	}
}

static void
write_column(const DbtFile *file, Yaml entry, const ModelTable *table, const ModelField *column)
{
	yaml_text(&entry, "name", jinja_text(column->key));
	if (quote_identifier(column->key) != column->key)
		yaml_verbatim(&entry, "quote", "true");
	yaml_text(&entry, "data_type", jinja_text(column->type));
	yaml_text(&entry, "description", jinja_text(column->comment));
	write_tests(file, &entry, table, column);
}

/* The name of a schema or a table, as it must stand between the quotes that dbt adds. */
static const char *
within_quotes(const char *name)
{
	const char *quoted = quote_identifier(name);

	return jinja_text(quoted == name ? name : pnstrdup(quoted + 1, strlen(quoted) - 2));
}

static void
write_table(const DbtFile *file, Yaml entry, const ModelTable *table, const char *name)
{
	Yaml columns;
	ListCell *cell;

	yaml_text(&entry, "name", name);
	if (strcmp(name, table->name) != 0)
		yaml_text(&entry, "identifier", within_quotes(table->name));
	yaml_text(&entry, "description", jinja_text(table->comment));
	mention_untested(&entry, table);
	write_tests(file, &entry, table, NULL);
	if (table->columns == NIL)
		return;
	columns = yaml_open(&entry, "columns");
	foreach(cell, table->columns)
		write_column(file, yaml_item(&columns), table, lfirst(cell));
}

static bool
begins_schema(const Model *model, int place)
{
	return place == 0 || strcmp(((ModelTable *) list_nth(model->tables, place))->schema,
								((ModelTable *) list_nth(model->tables, place - 1))->schema) != 0;
}

/* A test may refer to a table that comes later, so all are named first. */
static void
name_sources(DbtFile *file)
{
	NameSet *sources = name_set_create();
	NameSet *tables = NULL;
	char *source = NULL;
	ListCell *cell;

	foreach(cell, file->model->tables)
	{
		const ModelTable *table = lfirst(cell);

		if (begins_schema(file->model, foreach_current_index(cell)))
		{
			source = unique_word(sources, table->schema);
			tables = name_set_create();
		}
		file->source_names = lappend(file->source_names, source);
		file->table_names = lappend(file->table_names, unique_word(tables, table->name));
	}
}

static bool
needs_macros(const Model *model)
{
	ListCell *table;
	ListCell *rule;

	foreach(table, model->tables)
		foreach(rule, ((ModelTable *) lfirst(table))->rules)
			if (test_kind_of(lfirst(table), lfirst(rule)) > TEST_BUILT_IN)
				return true;
	return false;
}

static void
write_macros(const Yaml *root)
{
	const char *lines[] = {
		"Some tests below call cod3. Save these lines, less the \"# \", as macros/cod3.sql:",
		"",
		"{% macro cod3_literal(text) -%}",
		"  E'{{ text | string | replace(\"\\\\\", \"\\\\\\\\\") | replace(\"'\", \"''\") }}'",
		"{%- endmacro %}",
		"{% test cod3_check(model, rule, filter=none, nulls='ignore', max_error=0) %}",
		psprintf("  select * from %s({{ cod3_literal(model) }}, {{ cod3_literal(rule) }},",
				 jinja_text(extension_function_sql("cod3_check"))),
		"    {{ cod3_literal(filter) if filter else 'null' }}, {{ cod3_literal(nulls) }}, {{ max_error }})",
		"  where not holds",
		"{% endtest %}",
		"{% test cod3_watch(model, watch) %}",
		"  select reason from (values ({{ cod3_literal(model) }}::regclass, {{ cod3_literal(watch) }})) w (rel, name)",
		psprintf("  left join %s using (rel, name) where holds is not true",
				 jinja_text(extension_function_sql("cod3_watches"))),
		"{% endtest %}",
	};

	for (Size i = 0; i < lengthof(lines); i++)
		yaml_comment(root, lines[i]);
	appendStringInfoChar(root->out, '\n');
}

void
write_dbt(StringInfo out, const Model *model)
{
	DbtFile file = {model, .test_names = name_set_create()};
	Yaml root = {out};
	Yaml sources;
	Yaml tables = {0};

	if (needs_macros(model))
		write_macros(&root);
	yaml_verbatim(&root, "version", "2");
	if (model->tables == NIL)
	{
		yaml_verbatim(&root, "sources", "[]");
		return;
	}
	name_sources(&file);
	sources = yaml_open(&root, "sources");
	for (int place = 0; place < list_length(model->tables); place++)
	{
		const ModelTable *table = list_nth(model->tables, place);

		if (begins_schema(model, place))
		{
			Yaml source = yaml_item(&sources);

			yaml_text(&source, "name", list_nth(file.source_names, place));
			yaml_text(&source, "schema", within_quotes(table->schema));
			tables = yaml_open(&source, "tables");
		}
		write_table(&file, yaml_item(&tables), table, list_nth(file.table_names, place));
		budget_check(model->budget, 0);
	}
}
