/*
 * definition.h
 *	  What a monitor is: its settings, and what follows from them.
 */
#ifndef COD3_DEFINITION_H
#define COD3_DEFINITION_H

#include "utils/uuid.h"

#include "overseer/options.h"
#include "pool/channel.h"
#include "rows/discovery.h"
#include "store/setting.h"
#include "window/spec.h"

struct Watch;

#define DEFAULT_MONITOR "default"
#define NO_MAX_LHS (-1)

typedef struct Definition
{
	pg_uuid_t id;
	int32 revision; /* grows whenever the settings change */

	/* A key monitor follows the parent of a watched foreign key, and goes with that watch. */
	bool is_key;
	pg_uuid_t key_of;
	bool is_guard; /* did cod3_guard attach it? */

	char *schema_name;
	char *table_name;
	char *name;
	Oid relid;	 /* InvalidOid if it has no table, as after a restore that left that out */
	char *owner; /* of the table, when the monitor was last attached or altered; or NULL */

	/* The settings.  Each has a descriptor in monitor_settings. */
	List *fields; /* names in their standard form; NIL for all */
	List *exclude;
	char *each; /* or NULL */
	int max_lhs;
	bool distinct_nulls;
	double max_error;
	StoredFilter *filter; /* or NULL */
	bool logical;		  /* is it fed by logical decoding, rather than triggers? */
	WindowOptions window;
	bool fds; /* does it discover dependencies and keys? */
	bool clean;
	bool refs;		   /* does it keep the schema, identifiers and references? */
	List *clean_rules; /* NIL to discover them */
	OverseerOptions overseer;

	List *watches; /* only where the reader has loaded them */
} Definition;

/* What must be rebuilt when a setting changes. */
#define CONCERNS_ROWS 0x01 /* the fields and rows, and so all that follows */
#define CONCERNS_DEPENDENCIES 0x02
#define CONCERNS_REPAIRS 0x04
#define CONCERNS_OVERSEER 0x08
#define CONCERNS_REFERENCES 0x10

extern const Setting monitor_settings[];
extern const int num_monitor_settings;

#define foreach_setting(setting) \
	for (const Setting *setting = monitor_settings; \
		 (setting) < monitor_settings + num_monitor_settings; (setting)++)

extern const Setting *monitor_setting_named(const char *name);

extern Definition definition_defaults(void);
extern Definition *definition_create(Oid relid, const char *name);
extern Definition *definition_copy(const Definition *definition);
extern void definition_reset(Definition *definition, const Setting *setting);
extern int definitions_differences(const Definition *a, const Definition *b);
extern bool definitions_are_alike(const Definition *a, const Definition *b);

extern const char *definition_capture(const Definition *definition);
extern bool definition_has_keys(const Definition *definition);
extern bool definition_is_joint(const Definition *definition);
extern Channel definition_channel(const Definition *definition);
extern Scope *definition_scope(const Definition *definition, Relation rel);
extern Scope *definition_scope_of(const Definition *definition, Relation rel, List *fields);
extern char *definition_find_problem(const Definition *definition);
extern bool definition_is_readable(const Definition *definition, Oid relid);
extern bool definition_shows_watch(const Definition *definition, const struct Watch *watch);
extern DiscoveryOptions definition_options(const Definition *definition);

#endif
