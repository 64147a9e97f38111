/*
 * odcs.c
 *	  Writes a contract in the Open Data Contract Standard, version 3.1.
 *
 * A rule becomes one of the standard's metrics where that measures the same, and otherwise a query
 * that asks cod3.  Profiles are left out, since a contract says what must hold and not what does.
 */
#include "compat.h"

#include "miscadmin.h"
#include "utils/builtins.h"

#include "export/escape.h"
#include "export/writers.h"
#include "export/yaml.h"
#include "extension.h"
#include "rules/row_count_rule.h"

static const char *const logical_type_names[] = {
	[LOGICAL_STRING] = "string",	   [LOGICAL_INTEGER] = "integer", [LOGICAL_NUMBER] = "number",
	[LOGICAL_BOOLEAN] = "boolean",	   [LOGICAL_DATE] = "date",		  [LOGICAL_TIME] = "time",
	[LOGICAL_TIMESTAMP] = "timestamp", [LOGICAL_ARRAY] = "array",	  [LOGICAL_OBJECT] = "object"};

static const char *const origin_names[] = {
	[ORIGIN_DECLARED] = "declared", [ORIGIN_WATCHED] = "watched", [ORIGIN_FOUND] = "found"};

static bool
escape_in_literal(StringInfo out, const Character *character)
{
	if (character->code == '{')
		appendStringInfoString(out, "\\x7B");
	else if (character->code == '\\' || character->code == '\'')
		appendStringInfo(out, "%c%c", *character->at, *character->at);
	else
		return false;
	return true;
}

/* Engines replace {object} and such words anywhere in a query, so none may appear in a literal. */
static char *
literal(const char *text)
{
	for (const char *brace = text; (brace = strchr(brace, '{')) != NULL; brace++)
		if (isalpha((unsigned char) brace[1]))
			return psprintf("E'%s'", escape_text(text, escape_in_literal));
	return quote_literal_cstr(text);
}

/* It gives 1 if the rule is broken, and otherwise 0. */
static char *
rule_query(const ModelTable *table, const ModelRule *rule)
{
	List *arguments = list_make2(literal(table->sql), literal(rule->text));

	if (rule->needs_watch != NULL)
		return psprintf(
			"SELECT 1 - count(*) FROM %s WHERE rel = %s::regclass AND name = %s AND holds",
			extension_function_sql("cod3_watches"), literal(table->sql), literal(rule->name));
	if (rule->filter != NULL)
		arguments = lappend(arguments, psprintf("filter => %s", literal(rule->filter)));
	if (rule->nulls != NULLS_IGNORE)
		arguments = lappend(arguments, psprintf("nulls => '%s'", nulls_readings[rule->nulls]));
	if (rule->max_error > 0)
		arguments =
			lappend(arguments, psprintf("max_error => %s", decimal_text(rule->max_error, 1)));
	return psprintf("SELECT count(*) FROM %s(%s) WHERE NOT holds",
					extension_function_sql("cod3_check"), join_names(arguments));
}

/* A metric takes no filter, and engines disagree on how to count duplicates once there are some. */
static bool
suits_metric(const ModelRule *rule)
{
	return rule->filter == NULL && rule->form != FORM_OTHER && rule->form != FORM_FOREIGN_KEY &&
		   (rule->form != FORM_UNIQUE || rule->max_error == 0);
}

static void
write_valid_values(Yaml *entry, const ModelRule *rule)
{
	Yaml arguments = yaml_open(entry, "arguments");
	List *truths = NIL;
	ListCell *cell;

	if (rule->column->logical_type == LOGICAL_STRING)
	{
		yaml_texts(&arguments, "validValues", rule->values);
		return;
	}
	foreach(cell, rule->column->logical_type == LOGICAL_BOOLEAN ? rule->values : NIL)
		truths = lappend(truths, strcmp(lfirst(cell), "t") == 0 ? "true" : "false");
	yaml_verbatim(&arguments, "validValues",
				  psprintf("[%s]", join_names(truths != NIL ? truths : rule->values)));
}

static void
write_column_metric(Yaml *entry, const ModelRule *rule)
{
	yaml_text(entry, "metric",
			  rule->form == FORM_NOT_NULL ? "nullValues"
			  : rule->form == FORM_UNIQUE ? "duplicateValues"
										  : "invalidValues");
	if (rule->form == FORM_VALUES)
		write_valid_values(entry, rule);
	if (rule->max_error == 0)
		yaml_verbatim(entry, "mustBe", "0");
	else
	{
		yaml_verbatim(entry, "mustBeLessOrEqualTo", decimal_text(rule->max_error, 100));
		yaml_text(entry, "unit", "percent");
	}
}

