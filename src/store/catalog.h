/*
 * catalog.h
 *	  Runs queries on the extension's private tables.
 */
#ifndef COD3_CATALOG_H
#define COD3_CATALOG_H

#include "executor/spi.h"

#include "extension.h"
#include "support/budget.h"
#include "support/identity.h"
#include "support/names.h"

typedef struct Catalog
{
	Identity identity;
	MemoryContext caller;
} Catalog;

typedef struct Parameter
{
	Datum value;
	Oid type;
	bool is_null;
} Parameter;

/* A row of a result, whose columns are read in order. */
typedef struct CatalogRow
{
	HeapTuple tuple;
	TupleDesc descriptor;
	int column;
	bool was_null; /* of the column last read */
} CatalogRow;

extern Catalog catalog_open(Snapshot snapshot);
extern void catalog_close(const Catalog *catalog);
extern List *catalog_execute(const char *sql, const Parameter *parameters, int count);

/* Runs a constant SQL string with Parameters, and returns its CatalogRows. */
#define catalog_query(sql, ...) \
	catalog_execute(sql, (Parameter[]){__VA_ARGS__}, lengthof(((Parameter[]){__VA_ARGS__})))

/* Gets each row of a result.  The row and the memory context last only for the call. */
typedef void (*CatalogVisitor)(void *arg, CatalogRow *row);

extern void catalog_execute_streaming(Budget *budget, CatalogVisitor visit, void *arg,
									  const char *sql, const Parameter *parameters, int count);

/*
 * Runs a constant SELECT whose result may be large, one row at a time and within a budget.  It does
 * not see what was written since the catalog was opened.
 */
#define catalog_stream(budget, visit, arg, sql, ...) \
	catalog_execute_streaming(budget, visit, arg, sql, (Parameter[]){__VA_ARGS__}, \
							  lengthof(((Parameter[]){__VA_ARGS__})))

extern Parameter text_parameter(const char *text);

#define uuid_parameter(id) ((Parameter){PointerGetDatum(id), UUIDOID})
#define bool_parameter(truth) ((Parameter){BoolGetDatum(truth), BOOLOID})
#define int_parameter(number) ((Parameter){Int32GetDatum(number), INT4OID})
#define bigint_parameter(number) ((Parameter){Int64GetDatum(number), INT8OID})
#define float_parameter(number) ((Parameter){Float8GetDatum(number), FLOAT8OID})
#define oid_parameter(oid) ((Parameter){ObjectIdGetDatum(oid), OIDOID})
#define names_parameter(names) ((Parameter){names_array(names), TEXTARRAYOID})
#define time_parameter(time) ((Parameter){Int64GetDatum(time), TIMESTAMPTZOID})
#define bytea_parameter(bytes) ((Parameter){PointerGetDatum(bytes), BYTEAOID})

static inline Parameter
null_unless(bool condition, Parameter parameter)
{
	parameter.is_null = !condition;
	return parameter;
}

extern void row_require_room(const CatalogRow *row, const Budget *budget);

/* A Datum lasts until catalog_close.  The others return copies, and NULL or NIL for a null. */
extern Datum row_datum(CatalogRow *row);
extern char *row_text(CatalogRow *row);
extern List *row_names(CatalogRow *row);

#endif
