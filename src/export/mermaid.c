/*
 * mermaid.c
 *	  Writes an entity-relationship diagram for Mermaid.
 *
 * An attribute's name and type must be single words.  Where that changes a name, the attribute's
 * comment has the real one.
 */
#include "compat.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "export/escape.h"
#include "export/unique_word.h"
#include "export/writers.h"
#include "reports/report.h"

/* Mermaid finds the statement "direction LR" anywhere in a line, even within quotes. */
static bool
follows_direction(const Character *character)
{
	const Size length = strlen("direction");

	return (Size) (character->at - character->text) >= length &&
		   pg_strncasecmp(character->at - length, "direction", length) == 0;
}

/* Punctuation is harmless after a word and before more, as in "order_id" or "doc.id, sku". */
static bool
is_harmless(const Character *character)
{
	pg_wchar code = character->code;
	bool is_inside = character->at > character->text && *character->next != '\0';

	if (code > '~' || code == ' ')
		return !is_control_code(code) && !follows_direction(character) &&
			   (is_inside || code != ' ');
	if (code == '.')
		return is_inside && isalnum((unsigned char) *character->next);
	if (code == '_' || code == '-')
		return is_inside && isalnum((unsigned char) character->at[-1]) &&
			   isalnum((unsigned char) *character->next);
	return isalnum((int) code) || code == ',' || code == '[' || code == ']';
}

/* A label is read as Markdown and as HTML, so all else is written by its code. */
static bool
escape_in_label(StringInfo out, const Character *character)
{
	if (is_harmless(character))
		return false;
	appendStringInfo(out, "#%u;", character->code);
	return true;
}

static char *
label(const char *text)
{
	return psprintf("\"%s\"", escape_text(text, escape_in_label));
}

static const char *
avoid_keywords(const char *word)
{
	bool is_keyword = pg_strcasecmp(word, "PK") == 0 || pg_strcasecmp(word, "FK") == 0 ||
					  pg_strcasecmp(word, "UK") == 0;

	return is_keyword ? psprintf("%s_", word) : word;
}

/* The types whose standard names have several words also have short ones. */
static const char *
type_word(Oid type)
{
	switch (type)
	{
		case VARCHAROID:
			return "varchar";
		case FLOAT8OID:
			return "float8";
		case TIMEOID:
			return "time";
		case TIMETZOID:
			return "timetz";
		case TIMESTAMPOID:
			return "timestamp";
		case TIMESTAMPTZOID:
			return "timestamptz";
		default:
			return type_is_array(type)
					   ? psprintf("%s[]", type_word(getBaseType(get_element_type(type))))
					   : avoid_keywords(plain_word(format_type_be(type)));
	}
}

/* The marks of the keys that a field is in, which may be none. */
static List *
key_marks(const ModelTable *table, ModelField *field)
{
	List *marks = NIL;

	if (list_member_ptr(table->identifier, field))
		marks = lappend(marks, "PK");
	else if (model_has_key_among(table, list_make1(field)))
		marks = lappend(marks, "UK");
	return model_refers_with(table, field) ? lappend(marks, "FK") : marks;
}

/* Documents may have thousands of paths, so only keys and the usual scalars are drawn. */
static bool
is_usual(const ModelTable *table, const ModelField *field)
{
	return field->step == STEP_COLUMN ||
		   (field->children == NIL && field->profile != NULL &&
			(double) field->profile->rows >= DEFAULT_MIN_SUPPORT * (double) table->rows);
}

static void
write_entity(StringInfo out, const ModelTable *table)
{
	ListCell *cell;

	appendStringInfo(out, "    %s {\n", label(table->label));
	foreach(cell, table->fields)
	{
		ModelField *field = lfirst(cell);
		bool is_column = field->step == STEP_COLUMN;
		const char *name = is_column ? field->key : field->name;
		const char *word = avoid_keywords(field->word);
		List *marks = key_marks(table, field);

		if (marks == NIL && !is_usual(table, field))
			continue;
		appendStringInfo(out, "        %s %s",
						 is_column ? type_word(field->base_type) : field->type, word);
		if (marks != NIL)
			appendStringInfo(out, " %s", join_names(marks));
		if (strcmp(word, name) != 0)
			appendStringInfo(out, " %s", label(name));
		appendStringInfoChar(out, '\n');
	}
	appendStringInfoString(out, "    }\n");
}

/* A rule may say so, or else the rows. */
static bool
always_has_parent(const ModelReference *reference, const List *from)
{
	const ModelTable *child = reference->child;
	ListCell *cell;

	foreach(cell, from)
	{
		const ModelField *field = lfirst(cell);
		bool is_filled =
			field->profile != NULL && child->rows > 0 && field->profile->rows == child->rows;

		if (!model_requires(child, field) && (reference->origin == ORIGIN_DECLARED || !is_filled))
			return false;
	}
	return from != NIL && reference->filter == NULL && reference->orphans == 0;
}

static void
write_relationship(StringInfo out, const ModelReference *reference)
{
	List *from = model_find_fields(reference->child, reference->from);
	const char *parents = reference->is_multiple			   ? "}o"
						  : always_has_parent(reference, from) ? "||"
															   : "|o";
	bool is_single = !reference->is_multiple && model_has_key_among(reference->child, from);

	appendStringInfo(out, "    %s %s%s%s %s : %s\n", label(reference->parent->label), parents,
					 reference->origin == ORIGIN_DECLARED ? "--" : "..", is_single ? "o|" : "o{",
					 label(reference->child->label), label(join_names(reference->from)));
}

void
write_mermaid(StringInfo out, const Model *model)
{
	ListCell *table;
	ListCell *reference;

	appendStringInfoString(out, "erDiagram\n");
	appendStringInfoString(out,
						   "    %% A dashed line is a reference that no constraint declares.\n");
	foreach(table, model->tables)
	{
		write_entity(out, lfirst(table));
		budget_check(model->budget, 0);
	}
	foreach(table, model->tables)
		foreach(reference, ((ModelTable *) lfirst(table))->references)
			write_relationship(out, lfirst(reference));
}
