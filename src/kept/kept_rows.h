/*
 * kept_rows.h
 *	  The distinct rows of some fields, as codes, and the counts of their combinations.
 */
#ifndef COD3_KEPT_ROWS_H
#define COD3_KEPT_ROWS_H

#include "datatype/timestamp.h"

#include "schema/combination_counter.h"
#include "schema/field.h"

typedef struct KeptRows KeptRows;

/* The counts are of the rows as last settled. */
typedef struct KeptColumn
{
	KeptRows *rows;
	Field *field;
	int number;
	int64 present; /* the rows that have a value */
	Code distinct;
	int64 agreeing_pairs;
	uint32 *uses; /* by code, the rows that have it */
	Size ncodes;

	/* A chain links the distinct rows that have one code.  NULL until they are first needed. */
	Code *heads; /* by code */
	Code *links; /* by distinct row */
	Size nlinks;
} KeptColumn;

typedef struct RowCopies
{
	int32 present;
	int32 settled;
} RowCopies;

struct KeptRows
{
	Budget *budget;		 /* its own */
	Field *group;		 /* whose members its rows are; NULL for those of the table */
	bool ignores_copies; /* does a row count once, however many copies it has? */
	int ncolumns;
	KeptColumn *columns;

	Dictionary *distinct; /* numbers the rows from 1, as they first came */
	RowCopies *copies;	  /* by number */
	Size capacity;
	int64 nrows;	/* as last settled */
	Code ndistinct; /* likewise */

	/* Private to kept_rows.c. */
	Code *changed; /* the numbers of the rows that may differ from what is settled */
	Size nchanged;
	Size changed_capacity;
	int64 removed; /* rows, ever */
	Dictionary *combinations;
	struct KnownCount *known; /* by the combination's code */
	Size known_capacity;
	List *followed;				 /* the codes of those whose counts are exact */
	CombinationCounter *counter; /* for counting anew, or NULL */
	Budget *counter_budget;

	/* For its owner. */
	struct TableCounts *owner;
	bool is_filled;
	bool is_asked; /* in the present judgement */
	TimestampTz unasked_since;
};

extern KeptRows *kept_rows_create(const Budget *parent, const List *fields, Field *group,
								  bool ignores_copies);
extern KeptColumn *kept_rows_column(const KeptRows *rows, const Field *field);
extern void kept_rows_add(KeptRows *rows, const Code *row, int64 copies);
extern void kept_rows_settle(KeptRows *rows);
extern void kept_rows_recode(KeptRows *rows, const Code *const *new_codes);

extern bool kept_rows_count(KeptRows *rows, Combination *combination, int64 limit);
extern void kept_rows_end_counting(KeptRows *rows);

static inline const Code *
kept_row(const KeptRows *rows, Code number)
{
	return (const Code *) dictionary_image(rows->distinct, number).bytes;
}

#endif
