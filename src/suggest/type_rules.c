/*
 * type_rules.c
 *	  Suggests that columns, paths and their types stay as they are.
 *
 * One schema(strict) says so for all of them, but it breaks at every new path.  So documents get it
 * only if their paths and types are a closed set, and otherwise each path gets a check.
 */
#include "compat.h"

#include "suggest/bound_weights.h"
#include "suggest/field_checks.h"
#include "suggest/suggestion.h"
#include "suggest/type_rules.h"

typedef struct MisfitSearch
{
	const Series *series;
	FieldFormat format;
	PagedArray *is_misfit; /* by code */
	RowId misfits;
} MisfitSearch;

/* Has each of its types come early and often?  So it is for a path that none of the rows has. */
static bool
has_settled_types(const History *history, int field)
{
	Series *series = series_create(history, NULL, field);
	RowFacts types = row_facts_create(series->json_types, series->codes, series->nrows);
	RowId counts[NUM_JSON_TYPES] = {0};
	bool is_settled = true;

	for (RowId row = 0; row < series->nrows && is_settled; row++)
		if (series_code(series, row) != NULL_CODE &&
			counts[*(const uint8 *) fact_in_row(&types, row)]++ == 0)
			is_settled = row < first_later_row(history);
	for (JsonType type = 0; type < NUM_JSON_TYPES; type++)
		is_settled &= counts[type] == 0 || counts[type] >= MIN_SIGHTINGS;
	paged_array_free(types.by_row);
	series_free(series);
	return is_settled;
}

/* A history lacks the keys of maps, the rarest paths, and those that have yet to get a value. */
static bool
has_all_paths(const History *history)
{
	ListCell *cell;

	foreach(cell, history->collection->shape->fields)
	{
		const Field *field = lfirst(cell);
		const PathNode *outermost = field->base.path;

		if (!field_in_document(field))
			continue;
		while (outermost->group != NULL && outermost->group->parent->group != NULL)
			outermost = outermost->group->parent;
		if (outermost->group != NULL)
		{
			if (outermost->group->step == STEP_ANY_KEY)
				return false;
			continue;
		}
		if (field->base.rows == 0 || history_find_field(history, field) == NO_FIELD)
			return false;
	}
	return true;
}

static bool
has_documents(const History *history)
{
	const Shape *shape = history->collection->shape;

	for (int i = 0; i < shape->table->tree->ncolumns; i++)
		if (field_in_document(shape->columns[i]))
			return true;
	return false;
}

static bool
has_settled_paths(const History *history)
{
	if (history_length(history) < MIN_VALUES || !has_all_paths(history))
		return false;
	for (int field = 0; field < history_width(history); field++)
		if (encoder_field(history->coded->encoder, field)->column->is_document &&
			!has_settled_types(history, field))
			return false;
	return true;
}

/* Returns whether it was suggested.  For a kind, it adds the paths that only that kind requires. */
bool
suggest_strict_schema(const History *history)
{
	RowId nrows = history_length(history);
	Suggestion suggestion = {.name = STRICT_SCHEMA_NAME,
							 .kind = "schema",
							 .rule = "schema(strict)",
							 .confidence = 1,
							 .reason = "Queries rely on the columns and their types."};

	if (has_documents(history))
	{
		if (!has_settled_paths(history))
			return false;
		suggestion.confidence = confidence_after(nrows);
		suggestion.reason = psprintf("The paths and types of all %u rows came early, and none of "
									 "them is rare.",
									 nrows);
	}
	else if (nrows == 0 || history->whole != NULL)
		return false;
	add_suggestion(history, suggestion);
	return true;
}

static bool
find_misfit(void *arg, Code code, const Value *value)
{
	MisfitSearch *search = arg;
	const Series *series = search->series;
	TypedValue typed;

	if (series_is_value(series, code) &&
		lenient_read(&search->format, value, &series->type, &typed) != READ_VALUE)
	{
		paged_set_flag(search->is_misfit, code, true);
		search->misfits += series_count(series, code);
	}
	return search->misfits <= MAX_EXCEPTION_RATE * series->nvalues;
}

/*
 * Suggests that strings go on spelling the number, time or UUID that they do, and returns whether
 * they have such a rule.  A whole number may yet get a fraction.
 */
bool
suggest_hidden_type(const Series *series)
{
	static const char *const nouns[] = {
		[HIDDEN_FLOAT] = "numbers",	  [HIDDEN_BOOLEAN] = "booleans", [HIDDEN_DATE] = "dates",
		[HIDDEN_TIMESTAMP] = "times", [HIDDEN_UUID] = "UUIDs",		 [HIDDEN_JSON] = "JSON",
	};
	HiddenType type = is_number_type(series->format.type) ? HIDDEN_FLOAT : series->format.type;
	FieldCheck check = {.kind = "type", .name = psprintf("%s type", series->name)};
	MisfitSearch search = {series};

	if (type == HIDDEN_NONE || !series->format.is_hidden || series->text.sql == NULL)
		return false;
	if (is_covered_by_table(series->history, check.name))
		return true;
	search.format = series_format_as(series, type);
	search.is_misfit = series_flags(series);
	if (series_read_values(series, find_misfit, &search))
		check.outlook = judge_values(series, search.is_misfit);
	else
		paged_array_free(search.is_misfit);

	check.predicate = psprintf("%s IS NULL OR %s IS NOT NULL", series_text_sql(series).sql,
							   series_read_sql(series, &search.format).sql);
	check.reason = psprintf(
		"%s can be read as %s.",
		count_phrase(series->nvalues - series->placeholders, check.outlook, "values"), nouns[type]);
	return outlook_has_few_exceptions(check.outlook) && suggest_check(series, check);
}

/* Strings get none, since little can go wrong with the type that holds anything. */
void
suggest_json_type(const Series *series)
{
	static const char *const names[] = {[JSON_TYPE_ARRAY] = "array",
										[JSON_TYPE_BOOLEAN] = "boolean",
										[JSON_TYPE_NUMBER] = "number"};
	FieldCheck check = {.kind = "type", .name = psprintf("%s type", series->name)};

	if (series->placeholders > 0 || is_covered_by_table(series->history, check.name))
		return;
	for (JsonType type = 0; type < lengthof(names); type++)
		if (series_has_only(series, type))
		{
			check.predicate =
				psprintf("jsonb_typeof(%s) IN ('%s', 'null')", series->stored.sql, names[type]);
			check.outlook = outlook_without_exceptions(series->nvalues);
			check.reason = psprintf("All %u values are JSON %ss.", series->nvalues, names[type]);
			suggest_check(series, check);
		}
}
