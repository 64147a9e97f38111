/*
 * markdown.c
 *	  Writes a data dictionary in GitHub's Markdown.
 *
 * It is meant to be passed on.  So of a field's values it shows a short vocabulary, the range of
 * numbers and times, or a pattern, and never single names or other free text.
 */
#include "compat.h"

#include "export/escape.h"
#include "export/markdown_text.h"
#include "export/writers.h"

static void
write_row(StringInfo out, const char *const *cells, int count)
{
	for (int i = 0; i < count; i++)
		appendStringInfo(out, *cells[i] != '\0' ? "| %s " : "| %s", cells[i]);
	appendStringInfoString(out, "|\n");
}

#define WRITE_ROW(out, ...) \
	write_row(out, (const char *[]){__VA_ARGS__}, lengthof(((const char *[]){__VA_ARGS__})))

/* Renderers make a heading's own anchor in different ways, so each table has one by its word. */
static char *
link_to(const ModelTable *table)
{
	return psprintf("[%s](#table-%s)", markdown_text(table->label), table->word);
}

static char *
count_text(int64 count)
{
	return count < 1000 ? psprintf("%d", (int) count)
						: psprintf("%s,%03d", count_text(count / 1000), (int) (count % 1000));
}

/* Only all is 100%, and only none is 0%. */
static const char *
share_text(int64 part, int64 whole)
{
	double percent = 100.0 * (double) part / (double) whole;

	if (part < whole && percent > 99)
		return "over 99%";
	return part > 0 && percent < 1 ? "under 1%" : psprintf("%.0f%%", percent);
}

static List *
names_of(const List *fields)
{
	List *names = NIL;
	ListCell *cell;

	foreach(cell, fields)
		names = lappend(names, ((ModelField *) lfirst(cell))->name);
	return names;
}

static void
write_summary(StringInfo out, const ModelTable *table)
{
	appendStringInfo(out, "The %s %s ", table->is_view ? "view" : "table",
					 markdown_code(table->sql));
	if (table->rows < 0)
		appendStringInfoString(out, "could not be profiled.");
	else if (table->is_sampled)
		appendStringInfo(out, "is described from a sample of %s rows.", count_text(table->rows));
	else
		appendStringInfo(out, "has %s row%s.", count_text(table->rows),
						 table->rows == 1 ? "" : "s");
	if (table->identifier != NIL)
		appendStringInfo(out,
						 table->identifier_origin == ORIGIN_DECLARED
							 ? " Its primary key is %s."
							 : " Its rows are told apart by %s, though no primary key says so.",
						 markdown_codes(names_of(table->identifier)));
	appendStringInfoChar(out, '\n');
}

static char *
describe_role(const ModelTable *table, ModelField *field)
{
	List *notes = NIL;
	ListCell *cell;

	if (list_member_ptr(table->identifier, field))
		notes = lappend(notes, list_length(table->identifier) == 1 ? "key" : "part of key");
	else
	{
		if (model_has_key_among(table, list_make1(field)))
			notes = lappend(notes, "unique");
		if (model_requires(table, field))
			notes = lappend(notes, "required");
	}
	foreach(cell, table->references)
	{
		const ModelReference *reference = lfirst(cell);

		if (list_member_ptr(model_find_fields(table, reference->from), field))
			notes = lappend(notes, psprintf("refers to %s", link_to(reference->parent)));
	}
	return join_names(notes);
}

static const char *
describe_values(const ModelField *field)
{
	const FieldProfile *profile = field->profile;
	bool is_measured = profile->hidden_type != NULL ? strcmp(profile->hidden_type, "uuid") != 0
													: field->logical_type != LOGICAL_STRING;

	if (field->logical_type >= LOGICAL_ARRAY)
		return "";
	if (profile->values != NIL)
		return markdown_codes(profile->values);
	if (is_measured && profile->minimum != NULL)
		return psprintf("%s to %s", markdown_code(profile->minimum),
						markdown_code(profile->maximum));
	return profile->pattern != NULL ? psprintf("mostly like %s", markdown_code(profile->pattern))
									: "";
}

static void
write_field(StringInfo out, const ModelTable *table, ModelField *field)
{
	const FieldProfile *profile = table->rows > 0 ? field->profile : NULL;
	const char *type = markdown_text(field->type);

	if (profile != NULL && profile->hidden_type != NULL)
		type = psprintf("%s, read as %s", type, profile->hidden_type);
	WRITE_ROW(out, markdown_code(field->name), type, describe_role(table, field),
			  profile != NULL ? share_text(profile->rows, table->rows) : "",
			  profile != NULL && profile->distinct > 0 ? count_text(profile->distinct) : "",
			  profile != NULL ? describe_values(field) : "", markdown_text(field->comment));
}

static void
write_fields(StringInfo out, const ModelTable *table)
{
	ListCell *cell;

	appendStringInfoString(out,
						   "\n| Field | Type | Role | Filled | Distinct | Values | Description |\n"
						   "|---|---|---|--:|--:|---|---|\n");
	foreach(cell, table->fields)
	{
		ModelField *field = lfirst(cell);

		/* An object is evident from the paths below it. */
		if (field->step == STEP_COLUMN || field->profile != NULL)
			write_field(out, table, field);
	}
}

