/*
 * field_series.h
 *	  One field's values in their order of arrival, and the SQL that reads them in a rule.
 */
#ifndef COD3_FIELD_SERIES_H
#define COD3_FIELD_SERIES_H

#include "suggest/field_constraints.h"
#include "suggest/history.h"
#include "suggest/row_facts.h"

typedef struct Series
{
	const History *history;
	const DeclaredChecks *declared;
	int field;
	const char *name;
	const ScopeColumn *column;
	ColumnType type; /* all zero for a path */
	FieldRole role;
	FieldFormat format; /* of the whole table's values */

	PagedArray *codes; /* by row */
	RowId nrows;
	RowId nvalues;
	RowId halfway; /* half of the values come before this row */

	Code last_code;
	PagedArray *counts; /* by code; those of other kinds' values are zero */
	Code distinct;

	PagedArray *json_types;	 /* a byte by code, for a path; else NULL */
	RowFacts is_placeholder; /* all NULL if it has none */
	RowId placeholders;		 /* rows */

	/* A column as its base type, or a path as jsonb. */
	Operand stored;

	/* As text, if equal values have equal text.  Otherwise the SQL is NULL. */
	Operand text;
	FieldFormat text_format; /* tells its placeholders */
} Series;

/* Gets one of a series' distinct values, and returns false to stop.  It may leak. */
typedef bool (*ValueReader)(void *arg, Code code, const Value *value);

extern Series *series_create(const History *history, const DeclaredChecks *declared, int field);
extern void series_free(Series *series);
extern bool series_read_values(const Series *series, ValueReader reader, void *arg);
extern PagedArray *series_flags(const Series *series);
extern bool series_has_only(const Series *series, JsonType type);
extern bool series_has_strings(const Series *series);
extern FieldFormat series_format_as(const Series *series, HiddenType type);
extern Operand series_read_sql(const Series *series, const FieldFormat *format);
extern Operand series_text_sql(const Series *series);
extern char *series_among_sql(const Series *series, Operand text, const List *codes);
extern RowId history_count_values(const History *history, int field);
extern const Field *shape_field_of(const History *history, int field);

static inline bool
series_is_path(const Series *series)
{
	return series->column->is_document;
}

/* Such a check may allow values that no row has yet, and its owner knows best. */
static inline bool
series_has_own_check(const Series *series)
{
	return !series_is_path(series) &&
		   bms_is_member(series->column->attnum, series->declared->lone_columns);
}

static inline Code
series_code(const Series *series, RowId row)
{
	return paged_word(series->codes, row);
}

static inline RowId
series_count(const Series *series, Code code)
{
	return paged_word(series->counts, code);
}

/* Is it neither NULL nor a placeholder? */
static inline bool
series_is_value(const Series *series, Code code)
{
	PagedArray *is_placeholder = series->is_placeholder.by_code;

	return code != NULL_CODE && (is_placeholder == NULL || !paged_flag(is_placeholder, code));
}

/* The same for a row's code. */
static inline bool
series_has_value_in(const Series *series, RowId row)
{
	return series_code(series, row) != NULL_CODE &&
		   (series->is_placeholder.by_code == NULL ||
			!*(const bool *) fact_in_row(&series->is_placeholder, row));
}

#endif
