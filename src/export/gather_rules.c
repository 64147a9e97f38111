/*
 * gather_rules.c
 *	  Adds to a model the rules that are watched, or else suggested.
 *
 * A watch that the user may not see is treated as if it did not exist, as in cod3_watches.  Stored
 * filters and predicates are only printed, and never run.
 */
#include "compat.h"

#include "access/relation.h"
#include "nodes/makefuncs.h"
#include "utils/guc.h"

#include "export/gather_rules.h"
#include "export/rule_form.h"
#include "references/foreign_key.h"
#include "rows/filter.h"
#include "rules/check_rule.h"
#include "rules/unique_rule.h"
#include "store/stored_definition.h"
#include "suggest/suggest.h"
#include "support/pinned_settings.h"

/* Returns NULL unless the rule is a foreign key to a table of the model. */
static ModelReference *
add_reference_of(const Model *model, ModelTable *table, const ModelRule *rule)
{
	const ForeignKey *key = rule_as_foreign_key(rule->parsed);
	ModelReference reference = {rule->origin, table, .filter = rule->filter,
								.is_plain = rule->filter == NULL};
	ListCell *cell;

	if (key == NULL || (reference.parent = model_find_table(model, key->parent)) == NULL)
		return NULL;

	/* The model lacks the columns that the user may not read. */
	foreach(cell, key->to)
		if (model_find_field(reference.parent, field_name_format(&(FieldName){
												   ((FieldName *) lfirst(cell))->column})) == NULL)
			return NULL;
	foreach(cell, key->from)
		reference.is_multiple |= list_member_ptr(((FieldName *) lfirst(cell))->steps, NULL);
	reference.from = field_names_format(key->from);
	reference.to = field_names_format(key->to);
	return model_add_reference(reference);
}

/* Also adds the key or the reference that the rule states.  Output settings must be pinned. */
ModelRule *
model_add_rule(const Model *model, ModelTable *table, ModelRule rule)
{
	rule.reference = add_reference_of(model, table, &rule);
	if (rule.needs_watch == NULL)
		recognize_rule_form(&rule, table);
	if (rule.parsed->kind == &unique_rule_kind && model_rule_is_absolute(&rule))
	{
		List *key = model_find_fields(table, field_names_format(rule.parsed->fields));

		if (key != NIL)
			table->keys = lappend(table->keys, key);
	}
	table->rules = lappend(table->rules, flat_copy(&rule));
	budget_poll(model->budget);
	return llast(table->rules);
}

/* Why cod3_check refuses a rule, or NULL. */
static const char *
why_not_checkable(const Rule *rule)
{
	if (rule_is_cumulative(rule) || rule_has_baseline(rule))
		return "it compares the rows with those that there were before";
	return NULL;
}

/* Why a watch says something else than its rule and its filters do of the table's rows; or NULL. */
static const char *
why_only_watched(const Definition *definition, const Watch *watch, const Rule *rule, Relation rel)
{
	const char *problem = definition_find_problem(definition);

	if (problem == NULL)
		problem = watch_find_problem(watch, rule, definition_scope(definition, rel), rel);
	if (problem != NULL)
		return problem;
	if (rule_as_foreign_key(rule) != NULL && !OidIsValid(watch->parent))
		return PARENT_IS_GONE;
	if (!watch_parent_is_readable(watch))
		return PARENT_IS_UNREADABLE;
	if (definition->each != NULL)
		return psprintf("it is about each of %s", definition->each);
	if (definition->window.by != NULL)
		return "it is about the rows in its monitor's window";
	return why_not_checkable(rule);
}

/*
 * Stored SQL is right only under the settings that it was written in, so it is printed anew.  If it
 * no longer fits the table, this changes nothing and returns why.
 */
static const char *
print_expressions(ModelRule *rule, const Definition *definition, const Watch *watch, Relation rel)
{
	Expr *of_monitor;
	Expr *of_watch;
	Expr *predicate;
	Node *filter;
	const char *problem;

	if ((problem = watch_try_parsing(rel, definition->filter, &of_monitor)) != NULL ||
		(problem = watch_try_parsing(rel, watch->filter, &of_watch)) != NULL ||
		(problem = watch_try_parsing(rel, watch->predicate, &predicate)) != NULL)
		return psprintf("its SQL is no longer valid: %s", problem);

	filter = make_and_qual((Node *) of_monitor, (Node *) of_watch);
	rule->filter = filter != NULL ? expression_to_portable_sql(rel, (Expr *) filter) : NULL;
	if (predicate != NULL)
	{
		check_rule_set_predicate(rule->parsed, rel, predicate);
		rule->text = check_rule_text(expression_to_portable_sql(rel, predicate));
	}
	return NULL;
}

