/*
 * show_json_schema.c
 *	  cod3_json_schema.
 */
#include "compat.h"

#include "api/arguments.h"
#include "extension.h"
#include "fields/json_text.h"
#include "schema/json_schema.h"

SQL_FUNCTION(cod3_json_schema);

enum
{
	ARG_REL,
	ARG_FIELD,
	ARG_FILTER
};

/* With no field named, it is the only document column, or else NULL for whole rows. */
static FieldName *
choose_subject(Relation rel, const Scope *all, const char *field)
{
	FieldName *subject = palloc0(sizeof(FieldName));
	int ndocuments = 0;

	if (field != NULL)
		scope_resolve_name(rel, field, false, subject);
	for (int i = 0; i < all->ncolumns; i++)
		if (all->columns[i].is_document &&
			(field == NULL || strcmp(all->columns[i].name, subject->column) == 0))
		{
			subject->column = all->columns[i].name;
			ndocuments++;
		}
	if (field != NULL && ndocuments == 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("column \"%s\" holds no documents", subject->column),
				errhint("Name a json or jsonb column, or a path in one."));
	return ndocuments == 1 ? subject : NULL;
}

/* The subject's column, and the ordinary ones that the caller may read, as one may be the tag. */
static List *
columns_to_read(const Scope *all, const FieldName *subject)
{
	List *names = NIL;

	for (int i = 0; subject != NULL && i < all->ncolumns; i++)
	{
		const ScopeColumn *column = &all->columns[i];

		if (column->is_document
				? strcmp(column->name, subject->column) == 0
				: columns_are_readable(all->relid, bms_make_singleton(column->attnum)))
			names = lappend(names, field_name_format(&(FieldName){column->name}));
	}
	return names;
}

Datum
cod3_json_schema(PG_FUNCTION_ARGS)
{
	Oid relid = relation_argument(fcinfo, ARG_REL);
	Source *source;
	const Scope *all;
	FieldName *subject;
	const char *json;
	Jsonb *schema;

	extension_require();
	hint_note_call(fcinfo->flinfo->fn_oid);
	source = source_begin_open(relid);
	all = scope_create(source->rel, &(ScopeOptions){0});
	subject = choose_subject(source->rel, all, text_argument(fcinfo, ARG_FIELD, NULL));
	source->scope = scope_create(
		source->rel, &(ScopeOptions){columns_to_read(all, subject),
									 .filter = text_argument(fcinfo, ARG_FILTER, NULL)});
	source_finish_open(source);
	source->budget->ways_out = "filter";

	json = write_json_schema(source, subject);
	if (json == NULL)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("no row has field %s", field_name_format(subject)),
				errhint("cod3_schema() lists the fields that the rows have."));
	json_text_check_size(source->budget, strlen(json));
	schema = json_string_to_jsonb(json);
	source_close(source);
	PG_RETURN_JSONB_P(schema);
}
