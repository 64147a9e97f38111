/*
 * key_search.c
 *	  Seeks a foreign key's value in an index of one of its two tables.
 *
 * That takes a field which stores a value in the form in which it is compared.  Text that is read
 * as a number, for instance, may spell one in ways that no index brings together.
 */
#include "compat.h"

#include "catalog/pg_type.h"
#include "utils/lsyscache.h"

#include "references/key_search.h"

IndexSearch
key_end_search(const KeyEnd *end)
{
	IndexSearch search = {end->relid, .seeks_nulls = end->nulls != NULLS_IGNORE,
						  .paths_as_text = true};

	for (int i = 0; i < end->size; i++)
		search.fields = lappend(search.fields, unconstify(FieldName *, end->parts[i].name));
	return search;
}

static bool
is_stored_as_compared(const KeyPart *part, const KeyPart *other)
{
	Oid type = key_part_type(part)->id;

	switch (part->compared.comparison)
	{
		case COMPARE_AS_NUMBERS:
			return type == INT2OID || type == INT4OID || type == INT8OID || type == NUMERICOID;
		case COMPARE_AS_TEXT:
			return !part->compared.trims && (part->column.is_document || type == TEXTOID ||
											 type == VARCHAROID || type == BPCHAROID);
		case COMPARE_AS_UUIDS:
			return type == UUIDOID;
		case COMPARE_AS_TIMES:
			return is_native(&part->compared) && type == key_part_type(other)->id;
		default:
			return false;
	}
}

/* No index finds where a path has no value. */
bool
key_end_can_be_sought(const KeyEnd *ends, KeySide side)
{
	const KeyEnd *end = &ends[side];
	const KeyEnd *other = &ends[side == SIDE_CHILD ? SIDE_PARENT : SIDE_CHILD];
	IndexSearch search = key_end_search(end);

	for (int i = 0; i < end->size; i++)
		if (!is_stored_as_compared(&end->parts[i], &other->parts[i]) ||
			(end->parts[i].column.is_document && search.seeks_nulls))
			return false;
	return key_can_be_indexed(&search);
}

static bool
is_integer_of_type(const char *text, const ColumnType *type)
{
	int64 most = PG_INT64_MAX >> (64 - 8 * type->length);
	char *end;
	int64 integer;

	errno = 0;
	integer = strtoi64(text, &end, 10);
	return errno == 0 && *end == '\0' && integer <= most && integer >= -most - 1;
}

/* Does nothing if no row at this end could have the value. */
void
key_end_add_to_probe(const KeyEnd *end, Image value, KeyProbe *probe)
{
	const ComparedValue *parts = key_end_split_value(end, value);
	List **sought = palloc0(end->size * sizeof(List *));

	for (int i = 0; i < end->size; i++)
	{
		const ColumnType *type = key_part_type(&end->parts[i]);
		char *text = parts[i].text;
		Oid input;
		Oid parameter;

		if (parts[i].is_misfit || (text == NULL && end->nulls == NULLS_IGNORE) ||
			(text != NULL && type->kind == VALUE_INTEGER && !is_integer_of_type(text, type)))
			return;
		if (text == NULL || list_nth(probe->index->keys, i) == NULL)
			continue;
		getTypeInputInfo(end->parts[i].column.is_document ? TEXTOID : type->id, &input, &parameter);
		sought[i] = list_make1(
			key_constant(probe->index, i, OidInputFunctionCall(input, text, parameter, -1)));
	}
	key_probe_add(probe, sought);
}
