/*
 * history_log.c
 *	  Writes and prunes the table cod3.history.
 *
 * An entry's changes are packed as in answer_format.c, one after another: twice the Change, plus
 * one if it is in terms of the former fields; the right side; the left side; and for a violation,
 * the position of its two rows in the entry's evidence.
 */
#include "compat.h"

#include "utils/timestamp.h"

#include "fields/json_text.h"
#include "settings.h"
#include "store/answer_format.h"
#include "store/attnums.h"
#include "store/catalog.h"
#include "store/history_log.h"

/* What an entry takes beyond its contents, in the table and its index. */
#define ENTRY_OVERHEAD 160

const char *const change_names[] = {"gained", "violated", "generalized", "removed"};

static int64
size_limit(void)
{
	return (int64) cod3_history_max_size * 1024;
}

/* Such a draft will be stored as a stub, so there is no use in adding to it. */
static bool
is_oversized(const Draft *draft)
{
	return (int64) draft->changes.len + draft->evidence.len > size_limit();
}

void
draft_begin(Draft *draft)
{
	*draft = (Draft){0};
	pack_begin(&draft->changes);
	initStringInfo(&draft->evidence);
}

/* Returns its position. */
uint32
draft_add_evidence(Draft *draft, const char *json)
{
	if (!is_oversized(draft))
		appendStringInfo(&draft->evidence, "%s%s", draft->nevidence > 0 ? ", " : "[", json);
	return draft->nevidence++;
}

void
draft_add_change(Draft *draft, Change change, const Answer *answer, bool former_fields,
				 const FieldWord *lhs, int rhs, uint32 evidence)
{
	draft->nchanges++;
	if (is_oversized(draft))
		return;
	pack_number(&draft->changes, change * 2 + former_fields);
	pack_number(&draft->changes, rhs);
	pack_set(&draft->changes, SET_WORDS(answer->nfields), lhs);
	if (change == CHANGE_VIOLATED)
		pack_number(&draft->changes, evidence);
}

/* A type is NULL where the field is absent. */
void
draft_add_schema_change(Draft *draft, const char *field, const char *old_type, const char *new_type)
{
	const char *change = old_type == NULL ? "added" : new_type == NULL ? "removed" : "retyped";

	draft->schema_changes =
		list_concat(draft->schema_changes, list_make4((char *) field, (char *) change,
													  (char *) old_type, (char *) new_type));
}

static int64
parameter_size(Parameter parameter)
{
	return parameter.is_null ? 0 : VARSIZE(DatumGetPointer(parameter.value));
}

static Parameter
evidence_parameter(Draft *draft, bool whole)
{
	if (!whole || draft->nevidence == 0)
		return (Parameter){.type = JSONBOID, .is_null = true};
	appendStringInfoChar(&draft->evidence, ']');
	return (Parameter){
		JsonbPGetDatum(json_text_to_jsonb(draft->evidence.data, draft->evidence.len)), JSONBOID};
}

/* Finds where the next entry goes.  Its time follows the last one's, whatever the clock does. */
static int64
find_end(const Definition *definition, TimestampTz *changed_at)
{
	List *rows = catalog_query("SELECT changed_at, position + size FROM cod3.history"
							   " WHERE monitor = $1 ORDER BY changed_at DESC LIMIT 1",
							   uuid_parameter(&definition->id));
	TimestampTz last;

	if (rows == NIL)
		return 0;
	last = DatumGetTimestampTz(row_datum(linitial(rows)));
	*changed_at = Max(*changed_at, last + 1);
	return DatumGetInt64(row_datum(linitial(rows)));
}

/* Stores a draft as what led from one publication to the next, and returns its size. */
int64
history_append(const Definition *definition, Draft *draft, const PublishedAnswer *before,
			   PublishedAnswer *after)
{
	int64 position = find_end(definition, &after->published_at);
	Parameter fields =
		null_unless(!same_names(before->fields, after->fields), names_parameter(before->fields));
	Parameter attnums = null_unless(!bms_equal(before->attnums, after->attnums),
									attnums_parameter(before->attnums));
	Parameter columns =
		null_unless(!same_names(before->columns, after->columns), names_parameter(before->columns));
	Parameter schema =
		null_unless(draft->schema_changes != NIL, names_parameter(draft->schema_changes));
	int64 size = ENTRY_OVERHEAD + draft->changes.len + draft->evidence.len +
				 parameter_size(fields) + parameter_size(attnums) + parameter_size(columns) +
				 parameter_size(schema);
	bool whole = size <= size_limit();

	schema.is_null |= !whole;
	catalog_query("INSERT INTO cod3.history VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11,"
				  " DEFAULT, $12)",
				  uuid_parameter(&definition->id), time_parameter(after->published_at),
				  bigint_parameter(position), bigint_parameter(size), bigint_parameter(after->rows),
				  null_unless(after->fds != NO_DISCOVERY, bigint_parameter(after->fds)), fields,
				  attnums, null_unless(whole, bytea_parameter(pack_end(&draft->changes))),
				  evidence_parameter(draft, whole), schema, columns);
	return whole ? size : ENTRY_OVERHEAD;
}

/* Drops the entries that are too old, or too far from the end.  It reads only those. */
void
history_prune(const Definition *definition)
{
	TimestampTz now = GetCurrentTimestamp();
	TimestampTz oldest = now - (int64) cod3_history_retention * USECS_PER_SEC;

	catalog_query(
		"WITH cut AS MATERIALIZED ("
		" SELECT max(changed_at) AS at FROM cod3.history WHERE monitor = $1 AND changed_at < coalesce("
		"  (SELECT changed_at FROM cod3.history WHERE monitor = $1 AND changed_at >= $2"
		"   AND position >= $3 ORDER BY changed_at LIMIT 1), 'infinity')),"
		" dropped AS (DELETE FROM cod3.history WHERE monitor = $1 AND changed_at < (TABLE cut))"
		" UPDATE cod3.history SET changes = NULL, evidence = NULL, schema_changes = NULL"
		" WHERE monitor = $1 AND changed_at = (TABLE cut) AND changes IS NOT NULL",
		uuid_parameter(&definition->id), time_parameter(oldest),
		bigint_parameter(find_end(definition, &now) - size_limit()));
}

void
history_delete_all(const Definition *definition)
{
	catalog_query("DELETE FROM cod3.history WHERE monitor = $1", uuid_parameter(&definition->id));
}
