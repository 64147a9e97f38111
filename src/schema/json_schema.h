/*
 * json_schema.h
 *	  Writes a JSON Schema that all of a source's documents, or all of its rows, are valid against.
 */
#ifndef COD3_JSON_SCHEMA_H
#define COD3_JSON_SCHEMA_H

#include "rows/source.h"

extern char *write_json_schema(Source *source, const FieldName *subject);

#endif
