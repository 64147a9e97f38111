/*
 * definition.h
 *	  What users have said about their monitors: the rows of cod3.monitor.
 */
#ifndef COD3_DEFINITION_H
#define COD3_DEFINITION_H

#include "utils/uuid.h"

#include "overseer/options.h"
#include "pool/shared.h"
#include "rows/discovery.h"
#include "store/stored_filter.h"
#include "window/spec.h"

#define DEFAULT_MONITOR "default"
#define NO_MAX_LHS (-1)

typedef struct Definition
{
	pg_uuid_t id;
	int32 revision; /* grows whenever the settings change */
	char *schema_name;
	char *table_name;
	char *name;
	Oid relid;	 /* InvalidOid if it has no table, as after a restore that left that out */
	char *owner; /* of the table, when the monitor was last attached or altered; or NULL */

	List *fields; /* names in their standard form; NIL for all */
	List *exclude;
	int max_lhs;
	bool distinct_nulls;
	StoredFilter *filter; /* or NULL */
	bool logical;		  /* is it fed by logical decoding, rather than triggers? */
	WindowOptions window;
	bool fds; /* does it discover dependencies and keys? */
	bool clean;
	List *clean_rules; /* NIL to discover them */
	OverseerOptions overseer;

	List *watches; /* only where the reader has loaded them */
} Definition;

/* These need an open catalog. */
extern List *definitions_of_table(Oid relid);
extern List *definitions_in_database(void);
extern void definition_store(const Definition *definition);
extern void definition_delete(const Definition *definition);
extern Datum definition_settings(const Definition *definition);

extern List *definitions_at_present(Oid relid);
extern void definitions_delete_bound(Oid relid);
extern void definition_approve(Definition *definition, Relation rel);
extern bool definition_is_current(const Definition *definition);
extern const char *definition_capture(const Definition *definition);
extern Definition *definition_create(Oid relid, const char *name);
extern Definition *definition_copy(const Definition *definition);
extern Definition *definition_find(Oid relid, const char *name);
extern Definition *definition_require(Oid relid, const char *name);
extern bool definitions_are_alike(const Definition *a, const Definition *b);
extern Oid definition_relid(const Definition *definition);
extern Channel definition_channel(const Definition *definition);
extern Scope *definition_scope(const Definition *definition, Relation rel);
extern bool definition_is_readable(const Definition *definition, Oid relid);
extern DiscoveryOptions definition_options(const Definition *definition);

/* definition_locks.c */
extern void definitions_announce(Oid relid, const List *definitions);
extern Relation definitions_open_table(Oid relid, LOCKMODE mode);
extern void definitions_lock(Oid relid);
extern void definitions_lock_schema(Oid schema);
extern bool definitions_try_to_lock(Oid relid);
extern bool definitions_try_to_hold_still(Oid relid);
extern bool definitions_locked_by_me(Oid relid);

#endif
