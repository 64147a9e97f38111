/*
 * history.h
 *	  The rows of a table, or of one kind of its documents, in their order of arrival.
 */
#ifndef COD3_SUGGEST_HISTORY_H
#define COD3_SUGGEST_HISTORY_H

#include "references/reference.h"
#include "repairs/coded_reading.h"
#include "schema/kinds.h"

/* What is known of a field besides its values.  It is the same for every kind. */
typedef struct FieldRole
{
	const Attribute *attribute; /* as the search for references saw it, or NULL */
	bool is_key;				/* does it alone identify the table's rows, or nearly? */
	bool refers;				/* is it part of a reference, declared or found? */
	bool grows;					/* has it integers or times that rise with the order of arrival? */
	bool is_serial;				/* does a sequence fill it? */
} FieldRole;

/* One table of a search for references, which has its source, shape and keys. */
typedef struct SurveyedTable
{
	Collection *collection;
	List *references; /* from it, best first */
	Kinds *kinds;	  /* or NULL */
} SurveyedTable;

typedef struct History
{
	Collection *collection; /* has the source, and the shape with the paths inside arrays */
	Relation rel;
	Budget *budget; /* released when these rows are done */

	/*
	 * Row 0 is the earliest.  The fields are the columns, and the paths outside arrays and maps
	 * that enough rows have.  Placeholders are values, as they are to rules.  All kinds share the
	 * table's encoder, reading and roles, so a kind may lack some codes and fields altogether.
	 */
	CodedTable *coded;
	CodedReading *reading;
	FieldRole *roles; /* by field */

	/* For a kind; otherwise NULL. */
	const struct History *whole;
	const char *filter; /* the SQL that picks its rows */
	const char *label;	/* what its suggestions are named after */
	PagedArray *nulls;	/* the column of the fields that it lacks */

	int kind_field;			  /* the field that tells the kinds apart, or NO_FIELD */
	PagedArray *kind_numbers; /* by row, of a whole table that has kinds; otherwise NULL */
	struct SuggestionList *suggestions; /* the table's so far */
} History;

extern History *history_read(const SurveyedTable *table, Budget *budget);
extern History *history_of_kind(const History *whole, const Kinds *kinds, const Kind *kind);
extern void history_free_kind(History *history);
extern int history_find_field(const History *history, const Field *field);

static inline RowId
history_length(const History *history)
{
	return history->coded->columns.nrows;
}

static inline int
history_width(const History *history)
{
	return history->coded->columns.nfields;
}

/* A code for each row, the earliest first. */
static inline PagedArray *
history_codes(const History *history, int field)
{
	return history->coded->columns.arrays[field];
}

/* Zeros, one element for each code of a field.  The caller frees them. */
static inline PagedArray *
history_array_by_code(const History *history, int field, Size element_size)
{
	return paged_array_create(history->coded->pager, element_size,
							  (Size) encoder_count_values(history->coded->encoder, field) + 1);
}

static inline const char *
history_field_name(const History *history, int field)
{
	return encoder_field(history->coded->encoder, field)->name;
}

#endif
