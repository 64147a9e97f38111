/*
 * unreadable.h
 *	  Counts the rows that are outside a window because their key cannot be read, and says why.
 */
#ifndef COD3_UNREADABLE_H
#define COD3_UNREADABLE_H

#include "support/budget.h"
#include "window/spec.h"

/* With its terminator.  Longer values are cut. */
#define UNREADABLE_EXAMPLE_SIZE 64

typedef enum UnreadableCause
{
	UNREADABLE_NO_TIME,
	UNREADABLE_NO_ORDER,
	UNREADABLE_DAY_OR_MONTH,
	UNREADABLE_SHORT_YEAR,
	UNREADABLE_DIGITS,
	UNREADABLE_ZONE,
	UNREADABLE_OTHER_FORMAT,
	UNREADABLE_EPOCH_YEAR
} UnreadableCause;

typedef struct Unreadable
{
	int64 rows;
	char example[UNREADABLE_EXAMPLE_SIZE]; /* as JSON; empty once its row is gone */
	UnreadableCause cause;				   /* of the example */
} Unreadable;

extern void unreadable_note_row(Unreadable *unreadable, const WindowSpec *spec, const Datum *values,
								const bool *nulls, int64 copies);
extern void unreadable_count(Unreadable *unreadable, const Scope *scope, Budget *budget);
extern void unreadable_warn(const Scope *scope);
extern char *unreadable_example(JsonbValue value);
extern const char *unreadable_advice(UnreadableCause cause);

static inline bool
unreadable_needs_example(const Unreadable *unreadable)
{
	return unreadable->rows > 0 && unreadable->example[0] == '\0';
}

#endif
