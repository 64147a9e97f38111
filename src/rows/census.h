/*
 * census.h
 *	  A monitor's schema: which fields its rows have, and of what types.
 */
#ifndef COD3_CENSUS_H
#define COD3_CENSUS_H

#include "rows/leaves.h"

typedef struct Census Census;

/* A field that some row has, with its column's type or its JSON types. */
typedef struct CensusField
{
	char *name;
	List *types; /* C strings */
	bool is_path;
	int64 rows; /* that have a path */
} CensusField;

extern Census *census_create(Budget *budget, const Scope *scope);
extern RowSink census_sink(Census *census);
extern void census_copy(Census *census, const FieldTable *counted);
extern uint64 census_version(const Census *census);
extern int census_size(const Census *census);
extern List *census_fields(const Census *census);

#endif
