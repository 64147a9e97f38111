/*
 * reference_log.h
 *	  The table cod3.reference_period, which says when each pair was gained and lost.
 */
#ifndef COD3_REFERENCE_LOG_H
#define COD3_REFERENCE_LOG_H

#include "store/definition.h"

typedef struct LoggedEnd
{
	pg_uuid_t monitor;
	Bitmapset *attnums; /* of the columns whose paths or values the pair shows */
	List *fields;
	Oid relid; /* is not stored, and is for the reader to find */
} LoggedEnd;

typedef struct LoggedPair
{
	LoggedEnd from;
	LoggedEnd to;
	const char *kind;
	const char *filter; /* or NULL */
	double score;
} LoggedPair;

typedef struct PairChange
{
	TimestampTz changed_at;
	bool is_gain;
	LoggedPair pair;
} PairChange;

/* These need an open catalog. */
extern bool reference_log_record(const List *definitions, const List *pairs);
extern void reference_log_prune(void);
extern void reference_log_delete(const Definition *definition);
extern TimestampTz reference_log_start(void);
extern List *reference_log_read(TimestampTz since, Budget *budget);

#endif
