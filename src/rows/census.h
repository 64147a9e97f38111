/*
 * census.h
 *	  Keeps track of which fields a scope's rows have, and of what types.
 */
#ifndef COD3_CENSUS_H
#define COD3_CENSUS_H

#include "utils/jsonb.h"

#include "rows/scope.h"
#include "support/budget.h"

/* The most fields that a scope's rows may have at one time. */
#define MAX_PATHS 10000

typedef enum JsonType
{
	JSON_TYPE_ARRAY,
	JSON_TYPE_BOOLEAN,
	JSON_TYPE_NUMBER,
	JSON_TYPE_STRING,
	NUM_JSON_TYPES
} JsonType;

/* For a leaf. */
static inline JsonType
json_type_of(const JsonbValue *value)
{
	return value->type == jbvString	   ? JSON_TYPE_STRING
		   : value->type == jbvNumeric ? JSON_TYPE_NUMBER
		   : value->type == jbvBool	   ? JSON_TYPE_BOOLEAN
									   : JSON_TYPE_ARRAY;
}

typedef struct Census Census;

/* A field that some row has, with its column's type or its JSON types. */
typedef struct CensusField
{
	char *name;
	List *types; /* C strings */
} CensusField;

extern Census *census_create(Budget *budget, const Scope *scope);
extern RowSink census_sink(Census *census);
extern uint64 census_version(const Census *census);
extern int census_size(const Census *census);
extern List *census_fields(const Census *census);
extern void refuse_more_paths(const Budget *budget, const char *column) __attribute__((noreturn));

/* In place of the sink, for a caller who has counted the rows itself. */
extern void census_clear(Census *census);
extern void census_add(Census *census, int column, const List *steps, JsonType type);

#endif