static Yaml
open_entry(Yaml *quality, const ModelRule *rule, const char *type, const char *description)
{
	Yaml entry = yaml_item(quality);

	yaml_text(&entry, "name", rule->name);
	yaml_text(&entry, "description", description);
	yaml_text(&entry, "severity", severity_names[rule->severity]);
	yaml_text(&entry, "type", type);
	return entry;
}

/* Each bound on the rows has an entry, since "mustBeBetween" may be read to exclude its ends. */
static void
write_metric(Yaml *quality, const ModelRule *rule)
{
	static const char *const comparisons[] = {"mustBeGreaterOrEqualTo", "mustBeLessOrEqualTo"};
	int64 bounds[lengthof(comparisons)];
	Yaml entry;

	if (!rule_row_bounds(rule->parsed, &bounds[0], &bounds[1]))
	{
		entry = open_entry(quality, rule, "library", rule->reason);
		write_column_metric(&entry, rule);
		return;
	}
	for (Size i = 0; i < lengthof(bounds); i++)
	{
		if (bounds[i] == NO_BOUND)
			continue;
		entry = open_entry(quality, rule, "library", rule->reason);
		yaml_text(&entry, "metric", "rowCount");
		yaml_verbatim(&entry, comparisons[i], psprintf("%lld", (long long) bounds[i]));
	}
}

static void
write_rule(Yaml *quality, const ModelTable *table, const ModelRule *rule)
{
	Yaml entry;

	if (suits_metric(rule))
		write_metric(quality, rule);
	else if (rule->origin == ORIGIN_DECLARED)
		open_entry(quality, rule, "text", psprintf("The database enforces %s.", rule->text));
	else if (rule->origin == ORIGIN_FOUND && rule->needs_watch != NULL)
		open_entry(quality, rule, "text", psprintf("It takes a watch to check %s.", rule->text));
	else
	{
		entry = open_entry(quality, rule, "sql",
						   rule->needs_watch != NULL ? psprintf("Only its watch can judge %s: %s.",
																rule->text, rule->needs_watch)
													 : rule->reason);
		yaml_text(&entry, "query", rule_query(table, rule));
		yaml_verbatim(&entry, "mustBe", "0");
	}
}

/* Writes the metrics of a column, or with NULL all the table's other rules. */
static void
write_quality(Yaml *owner, const ModelTable *table, const ModelField *column)
{
	Yaml quality = {0};
	ListCell *cell;

	foreach(cell, table->rules)
	{
		const ModelRule *rule = lfirst(cell);

		if (model_rule_is_structure(rule) || (suits_metric(rule) ? rule->column : NULL) != column)
			continue;
		if (quality.out == NULL)
			quality = yaml_open(owner, "quality");
		write_rule(&quality, table, rule);
	}
}

/* A property has one type, so only what is below a path's usual type is written. */
static List *
children_at(const ModelField *field, PathStep step)
{
	List *children = NIL;
	ListCell *cell;

	if (field->logical_type != (step == STEP_KEY ? LOGICAL_OBJECT : LOGICAL_ARRAY))
		return NIL;
	foreach(cell, field->children)
		if (((ModelField *) lfirst(cell))->step == step)
			children = lappend(children, lfirst(cell));
	return children;
}

static void write_properties(Yaml *owner, const ModelTable *table, const List *fields);

static void
write_property(Yaml entry, const ModelTable *table, const ModelField *field)
{
	List *elements = children_at(field, STEP_ELEMENTS);
	ListCell *cell;

	check_stack_depth();
	yaml_text(&entry, "name", field->key);
	if (field->key != NULL)
		yaml_text(&entry, "id", field->word);
	yaml_text(&entry, "logicalType", logical_type_names[field->logical_type]);
	if (field->step == STEP_COLUMN)
		yaml_text(&entry, "physicalType", field->type);
	yaml_text(&entry, "description", field->comment);
	foreach(cell, table->identifier)
	{
		if (lfirst(cell) != field)
			continue;
		yaml_verbatim(&entry, "primaryKey", "true");
		yaml_verbatim(&entry, "primaryKeyPosition",
					  psprintf("%d", foreach_current_index(cell) + 1));
	}
	if (model_requires(table, field))
		yaml_verbatim(&entry, "required", "true");
	if (model_has_key_among(table, list_make1(unconstify(ModelField *, field))))
		yaml_verbatim(&entry, "unique", "true");
	write_quality(&entry, table, field);
	write_properties(&entry, table, children_at(field, STEP_KEY));
	if (elements != NIL)
		write_property(yaml_open(&entry, "items"), table, linitial(elements));
}

