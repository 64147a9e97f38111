/*
 * export.c
 *	  cod3_export.
 */
#include "compat.h"

#include "api/arguments.h"
#include "export/export.h"

SQL_FUNCTION(cod3_export);

enum
{
	ARG_FORMAT,
	ARG_RELS
};

Datum
cod3_export(PG_FUNCTION_ARGS)
{
	require_argument(fcinfo, ARG_FORMAT);
	PG_RETURN_TEXT_P(export_tables(choice_argument(fcinfo, ARG_FORMAT, export_format_names, 0),
								   relations_argument(fcinfo, ARG_RELS)));
}
