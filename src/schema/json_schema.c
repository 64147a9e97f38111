/*
 * json_schema.c
 *	  Writes a JSON Schema that all of a source's documents, or all of its rows, are valid against.
 *
 * It follows draft 2020-12.  A key is required if every object at its path has it, be it null.  An
 * object allows keys that have not been seen, since adding one breaks no reader.
 *
 * Each kind of row gets a branch.  If the discriminator lies within what is described, a value
 * fits just one branch, which is oneOf.  If it lies beside that, the branches may overlap, which
 * is anyOf.
 */
#include "compat.h"

#include "miscadmin.h"
#include "utils/json.h"

#include "fields/json_text.h"
#include "schema/json_facts.h"
#include "schema/json_schema.h"
#include "schema/kinds.h"

#define DIALECT "https://json-schema.org/draft/2020-12/schema"

typedef struct SchemaWriter
{
	StringInfo json;
	Budget *budget;
	Vocabulary *vocabulary;
	const FieldName *subject; /* NULL for whole rows */

	/* These are of the branch that is being written. */
	const Shape *shape;
	const Kind *kind;
	const PathNode *tag; /* the discriminator in that shape, if it is to be a constant */
} SchemaWriter;

static const char *const type_names[NUM_VALUE_KINDS] = {
	[VALUE_STRING] = "string",	 [VALUE_INTEGER] = "integer", [VALUE_DECIMAL] = "number",
	[VALUE_BOOLEAN] = "boolean", [VALUE_ARRAY] = "array",	  [VALUE_OBJECT] = "object",
	[VALUE_NULL] = "null"};

static void write_schema(const SchemaWriter *writer, const PathNode *path);

static const Field *
field_at(const SchemaWriter *writer, const PathNode *path)
{
	return (const Field *) field_table_find(writer->shape->table, path);
}

static void
write_keyword(StringInfo json, const char *keyword, const char *string)
{
	append_json_key(json, keyword);
	escape_json(json, string);
}

/* A NULL among the strings is a null. */
static void
write_list(StringInfo json, const char *keyword, const List *strings)
{
	ListCell *cell;

	append_json_key(json, keyword);
	foreach(cell, strings)
	{
		appendStringInfoChar(json, cell == list_head(strings) ? '[' : ',');
		if (lfirst(cell) != NULL)
			escape_json(json, lfirst(cell));
		else
			appendStringInfoString(json, "null");
	}
	appendStringInfoChar(json, ']');
}

static void
write_types(StringInfo json, uint32 types)
{
	List *names = NIL;

	if (types & KIND_BIT(VALUE_DECIMAL))
		types &= ~KIND_BIT(VALUE_INTEGER);
	for (ValueKind kind = 0; kind < NUM_VALUE_KINDS; kind++)
		if (types & KIND_BIT(kind))
			names = lappend(names, unconstify(char *, type_names[kind]));
	if (list_length(names) == 1)
		write_keyword(json, "type", linitial(names));
	else if (names != NIL)
		write_list(json, "type", names);
}

/* Strings that a column holds equal can differ as JSON, in their case or their padding. */
static void
write_tag(const SchemaWriter *writer, const Field *field)
{
	List *spellings = json_strings_of(field);

	if (list_length(spellings) > 1)
		write_list(writer->json, "enum", spellings);
	else if (spellings != NIL)
		write_keyword(writer->json, "const", linitial(spellings));
	else
	{
		append_json_key(writer->json, "const");
		appendStringInfoString(writer->json, writer->kind->value);
	}
}

static void
write_values(const SchemaWriter *writer, const Field *field, uint32 types)
{
	if (writer->tag != NULL && field->base.path == writer->tag)
		write_tag(writer, field);
	else if (json_format_of(field) != NULL)
		write_keyword(writer->json, "format", json_format_of(field));
	else if ((types & ~KIND_BIT(VALUE_NULL)) == KIND_BIT(VALUE_STRING) &&
			 json_strings_are_closed(writer->vocabulary, field))
		write_list(writer->json, "enum",
				   types & KIND_BIT(VALUE_NULL) ? lappend(json_strings_of(field), NULL)
												: json_strings_of(field));
}