static void
write_properties(Yaml *owner, const ModelTable *table, const List *fields)
{
	Yaml properties;
	ListCell *cell;

	if (fields == NIL)
		return;
	properties = yaml_open(owner, "properties");
	foreach(cell, fields)
		write_property(yaml_item(&properties), table, lfirst(cell));
}

/* The standard's reference to a property, or NULL if the contract does not have the field. */
static char *
address_of(const ModelTable *table, const ModelField *field)
{
	char *outer;

	check_stack_depth();
	if (field->parent == NULL)
		return psprintf("schema/%s/properties/%s", table->word, field->word);
	if (!list_member_ptr(children_at(field->parent, field->step), field) ||
		field->step == STEP_ANY_KEY || (outer = address_of(table, field->parent)) == NULL)
		return NULL;
	return field->key != NULL ? psprintf("%s/properties/%s", outer, field->word) : outer;
}

/* NIL unless the contract has all the fields. */
static List *
addresses_of(const ModelTable *table, const List *names)
{
	List *addresses = NIL;
	ListCell *cell;

	foreach(cell, model_find_fields(table, names))
		addresses = lappend(addresses, address_of(table, lfirst(cell)));
	return list_member_ptr(addresses, NULL) ? NIL : addresses;
}

static void
write_addresses(Yaml *entry, const char *key, const List *addresses)
{
	if (list_length(addresses) == 1)
		yaml_text(entry, key, linitial(addresses));
	else
		yaml_texts(entry, key, addresses);
}

static void
write_origin(Yaml *owner, const char *property, Origin origin)
{
	Yaml properties = yaml_open(owner, "customProperties");
	Yaml entry = yaml_item(&properties);

	yaml_text(&entry, "property", property);
	yaml_text(&entry, "value", origin_names[origin]);
}

/* A relationship cannot be about only some rows.  Such a reference is at most a rule. */
static void
write_relationships(Yaml *owner, const ModelTable *table)
{
	Yaml relationships = {0};
	ListCell *cell;

	foreach(cell, table->references)
	{
		const ModelReference *reference = lfirst(cell);
		List *from = addresses_of(table, reference->from);
		List *to = addresses_of(reference->parent, reference->to);
		Yaml entry;

		if (!reference->is_plain || from == NIL || to == NIL)
			continue;
		if (relationships.out == NULL)
			relationships = yaml_open(owner, "relationships");
		entry = yaml_item(&relationships);
		yaml_text(&entry, "type", "foreignKey");
		write_addresses(&entry, "from", from);
		write_addresses(&entry, "to", to);
		write_origin(&entry, "origin", reference->origin);
	}
}

static void
write_table(Yaml entry, const ModelTable *table)
{
	yaml_text(&entry, "name", table->label);
	yaml_text(&entry, "id", table->word);
	yaml_text(&entry, "physicalName", table->sql);
	yaml_text(&entry, "logicalType", "object");
	yaml_text(&entry, "physicalType", table->is_view ? "view" : "table");
	yaml_text(&entry, "description", table->comment);
	if (table->identifier != NIL)
		write_origin(&entry, "primaryKeyOrigin", table->identifier_origin);
	write_properties(&entry, table, table->columns);
	write_relationships(&entry, table);
	write_quality(&entry, table, NULL);
}

void
write_odcs(StringInfo out, const Model *model)
{
	Yaml root = {out};
	Yaml schema;
	ListCell *cell;

	yaml_text(&root, "apiVersion", "v3.1.0");
	yaml_text(&root, "kind", "DataContract");
	yaml_text(&root, "id", model->database);
	yaml_text(&root, "name", model->database);
	yaml_text(&root, "version", "1.0.0");
	yaml_text(&root, "status", "draft");
	if (model->tables == NIL)
		return;
	schema = yaml_open(&root, "schema");
	foreach(cell, model->tables)
	{
		write_table(yaml_item(&schema), lfirst(cell));
		budget_check(model->budget, 0);
	}
}
