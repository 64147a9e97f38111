/*
 * guard_coverage.c
 *	  Whether a table's watches, past and present, leave room for a suggested rule.
 *
 * Bounds, sets and tolerances move with the data, so the same rule is seldom suggested twice in the
 * same words.  Rules are therefore compared by their subject: the kind of rule, its fields and its
 * filter.  The checks on one field all have one subject, so that a set which has outgrown its watch
 * does not come back as a pattern.
 */
#include "compat.h"

#include "api/guard_coverage.h"
#include "rules/check_rule.h"
#include "rules/dependency_rule.h"
#include "store/catalog.h"
#include "store/incident.h"
#include "store/stored_definition.h"

bool
monitor_has_all_rows(const Definition *definition)
{
	Definition whole = definition_defaults();

	whole.fields = definition->fields;
	whole.exclude = definition->exclude;
	whole.logical = definition->logical;
	return (definitions_differences(definition, &whole) & CONCERNS_ROWS) == 0;
}

static int
count_shared_fields(const GuardRecord *a, const GuardRecord *b)
{
	int count = 0;
	ListCell *cell;

	foreach(cell, a->fields)
		count += names_include(b->fields, lfirst(cell));
	return count;
}

bool
have_same_subject(const GuardRecord *a, const GuardRecord *b)
{
	const RuleKind *kind = rule_kind_of(a->rule);
	int nfields = list_length(a->fields);

	if (kind != rule_kind_of(b->rule) || list_length(b->fields) != nfields ||
		count_shared_fields(a, b) != nfields)
		return false;
	if (kind == &dependency_rule_kind && strcmp(llast(a->fields), llast(b->fields)) != 0)
		return false;

	/* A suggestion keeps its name even if a bound in its filter moves. */
	if (strcmp(a->name, b->name) == 0)
		return true;

	/* Not every predicate has fields that can be told from it. */
	if (kind == &check_rule_kind && nfields == 0)
		return strcmp(a->rule, b->rule) == 0;
	return a->filter == NULL || b->filter == NULL ? a->filter == b->filter
												  : strcmp(a->filter, b->filter) == 0;
}

/* Describes a user's watch.  One that cannot be checked has the fields that its text shows. */
static GuardRecord *
describe_watch(const Watch *watch, Relation rel)
{
	Rule *rule = rule_parse(NULL, watch->rule);
	Expr *predicate;

	if (watch->predicate != NULL && watch_try_parsing(rel, watch->predicate, &predicate) == NULL)
		check_rule_set_predicate(rule, rel, predicate);
	return guard_record_create(watch, rule, NULL);
}

static void
add_monitor(Coverage *coverage, const Definition *definition, Relation rel, const List *relearn)
{
	List *records = guard_records_of(&definition->id);
	ListCell *cell;

	coverage->monitor_names = lappend(coverage->monitor_names, definition->name);
	foreach(cell, records)
	{
		GuardRecord *record = lfirst(cell);

		if (names_include(relearn, record->name))
		{
			coverage->relearned = lappend(coverage->relearned, record);
			continue;
		}
		coverage->watch_names = lappend(coverage->watch_names, record->name);
		coverage->covering = lappend(coverage->covering, record);
		if (incident_is_open(&record->watch))
			coverage->broken = lappend(coverage->broken, record);
	}
	foreach(cell, watches_of(&definition->id))
	{
		const Watch *watch = lfirst(cell);
		GuardRecord *record;

		if (guard_records_find(records, &watch->id) != NULL)
			continue;
		record = describe_watch(watch, rel);
		coverage->watch_names = lappend(coverage->watch_names, record->name);
		if (monitor_has_all_rows(definition))
			coverage->covering = lappend(coverage->covering, record);
		if (incident_is_open(&watch->id))
			coverage->broken = lappend(coverage->broken, record);
	}
}

/* "relearn" has the names of the watches from cod3_guard that are to be replaced. */
Coverage
coverage_read(Relation rel, const List *relearn)
{
	Catalog catalog = catalog_open(NULL);
	List *definitions = definitions_of_table(RelationGetRelid(rel));
	Coverage coverage = {definitions_find_guard(definitions)};
	ListCell *cell;

	foreach(cell, definitions)
		add_monitor(&coverage, lfirst(cell), rel, relearn);
	catalog_close(&catalog);
	return coverage;
}

static bool
is_relearned(const Coverage *coverage, const GuardRecord *rule)
{
	ListCell *cell;

	foreach(cell, coverage->relearned)
		if (have_same_subject(lfirst(cell), rule))
			return true;
	return false;
}

/* The other checks that were made with a relearned one do not keep out its successor. */
bool
coverage_includes(const Coverage *coverage, const GuardRecord *rule)
{
	bool is_successor = is_relearned(coverage, rule);
	ListCell *cell;

	foreach(cell, coverage->covering)
	{
		const GuardRecord *other = lfirst(cell);

		if (have_same_subject(other, rule) &&
			(!is_successor || other->kind == NULL || strcmp(other->kind, rule->kind) == 0))
			return true;
	}
	return false;
}

/*
 * A rule that is learned from a field with an open incident would take the fault for normal.
 * Returns the watch of such an incident, or NULL.
 */
const GuardRecord *
coverage_find_incident(const Coverage *coverage, const GuardRecord *rule)
{
	ListCell *cell;

	foreach(cell, is_relearned(coverage, rule) ? NIL : coverage->broken)
		if (count_shared_fields(lfirst(cell), rule) > 0)
			return lfirst(cell);
	return NULL;
}