static ModelRule
rule_of_watch(const Definition *definition, const Watch *watch, Relation rel)
{
	ModelRule rule = {
		.origin = ORIGIN_WATCHED,
		.name = watch->name,
		.text = watch->rule,
		.filter = stored_filter_sql(watch->filter),
		.nulls = watch->nulls,
		.max_error = watch->max_error,
		.severity = watch->severity,
		.parsed = rule_parse(NULL, watch->rule),
	};

	if (OidIsValid(watch->parent))
		rule_as_foreign_key(rule.parsed)->parent = watch->parent;
	rule.needs_watch = why_only_watched(definition, watch, rule.parsed, rel);
	if (rule.needs_watch == NULL)
		rule.needs_watch = print_expressions(&rule, definition, watch, rel);
	return rule;
}

/* Declared rules come first, and go by their text since they have no name. */
static int
compare_rules(const ListCell *a, const ListCell *b)
{
	const ModelRule *left = lfirst(a);
	const ModelRule *right = lfirst(b);

	if (left->origin != right->origin)
		return (int) left->origin - (int) right->origin;
	return left->name != NULL ? strcmp(left->name, right->name) : strcmp(left->text, right->text);
}

void
gather_watches(const Model *model)
{
	List *definitions = definitions_with_watches();
	int level = pin_filter_settings();
	ListCell *monitor;
	ListCell *cell;

	foreach(monitor, definitions)
	{
		const Definition *definition = lfirst(monitor);
		ModelTable *table = model_find_table(model, definition->relid);
		Relation rel;

		if (table == NULL)
			continue;
		rel = relation_open(table->relid, NoLock);
		foreach(cell, definition->watches)
			if (definition_shows_watch(definition, lfirst(cell)))
				model_add_rule(model, table, rule_of_watch(definition, lfirst(cell), rel));
		relation_close(rel, NoLock);
	}
	foreach(cell, model->tables)
		list_sort(((ModelTable *) lfirst(cell))->rules, compare_rules);
	AtEOXact_GUC(true, level);
}

static bool
has_watch(const ModelTable *table)
{
	ListCell *cell;

	foreach(cell, table->rules)
		if (((ModelRule *) lfirst(cell))->origin == ORIGIN_WATCHED)
			return true;
	return false;
}

static void
add_suggested_rule(const Model *model, ModelTable *table, const Suggestion *suggestion)
{
	Relation rel = relation_open(table->relid, NoLock);
	ModelRule rule = {
		.origin = ORIGIN_FOUND,
		.name = suggestion->name,
		.filter = suggestion->filter,
		.nulls = NULLS_IGNORE,
		.max_error = suggestion->max_error,
		.reason = suggestion->reason,
		.parsed = rule_parse(rel, suggestion->rule),
	};

	/* The suggestion's own text quotes a parent's name as the session's settings say. */
	rule.text = rule_format(rule.parsed);
	rule.needs_watch = why_not_checkable(rule.parsed);
	model_add_rule(model, table, rule);
	relation_close(rel, NoLock);
}

/*
 * "relids" are those that the model was asked for.  Tables that have watches are searched too,
 * since the others may refer to them.
 */
void
gather_suggestions(const Model *model, List *relids)
{
	List *unwatched = NIL;
	List *suggestions;
	int level;
	ListCell *cell;

	foreach(cell, model->tables)
		if (!has_watch(lfirst(cell)))
			unwatched = lappend(unwatched, lfirst(cell));
	if (unwatched == NIL)
		return;

	suggestions = suggest_rules(relids);
	level = pin_filter_settings();
	foreach(cell, suggestions)
	{
		ModelTable *table = model_find_table(model, ((Suggestion *) lfirst(cell))->relid);

		if (list_member_ptr(unwatched, table))
			add_suggested_rule(model, table, lfirst(cell));
	}
	AtEOXact_GUC(true, level);
}
