/*
 * guard_record.h
 *	  What cod3_guard remembers of each watch that it has made: the rows of cod3.guard_record.
 */
#ifndef COD3_GUARD_RECORD_H
#define COD3_GUARD_RECORD_H

#include "store/watch.h"

/* What a watch is about. */
typedef struct GuardRecord
{
	pg_uuid_t watch;
	char *name;
	char *kind; /* of its suggestion, or NULL if a user made the watch */
	char *rule;
	List *fields; /* names in their standard form */
	char *filter; /* or NULL */
} GuardRecord;

extern GuardRecord *guard_record_create(const Watch *watch, const Rule *rule, const char *kind);
extern const GuardRecord *guard_records_find(const List *records, const pg_uuid_t *watch);

/* These need an open catalog. */
extern List *guard_records_of(const pg_uuid_t *monitor);
extern void guard_record_store(const pg_uuid_t *monitor, const GuardRecord *record);
extern void guard_record_delete(const GuardRecord *record);
extern void guard_records_rename(const pg_uuid_t *monitor, const List *renames);
extern void guard_records_delete(const pg_uuid_t *monitor);

#endif