/* The members of an object, or the columns of a row. */
static void
write_properties(const SchemaWriter *writer, PathNode *const *members, int count)
{
	List *required = NIL;

	if (count == 0)
		return;
	append_json_key(writer->json, "properties");
	appendStringInfoChar(writer->json, '{');
	for (int i = 0; i < count; i++)
	{
		const PathNode *object = members[i]->parent;

		append_json_key(writer->json, path_step_name(members[i]));
		write_schema(writer, members[i]);
		if (object == NULL || field_count_occurrences(&field_at(writer, members[i])->base) ==
								  field_at(writer, object)->base.kinds[VALUE_OBJECT])
			required = lappend(required, unconstify(char *, path_step_name(members[i])));
	}
	appendStringInfoChar(writer->json, '}');
	if (required != NIL)
		write_list(writer->json, "required", required);
}

/* Adds the keywords for a path to a JSON object that is open. */
static void
write_keywords(const SchemaWriter *writer, const PathNode *path)
{
	const Field *field = field_at(writer, path);
	uint32 types = json_types_of(writer->subject == NULL ? writer->shape : NULL, field);

	check_stack_depth();
	budget_poll(writer->budget);
	write_types(writer->json, types);
	write_values(writer, field, types);
	write_properties(writer, path->members, path->nmembers);
	if (path->any_key != NULL)
	{
		append_json_key(writer->json, "additionalProperties");
		write_schema(writer, path->any_key);
	}
	if (path->elements != NULL)
	{
		append_json_key(writer->json, "items");
		write_schema(writer, path->elements);
	}
}

static void
write_schema(const SchemaWriter *writer, const PathNode *path)
{
	appendStringInfoChar(writer->json, '{');
	write_keywords(writer, path);
	appendStringInfoChar(writer->json, '}');
}

/* The path that has the subject's values, which for a key of a map is that of all keys; or NULL. */
static const PathNode *
find_subject(const SchemaWriter *writer, const Shape *shape)
{
	const PathTree *tree = shape->table->tree;
	const PathNode *path = path_find(tree, &(FieldName){writer->subject->column});
	ListCell *cell;

	foreach(cell, writer->subject->steps)
	{
		const char *key = lfirst(cell);
		const PathNode *next =
			key != NULL ? path_find_member(tree, path, cstring_image(key)) : path->elements;

		path = next == NULL && key != NULL ? path->any_key : next;
		if (path == NULL)
			return NULL;
	}
	return field_is_absent(field_table_find(shape->table, path)) ? NULL : path;
}

static bool
has_subject(const SchemaWriter *writer, const Shape *shape)
{
	return writer->subject != NULL ? find_subject(writer, shape) != NULL : shape->nrows > 0;
}

static void
write_subject(const SchemaWriter *writer)
{
	const PathTree *tree = writer->shape->table->tree;

	if (writer->subject != NULL)
	{
		write_keywords(writer, find_subject(writer, writer->shape));
		return;
	}
	write_keyword(writer->json, "type", "object");
	write_properties(writer, tree->roots, tree->ncolumns);
}

/* A schema for whatever has a value at the end of some keys, from one of them on. */
static void
write_has_value(StringInfo json, const List *keys, int first)
{
	appendStringInfoChar(json, '{');
	if (first == list_length(keys))
		write_types(json, KIND_BIT(VALUE_STRING) | KIND_BIT(VALUE_DECIMAL) |
							  KIND_BIT(VALUE_BOOLEAN) | KIND_BIT(VALUE_ARRAY));
	else
	{
		write_keyword(json, "type", "object");
		write_list(json, "required", list_make1(list_nth(keys, first)));
		append_json_key(json, "properties");
		appendStringInfoChar(json, '{');
		append_json_key(json, list_nth(keys, first));
		write_has_value(json, keys, first + 1);
		appendStringInfoChar(json, '}');
	}
	appendStringInfoChar(json, '}');
}

