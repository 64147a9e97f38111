/*
 * watch.h
 *	  Named rules that a monitor checks: the rows of cod3.watch and cod3.verdict.
 */
#ifndef COD3_WATCH_H
#define COD3_WATCH_H

#include "utils/uuid.h"

#include "rules/rule.h"
#include "store/stored_filter.h"
#include "support/flat_copy.h"

/* In the order of severity_names. */
typedef enum Severity
{
	SEVERITY_ERROR,
	SEVERITY_WARNING
} Severity;

extern const char *const severity_names[];

typedef struct Watch
{
	pg_uuid_t id;
	char *name;
	char *rule;			  /* as rule_format wrote it */
	StoredFilter *filter; /* or NULL */
	NullsReading nulls;
	double max_error;
	Severity severity;
	StoredFilter *predicate; /* of a check, or NULL */
	List *baseline;			 /* NIL unless it is to be stored; see watch_read_baseline */
	bool raises_errors;		 /* for some rows, as a worker has found; this is not stored */

	/* For a foreign key.  The rule has the names that its key monitor has for the parent. */
	Oid parent; /* InvalidOid if there is no such monitor, or that has no table */
} Watch;

static inline Watch *
watch_copy(const Watch *watch)
{
	Watch *copy = flat_copy(watch);

	copy->name = pstrdup(watch->name);
	copy->rule = pstrdup(watch->rule);
	copy->filter = stored_filter_copy(watch->filter);
	copy->predicate = stored_filter_copy(watch->predicate);
	copy->baseline = copy_names(watch->baseline);
	return copy;
}

extern Watch watch_create(Relation rel, const char *name, const Rule *rule, const char *filter);
extern bool watches_are_alike(const Watch *a, const Watch *b);
extern bool watch_is_readable(const Watch *watch, Oid relid);
extern bool watch_parent_is_readable(const Watch *watch);
extern char *watch_find_problem(const Watch *watch, const Rule *rule, const Scope *scope,
								Relation rel);
extern char *misfit_message(ErrorData *error);
extern char *watch_try_parsing(Relation rel, StoredFilter *filter, Expr **expression);
extern char *watch_prepare(const Watch *watch, Rule *rule, Relation rel, Expr **filter);
extern void watch_bind_rule(const Watch *watch, Rule *rule, Relation rel);

/* All of these need an open catalog. */
extern List *watches_of(const pg_uuid_t *monitor);
extern List *watch_read_baseline(const Watch *watch);
extern void watch_store(const pg_uuid_t *monitor, const Watch *watch);
extern void watch_delete(const Watch *watch);
extern Verdict *watch_read_verdict(const Watch *watch);
extern bool watch_withdraw_verdict(const Watch *watch, const char *reason);
extern void watch_publish_verdict(const Watch *watch, const Verdict *verdict);

#endif