static void
write_reference(StringInfo out, const ModelReference *reference)
{
	static const char *const origins[] = {[ORIGIN_DECLARED] = "It is declared",
										  [ORIGIN_WATCHED] = "It is watched",
										  [ORIGIN_FOUND] = "It was found in the data"};

	appendStringInfo(out, "- From %s (%s) to %s (%s)", link_to(reference->child),
					 markdown_codes(reference->from), link_to(reference->parent),
					 markdown_codes(reference->to));
	if (reference->filter != NULL)
		appendStringInfo(out, " where %s", markdown_code(reference->filter));
	appendStringInfo(out, ". %s", origins[reference->origin]);
	if (reference->orphans > 0)
		appendStringInfo(out, ", and has %s orphan%s", count_text(reference->orphans),
						 reference->orphans == 1 ? "" : "s");
	appendStringInfoString(out, ".\n");
}

/* Those from the table come first, and then those to it. */
static void
write_references(StringInfo out, const Model *model, const ModelTable *table)
{
	List *references = list_copy(table->references);
	ListCell *other;
	ListCell *cell;

	foreach(other, model->tables)
		foreach(cell, lfirst(other) != table ? ((ModelTable *) lfirst(other))->references : NIL)
			if (((ModelReference *) lfirst(cell))->parent == table)
				references = lappend(references, lfirst(cell));
	if (references != NIL)
		appendStringInfoString(out, "\n### References\n\n");
	foreach(cell, references)
		write_reference(out, lfirst(cell));
}

/* The server prints a list of values with a cast on each. */
static char *
describe_rule(const ModelRule *rule)
{
	if (rule->form != FORM_VALUES || rule->column->logical_type == LOGICAL_BOOLEAN)
		return markdown_code(rule->text);
	return psprintf("%s is %s%s", markdown_code(rule->column->name),
					list_length(rule->values) > 1 ? "one of " : "", markdown_codes(rule->values));
}

static const char *
describe_terms(const ModelRule *rule)
{
	List *terms = NIL;

	if (rule->filter != NULL)
		terms = lappend(terms, psprintf("where %s", markdown_code(rule->filter)));
	if (rule->nulls != NULLS_IGNORE)
		terms = lappend(terms, psprintf("with NULLs %s", nulls_readings[rule->nulls]));
	if (rule->max_error > 0)
		terms =
			lappend(terms, psprintf("but for %s%% of rows", decimal_text(rule->max_error, 100)));
	return terms != NIL ? join_names(terms) : rule->needs_watch != NULL ? "" : "always";
}

static const char *
describe_origin(const ModelRule *rule)
{
	if (rule->origin != ORIGIN_WATCHED)
		return rule->origin == ORIGIN_DECLARED ? "declared" : "suggested";
	return psprintf("watched as %s%s", markdown_code(rule->name),
					rule->severity == SEVERITY_WARNING ? ", a warning" : "");
}

/* The fields' roles and the references already show most of what is declared. */
static void
write_rules(StringInfo out, const ModelTable *table)
{
	bool has_heading = false;
	ListCell *cell;

	foreach(cell, table->rules)
	{
		const ModelRule *rule = lfirst(cell);
		const char *note = rule->reason;

		if (model_rule_is_structure(rule))
			continue;
		if (!has_heading)
			appendStringInfoString(out, "\n### Rules\n\n| Rule | Applies | Origin | Note |\n"
										"|---|---|---|---|\n");
		has_heading = true;
		if (note == NULL && rule->needs_watch != NULL)
			note = psprintf("Only a watch can judge it: %s.", rule->needs_watch);
		WRITE_ROW(out, describe_rule(rule), describe_terms(rule), describe_origin(rule),
				  markdown_text(note));
	}
}

static void
write_contents(StringInfo out, const Model *model)
{
	ListCell *cell;

	appendStringInfoString(out, "\n| Table | Rows | Description |\n|---|--:|---|\n");
	foreach(cell, model->tables)
	{
		const ModelTable *table = lfirst(cell);

		WRITE_ROW(out, link_to(table),
				  table->rows >= 0 && !table->is_sampled ? count_text(table->rows) : "",
				  markdown_text(table->comment));
	}
}

void
write_markdown(StringInfo out, const Model *model)
{
	ListCell *cell;

	appendStringInfo(out, "# Data dictionary of %s\n\n", markdown_text(model->database));
	appendStringInfoString(
		out,
		"The database enforces what is *declared*, and cod3 checks what is *watched*. What is *found* or\n"
		"*suggested* is a judgement from the present rows. *Filled* is the share of rows with a value.\n");
	if (list_length(model->tables) > 1)
		write_contents(out, model);
	foreach(cell, model->tables)
	{
		const ModelTable *table = lfirst(cell);

		appendStringInfo(out, "\n<a id=\"table-%s\"></a>\n\n## %s\n\n", table->word,
						 markdown_text(table->label));
		if (table->comment != NULL)
			appendStringInfo(out, "%s\n\n", markdown_text(table->comment));
		write_summary(out, table);
		write_fields(out, table);
		write_references(out, model, table);
		write_rules(out, table);
		budget_check(model->budget, 0);
	}
}
