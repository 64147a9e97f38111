/*
 * format.c
 *	  Refuses stored rows whose format this version does not know.
 */
#include "compat.h"

#include "store/format.h"

/* Returns the error for a row of an unknown format, or NULL if the format is known. */
ErrorData *
row_format_error(CatalogRow *row)
{
	int format = DatumGetInt16(row_datum(row));
	ErrorData *error;

	if (format == STORED_FORMAT)
		return NULL;
	error = palloc0(sizeof(ErrorData));
	error->sqlerrcode = ERRCODE_UNKNOWN_FORMAT;
	error->message =
		psprintf("cod3 %s cannot read what a monitor stored in format %d", COD3_VERSION, format);
	error->hint =
		"Install the version that wrote it. To discard it with the monitor's history, call cod3_detach() and attach again.";
	return error;
}

void
row_require_format(CatalogRow *row)
{
	const ErrorData *error = row_format_error(row);

	if (error != NULL)
		ereport(ERROR, errcode(error->sqlerrcode), errmsg_internal("%s", error->message),
				errhint("%s", error->hint));
}
