/*
 * published.c
 *	  What a monitor last published: the tables cod3.answer and cod3.left_sides.
 */
#include "compat.h"

#include "utils/timestamp.h"

#include "registry/answer_format.h"
#include "registry/attnums.h"
#include "registry/catalog.h"
#include "registry/published.h"

static ErrorData *
read_error(const List *parts)
{
	ErrorData *error = palloc0(sizeof(ErrorData));
	const char *code = linitial(parts);

	error->sqlerrcode = MAKE_SQLSTATE(code[0], code[1], code[2], code[3], code[4]);
	error->message = lsecond(parts);
	error->detail = lthird(parts);
	error->hint = lfourth(parts);
	return error;
}

/* NULL if there is nothing.  The result may be of an earlier revision. */
Published *
published_read(const Definition *definition)
{
	List *rows = catalog_query("SELECT revision, published_at, attnums, fields, coalesce(rows, $2),"
							   " coalesce(fds, $3), error"
							   " FROM cod3.answer WHERE monitor = $1",
							   uuid_parameter(&definition->id), bigint_parameter(NEVER_ANSWERED),
							   bigint_parameter(NO_DISCOVERY));
	Published *published;
	CatalogRow *row;
	List *error;

	if (rows == NIL)
		return NULL;
	row = linitial(rows);
	published = palloc0(sizeof(Published));
	published->revision = DatumGetInt32(row_datum(row));
	published->published_at = DatumGetTimestampTz(row_datum(row));
	published->attnums = row_attnums(row);
	published->fields = row_names(row);
	published->rows = DatumGetInt64(row_datum(row));
	published->fds = DatumGetInt64(row_datum(row));
	error = row_names(row);
	if (error != NIL)
		published->error = read_error(error);
	return published;
}

/* Fills a range of right sides in an answer that has the published fields. */
void
published_load(const Definition *definition, Budget *budget, int first_rhs, int last_rhs,
			   Answer *answer)
{
	ListCell *cell;

	foreach(cell, catalog_query("SELECT rhs, sides FROM cod3.left_sides"
								" WHERE monitor = $1 AND rhs BETWEEN $2 AND $3",
								uuid_parameter(&definition->id), int_parameter(first_rhs),
								int_parameter(last_rhs)))
	{
		int rhs = DatumGetInt32(row_datum(lfirst(cell)));

		answer->left_sides[rhs] = unpack_set_list(budget, row_datum(lfirst(cell)), answer->nfields);
	}
}

/* Also clears any error. */
void
published_store(const Definition *definition, const Published *published)
{
	catalog_query(
		"INSERT INTO cod3.answer VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT (monitor) DO UPDATE"
		" SET revision = $2, published_at = $3, attnums = $4, fields = $5, rows = $6, fds = $7, error = NULL",
		uuid_parameter(&definition->id), int_parameter(published->revision),
		time_parameter(published->published_at), attnums_parameter(published->attnums),
		names_parameter(published->fields), bigint_parameter(published->rows),
		null_unless(published->fds != NO_DISCOVERY, bigint_parameter(published->fds)));
}

/* Removes all that a monitor has published, but for its watches' verdicts. */
void
published_forget(const Definition *definition)
{
	catalog_query("WITH left_sides AS (DELETE FROM cod3.left_sides WHERE monitor = $1),"
				  " schema AS (DELETE FROM cod3.schema WHERE monitor = $1),"
				  " history AS (DELETE FROM cod3.history WHERE monitor = $1),"
				  " loan AS (DELETE FROM cod3.loan WHERE monitor = $1),"
				  " slide AS (DELETE FROM cod3.slide WHERE monitor = $1),"
				  " repair AS (DELETE FROM cod3.repair WHERE monitor = $1)"
				  " DELETE FROM cod3.answer WHERE monitor = $1",
				  uuid_parameter(&definition->id));
}

/* Writes nothing if that error is stored already. */
void
published_store_error(const Definition *definition, const ErrorData *error)
{
	List *parts = list_make4(pstrdup(unpack_sql_state(error->sqlerrcode)), error->message,
							 error->detail, error->hint);

	catalog_query(
		"INSERT INTO cod3.answer SELECT $1, $2, $3, '{}', '{}', NULL, NULL, $4 WHERE NOT EXISTS"
		" (SELECT FROM cod3.answer WHERE monitor = $1 AND revision = $2 AND error = $4)"
		" ON CONFLICT (monitor) DO UPDATE SET revision = $2, error = $4",
		uuid_parameter(&definition->id), int_parameter(definition->revision),
		time_parameter(GetCurrentTimestamp()), names_parameter(parts));
}

/* Raises in a reader the error that stopped a monitor. */
void
published_raise_error(const Definition *definition, const ErrorData *error)
{
	ereport(
		ERROR, errcode(error->sqlerrcode),
		errmsg("monitor \"%s\" of table \"%s\" has failed: %s", definition->name,
			   definition->table_name, error->message),
		error->detail != NULL ? errdetail_internal("%s", error->detail) : 0,
		errhint(
			"%s",
			error->hint != NULL
				? error->hint
				: "Correct the rows or change the monitor with cod3_alter(), and it will rebuild."));
}
