/*
 * model.c
 *	  Answers the questions that several formats ask of a model.
 */
#include "compat.h"

#include "export/model.h"
#include "rules/not_null_rule.h"

/* Returns NULL if the model lacks the table. */
ModelTable *
model_find_table(const Model *model, Oid relid)
{
	ListCell *cell;

	foreach(cell, model->tables)
		if (((ModelTable *) lfirst(cell))->relid == relid)
			return lfirst(cell);
	return NULL;
}

/* A column of SQL arrays stands for its elements too.  Returns NULL if there is no such field. */
ModelField *
model_find_field(const ModelTable *table, const char *name)
{
	ListCell *cell;

	foreach(cell, table->fields)
	{
		ModelField *field = lfirst(cell);
		Size length = strlen(field->name);
		bool has_sql_elements = field->logical_type == LOGICAL_ARRAY && field->children == NIL;

		if (strncmp(name, field->name, length) == 0 &&
			(name[length] == '\0' || (has_sql_elements && strcmp(name + length, "[*]") == 0)))
			return field;
	}
	return NULL;
}

/* Returns NIL unless the table has them all. */
List *
model_find_fields(const ModelTable *table, const List *names)
{
	List *fields = NIL;
	ListCell *cell;

	foreach(cell, names)
	{
		ModelField *field = model_find_field(table, lfirst(cell));

		if (field == NULL)
			return NIL;
		fields = lappend(fields, field);
	}
	return fields;
}

static bool
has_pair(const ModelReference *reference, const char *from, const char *to)
{
	for (int i = 0; i < list_length(reference->from); i++)
		if (strcmp(list_nth(reference->from, i), from) == 0 &&
			strcmp(list_nth(reference->to, i), to) == 0)
			return true;
	return false;
}

static bool
pair_same_fields(const ModelReference *a, const ModelReference *b)
{
	if (a->parent != b->parent || list_length(a->from) != list_length(b->from))
		return false;
	for (int i = 0; i < list_length(a->from); i++)
		if (!has_pair(b, list_nth(a->from, i), list_nth(a->to, i)))
			return false;
	return true;
}

/* A reference may be known in several ways.  It is listed once, as the best of them has it. */
ModelReference *
model_add_reference(ModelReference reference)
{
	ListCell *cell;

	foreach(cell, reference.child->references)
	{
		ModelReference *known = lfirst(cell);

		if (!pair_same_fields(known, &reference))
			continue;
		if (reference.is_plain && !known->is_plain)
			*known = reference;
		else if (reference.is_plain == known->is_plain)
		{
			known->origin = Min(known->origin, reference.origin);
			known->orphans = Max(known->orphans, reference.orphans);
		}
		return known;
	}
	reference.child->references = lappend(reference.child->references, flat_copy(&reference));
	return llast(reference.child->references);
}

/* Is a single row that breaks it an error, whichever row that is? */
bool
model_rule_is_absolute(const ModelRule *rule)
{
	return rule->needs_watch == NULL && rule->filter == NULL && rule->max_error == 0 &&
		   rule->severity == SEVERITY_ERROR;
}

/* Is it a constraint that a field's being required or unique, or a reference, says all of? */
bool
model_rule_is_structure(const ModelRule *rule)
{
	return rule->origin == ORIGIN_DECLARED &&
		   (rule->form == FORM_NOT_NULL || rule->form == FORM_UNIQUE || rule->reference != NULL);
}

/* Does a rule demand a value in every row? */
bool
model_requires(const ModelTable *table, const ModelField *field)
{
	ListCell *cell;

	foreach(cell, table->rules)
	{
		const ModelRule *rule = lfirst(cell);

		if (model_rule_is_absolute(rule) && rule->parsed->kind == &not_null_rule_kind &&
			strcmp(field_name_format(linitial(rule->parsed->fields)), field->name) == 0)
			return true;
	}
	return false;
}

/* Are these ModelFields unique together? */
bool
model_has_key_among(const ModelTable *table, const List *fields)
{
	ListCell *cell;

	foreach(cell, table->keys)
		if (list_difference_ptr(lfirst(cell), fields) == NIL)
			return true;
	return false;
}

bool
model_refers_with(const ModelTable *table, const ModelField *field)
{
	ListCell *cell;

	foreach(cell, table->references)
		if (list_member_ptr(model_find_fields(table, ((ModelReference *) lfirst(cell))->from),
							field))
			return true;
	return false;
}
