/*
 * export.h
 *	  Describes tables and their rules in the formats of other tools.
 */
#ifndef COD3_EXPORT_H
#define COD3_EXPORT_H

#include "nodes/pg_list.h"

/* In the order of export_format_names. */
typedef enum ExportFormat
{
	EXPORT_DBT,
	EXPORT_ODCS,
	EXPORT_MERMAID,
	EXPORT_MARKDOWN
} ExportFormat;

extern const char *const export_format_names[];

extern text *export_tables(ExportFormat format, List *relids);

#endif
