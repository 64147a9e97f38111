/*
 * history.h
 *	  The rows of a table, or of one kind of its documents, in their order of arrival.
 */
#ifndef COD3_SUGGEST_HISTORY_H
#define COD3_SUGGEST_HISTORY_H

#include "references/collection.h"
#include "repairs/coded_reading.h"

/* What is known of a field besides its values.  It is the same for every kind. */
typedef struct FieldRole
{
	const Attribute *attribute; /* as the search for references saw it, or NULL */
	bool is_key;				/* does it alone identify the table's rows, or nearly? */
	bool refers;				/* is it part of a reference, declared or found? */
	bool grows;					/* do its values rise with the order of arrival? */
} FieldRole;

typedef struct History
{
	Collection *collection; /* has the source, and the shape with the paths inside arrays */
	Relation rel;
	Budget *budget; /* released when the table is done */

	/*
	 * Row 0 is the earliest.  The fields are the columns, and the paths outside arrays and maps.
	 * Placeholders are values, as they are to rules.  All kinds share the table's encoder, reading
	 * and roles, so a kind may lack some codes and fields altogether.
	 */
	CodedTable *coded;
	CodedReading *reading;
	FieldRole *roles; /* by field */

	/* For a kind; otherwise NULL. */
	const struct History *whole;
	const char *filter; /* the SQL that picks its rows */
	const char *label;	/* what its suggestions are named after */

	int kind_field;		/* the field that tells the kinds apart, or NO_FIELD */
	List **suggestions; /* the table's so far; see add_suggestion */
} History;

extern History *history_read(Collection *collection, Budget *budget, List **suggestions);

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
static inline const Code *
history_codes(const History *history, int field)
{
	return history->coded->columns.codes[field];
}

#endif
