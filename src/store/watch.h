/*
 * watch.h
 *	  Named rules that a monitor checks: the rows of cod3.watch and cod3.verdict.
 */
#ifndef COD3_WATCH_H
#define COD3_WATCH_H

#include "datatype/timestamp.h"
#include "nodes/bitmapset.h"
#include "utils/uuid.h"

#include "rules/rule.h"
#include "store/stored_filter.h"

/* The rule that breaks when a path or a type appears that the monitor has never seen. */
#define SCHEMA_RULE "schema"

typedef struct Watch
{
	pg_uuid_t id;
	char *name;
	char *rule;			  /* as rule_format wrote it, or SCHEMA_RULE */
	StoredFilter *filter; /* or NULL */
	NullsReading nulls;
	double max_error;
} Watch;

typedef struct Verdict
{
	bool known; /* if not, "holds" is NULL to users */
	bool holds;
	char *reason; /* NULL if it holds exactly */
	bool has_error;
	double error;
	char *evidence; /* JSON text, or NULL */
	TimestampTz since;
	Bitmapset
		*attnums; /* of columns that the evidence may name, even once they leave the monitor */
} Verdict;

/* All of these need an open catalog. */
extern List *watches_of(const pg_uuid_t *monitor);
extern Watch *watch_find(Oid relid, const char *name, const char **monitor);
extern void watch_store(const pg_uuid_t *monitor, const Watch *watch);
extern void watch_delete(const Watch *watch);
extern Verdict *watch_read_verdict(const Watch *watch);
extern void watch_publish_verdict(const Watch *watch, const Verdict *verdict, bool notify_anyway);

static inline bool
watch_is_on_schema(const Watch *watch)
{
	return strcmp(watch->rule, SCHEMA_RULE) == 0;
}

#endif
