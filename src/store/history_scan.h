/*
 * history_scan.h
 *	  Reads a monitor's history, one entry at a time.
 */
#ifndef COD3_HISTORY_SCAN_H
#define COD3_HISTORY_SCAN_H

#include "store/history_log.h"
#include "store/redaction.h"

/* A stretch of history in which the monitor's fields and columns stayed the same. */
typedef struct Period
{
	TimestampTz began_at; /* the time of its first entry; -infinity for the earliest that is read */
	Answer *fields;		  /* only for their names */
	Bitmapset *attnums;
	List *columns; /* their names at the time */
	Redaction *redaction;
	FieldSet hidden; /* the fields whose names it withholds */
} Period;

typedef struct History
{
	Budget *budget;
	const Definition *definition;
	PublishedAnswer *published;
	TimestampTz since;	   /* earlier entries are not read */
	TimestampTz begins_at; /* the earliest time whose answer is known */
	bool pruned;		   /* was anything before that ever known? */
	List *periods;		   /* newest first */
} History;

/* The parts of an entry that may be large, and are read only if asked for. */
#define ENTRY_CHANGES 1
#define ENTRY_EVIDENCE 2
#define ENTRY_SCHEMA_CHANGES 4

typedef struct Entry
{
	TimestampTz changed_at;
	int64 rows;
	int64 fds; /* or NO_DISCOVERY */
	const Period *before;
	const Period *after;
	bytea *changes;	 /* NULL in a stub */
	Jsonb *evidence; /* or NULL */
	List *schema_changes;
} Entry;

/* One of an entry's changes. */
typedef struct EntryChange
{
	Change change;
	const Period *period; /* whose fields it is in terms of */
	FieldSet lhs;
	int rhs;
	uint32 evidence; /* of a violation, its position in the entry's */
} EntryChange;

/* It runs under an open catalog, and the entry and the memory context last only for the call. */
typedef void (*EntryVisitor)(void *arg, const Entry *entry);

/* The first needs an open catalog, and the walks need the same snapshot to be the active one. */
extern History *history_open(Budget *budget, const Definition *definition,
							 PublishedAnswer *published, TimestampTz since);
extern void history_walk(const History *history, int parts, EntryVisitor visit, void *arg);
extern void history_walk_back(const History *history, int parts, EntryVisitor visit, void *arg);

extern bool entry_next_change(const Entry *entry, int *cursor, EntryChange *change);
extern Jsonb *entry_evidence(const Entry *entry, const EntryChange *change);

static inline bool
period_hides(const Period *period, const FieldWord *lhs, int rhs)
{
	return set_has(period->hidden, rhs) ||
		   set_overlaps(SET_WORDS(period->fields->nfields), period->hidden, lhs);
}

#endif
