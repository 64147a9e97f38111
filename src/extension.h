/*
 * extension.h
 *	  Finds the extension in the current database, and the objects of it that C code needs.
 */
#ifndef COD3_EXTENSION_H
#define COD3_EXTENSION_H

#include "commands/event_trigger.h"
#include "fmgr.h"

typedef struct Extension
{
	Oid oid;
	Oid schema;
	Oid owner;
	Oid capture_function;
	Oid queue;
	const char *version;
} Extension;

extern bool extension_find(Extension *extension);
extern bool extension_try_to_keep(Extension *extension);
extern Extension extension_require(void);
extern bool extension_has_table(Oid relid);
extern Oid extension_function(const char *name, const Oid *types, int count);
extern Oid extension_private_function(const char *name, const Oid *types, int count);
extern Oid extension_json_cast(void);
extern char *extension_function_sql(const char *name);
extern const EventTriggerData *require_event_trigger(FunctionCallInfo fcinfo);

#endif
