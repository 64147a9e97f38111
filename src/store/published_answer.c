/*
 * published_answer.c
 *	  What a monitor last published: the tables cod3.answer and cod3.left_sides.
 */
#include "compat.h"

#include "utils/timestamp.h"

#include "store/answer_format.h"
#include "store/attnums.h"
#include "store/format.h"
#include "store/published_answer.h"
#include "store/redaction.h"

/*
 * Returns the stored error, or NULL.  An error that may quote a dropped column is withheld, until
 * the drop has made the worker try again.
 */
static ErrorData *
read_error(CatalogRow *row, Oid relid)
{
	List *parts = row_names(row);
	ErrorData *error;
	const char *code;

	if (parts == NIL)
		return NULL;
	error = palloc0(sizeof(ErrorData));
	code = linitial(parts);
	error->sqlerrcode = MAKE_SQLSTATE(code[0], code[1], code[2], code[3], code[4]);
	if (columns_were_dropped(relid, row_attnums(row)))
	{
		error->message = "the reason is from before a column was dropped; see the server log";
		return error;
	}
	error->message = lsecond(parts);
	error->detail = lthird(parts);
	error->hint = lfourth(parts);
	return error;
}

/*
 * Returns NULL if the monitor has published nothing.  The result may be of an earlier revision.  An
 * unknown format reads as the monitor's error, so that a list of monitors still shows the others.
 */
PublishedAnswer *
published_read(const Definition *definition)
{
	List *rows = catalog_query("SELECT format, revision, published_at, attnums, columns, fields,"
							   " coalesce(rows, $2), coalesce(fds, $3), error, error_attnums"
							   " FROM cod3.answer WHERE monitor = $1",
							   uuid_parameter(&definition->id), bigint_parameter(NEVER_ANSWERED),
							   bigint_parameter(NO_DISCOVERY));
	PublishedAnswer *published;
	CatalogRow *row;

	if (rows == NIL)
		return NULL;
	row = linitial(rows);
	published = palloc(sizeof(PublishedAnswer));
	*published =
		(PublishedAnswer){definition->revision, .rows = NEVER_ANSWERED, .fds = NO_DISCOVERY};
	published->error = row_format_error(row);
	if (published->error != NULL)
		return published;
	published->revision = DatumGetInt32(row_datum(row));
	published->published_at = DatumGetTimestampTz(row_datum(row));
	published->attnums = row_attnums(row);
	published->columns = row_names(row);
	published->fields = row_names(row);
	published->rows = DatumGetInt64(row_datum(row));
	published->fds = DatumGetInt64(row_datum(row));
	published->error = read_error(row, definition->relid);
	return published;
}

/*
 * Refuses an answer of an unknown format, which publishing would otherwise take for an empty one.
 */
void
published_require_format(const Definition *definition)
{
	List *rows = catalog_query("SELECT format FROM cod3.answer WHERE monitor = $1",
							   uuid_parameter(&definition->id));

	if (rows != NIL)
		row_require_format(linitial(rows));
}

typedef struct Loading
{
	Budget *budget;
	Answer *answer;
} Loading;

static void
load_left_sides(void *arg, CatalogRow *row)
{
	const Loading *loading = arg;
	int rhs;

	row_require_format(row);
	rhs = DatumGetInt32(row_datum(row));
	loading->answer->left_sides[rhs] =
		unpack_set_list(loading->budget, row_datum(row), loading->answer->nfields);
}

/* Fills a range of right sides in an answer that has the published fields. */
void
published_load_left_sides(const Definition *definition, Budget *budget, int first_rhs, int last_rhs,
						  Answer *answer)
{
	Loading loading = {budget, answer};

	catalog_stream(budget, load_left_sides, &loading,
				   "SELECT format, rhs, sides FROM cod3.left_sides"
				   " WHERE monitor = $1 AND rhs BETWEEN $2 AND $3",
				   uuid_parameter(&definition->id), int_parameter(first_rhs),
				   int_parameter(last_rhs));
}

/* Replaces the published answer, but for its left sides, and clears any error. */
void
published_store(const Definition *definition, const PublishedAnswer *published)
{
	catalog_query(
		"INSERT INTO cod3.answer (monitor, revision, published_at, attnums, fields, rows, fds, columns)"
		" VALUES ($1, $2, $3, $4, $5, $6, $7, $8) ON CONFLICT (monitor) DO UPDATE"
		" SET revision = $2, published_at = $3, attnums = $4, fields = $5, rows = $6, fds = $7,"
		" columns = $8, error = NULL, error_attnums = NULL",
		uuid_parameter(&definition->id), int_parameter(published->revision),
		time_parameter(published->published_at), attnums_parameter(published->attnums),
		names_parameter(published->fields), bigint_parameter(published->rows),
		null_unless(published->fds != NO_DISCOVERY, bigint_parameter(published->fds)),
		names_parameter(published->columns));
}

/* Removes all that a monitor has published, but for its watches' verdicts. */
void
published_delete_all(const Definition *definition)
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

/* Publishes the error that stopped a monitor, unless that is stored already. */
void
published_store_error(const Definition *definition, const ErrorData *error)
{
	List *parts = list_make4(pstrdup(unpack_sql_state(error->sqlerrcode)), error->message,
							 error->detail, error->hint);

	catalog_query(
		"INSERT INTO cod3.answer (monitor, revision, published_at, attnums, fields, error, error_attnums)"
		" SELECT $1, $2, $3, '{}', '{}', $4, live FROM (SELECT ARRAY(SELECT attnum::int FROM pg_attribute"
		"  WHERE attrelid = $5 AND attnum > 0 AND NOT attisdropped ORDER BY 1)) c (live)"
		" WHERE NOT EXISTS (SELECT FROM cod3.answer"
		"  WHERE (monitor, revision, error, error_attnums) = ($1, $2, $4, live))"
		" ON CONFLICT (monitor) DO UPDATE SET revision = $2, error = $4,"
		" error_attnums = excluded.error_attnums WHERE answer.format = excluded.format",
		uuid_parameter(&definition->id), int_parameter(definition->revision),
		time_parameter(GetCurrentTimestamp()), names_parameter(parts),
		oid_parameter(definition->relid));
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