/* "tag" is NULL unless the branches exclude each other by it. */
static void
write_branch(SchemaWriter *writer, const Kind *kind, const FieldName *tag)
{
	StringInfo json = writer->json;

	writer->shape = kind->shape;
	writer->kind = kind;
	writer->tag =
		tag != NULL && kind->value != NULL ? path_find(kind->shape->table->tree, tag) : NULL;
	appendStringInfoChar(json, '{');
	if (kind->label != NULL)
		write_keyword(json, "title", kind->label);
	else if (tag != NULL)
	{
		append_json_key(json, "not");
		if (writer->subject != NULL)
			write_has_value(json, tag->steps, list_length(writer->subject->steps));
		else
			write_has_value(json, lcons(tag->column, list_copy(tag->steps)), 0);
	}
	write_subject(writer);
	appendStringInfoChar(json, '}');
}

/* A kind's own maps may have swallowed the discriminator, and a column's type may hide it. */
static bool
can_test_tag(const SchemaWriter *writer, const Kinds *kinds, const FieldName *tag)
{
	ListCell *cell;

	if (writer->subject != NULL && !field_name_contains(writer->subject, tag))
		return false;
	foreach(cell, kinds->kinds)
	{
		const Kind *kind = lfirst(cell);
		const PathNode *path = path_find(kind->shape->table->tree, tag);

		if (kind->value != NULL &&
			(path == NULL || json_types_of(NULL, (Field *) field_table_find(
													 kind->shape->table, path)) == ANY_JSON_TYPE))
			return false;
	}
	return true;
}

static void
write_branches(SchemaWriter *writer, const Kinds *kinds)
{
	FieldName tag = path_field_name(kinds->discriminator->base.path);
	bool is_tagged = can_test_tag(writer, kinds, &tag);
	char separator = '[';
	ListCell *cell;

	append_json_key(writer->json, is_tagged ? "oneOf" : "anyOf");
	foreach(cell, kinds->kinds)
	{
		const Kind *kind = lfirst(cell);

		if (!has_subject(writer, kind->shape))
			continue;
		appendStringInfoChar(writer->json, separator);
		write_branch(writer, kind, is_tagged ? &tag : NULL);
		separator = ',';
	}
	appendStringInfoChar(writer->json, ']');
}

static int
count_branches(const SchemaWriter *writer, const Kinds *kinds)
{
	int count = 0;
	ListCell *cell;

	foreach(cell, kinds->kinds)
		count += has_subject(writer, ((const Kind *) lfirst(cell))->shape);
	return count;
}

/*
 * Describes the values of a document column or of a path in it, or with a NULL subject whole rows
 * as to_jsonb writes them.  Returns JSON in the source's budget, or NULL if no row has the path.
 * With no rows, the schema allows anything.
 */
char *
write_json_schema(Source *source, const FieldName *subject)
{
	Budget *budget = source->budget;
	MemoryContext caller = MemoryContextSwitchTo(budget->context);
	Shape *shape = shape_create(source, budget);
	Visitor visitor = json_facts_visitor(NULL, shape);
	SchemaWriter writer = {makeStringInfo(), budget, vocabulary_create(budget, false), subject,
						   shape};
	const Kinds *kinds;
	bool is_found;

	shape_learn(shape, &visitor);
	is_found = has_subject(&writer, shape);
	kinds = is_found ? find_kinds(shape, json_facts_visitor, NULL) : NULL;

	appendStringInfoChar(writer.json, '{');
	write_keyword(writer.json, "$schema", DIALECT);
	if (kinds != NULL && count_branches(&writer, kinds) > 1)
		write_branches(&writer, kinds);
	else if (is_found)
		write_subject(&writer);
	appendStringInfoChar(writer.json, '}');
	MemoryContextSwitchTo(caller);
	return is_found || subject == NULL || subject->steps == NIL ? writer.json->data : NULL;
}
