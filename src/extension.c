/*
 * extension.c
 *	  Finds the extension in the current database, and the objects of it that C code needs.
 */
#include "compat.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/dependency.h"
#include "catalog/namespace.h"
#include "catalog/pg_extension.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "storage/lock.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "extension.h"

static Oid
find_function(Oid schema, const char *name, const Oid *types, int count)
{
	return GetSysCacheOid3(PROCNAMEARGSNSP, Anum_pg_proc_oid, CStringGetDatum(name),
						   PointerGetDatum(buildoidvector(types, count)), ObjectIdGetDatum(schema));
}

/* Leaves the version NULL if the extension is not installed. */
static void
look_up_extension(Extension *extension)
{
	Relation catalog = table_open(ExtensionRelationId, AccessShareLock);
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple row;

	*extension = (Extension){InvalidOid};
	ScanKeyInit(&key, Anum_pg_extension_extname, BTEqualStrategyNumber, F_NAMEEQ,
				CStringGetDatum("cod3"));
	scan = systable_beginscan(catalog, ExtensionNameIndexId, true, NULL, 1, &key);
	if ((row = systable_getnext(scan)) != NULL)
	{
		Form_pg_extension form = (Form_pg_extension) GETSTRUCT(row);
		bool is_null;

		extension->oid = form->oid;
		extension->schema = form->extnamespace;
		extension->owner = form->extowner;
		extension->queue = get_relname_relid("queue", get_namespace_oid("cod3", true));
		extension->capture_function = find_function(form->extnamespace, "cod3_capture", NULL, 0);
		extension->version = TextDatumGetCString(
			heap_getattr(row, Anum_pg_extension_extversion, RelationGetDescr(catalog), &is_null));
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
}

/*
 * False unless the extension is installed, in this library's version.  The objects of another
 * version are found all the same, and without one they are all InvalidOid.
 */
bool
extension_find(Extension *extension)
{
	look_up_extension(extension);
	return OidIsValid(extension->queue) && strcmp(extension->version, COD3_VERSION) == 0;
}

/*
 * Like extension_find, and keeps the extension from being dropped until the transaction ends. False
 * too while it is being dropped: that may be waiting for a table that this transaction has locked.
 * A drop locks the extension before any of its objects, so it holds none while it waits for this.
 */
bool
extension_try_to_keep(Extension *extension)
{
	LOCKTAG tag;

	if (!extension_find(extension))
		return false;
	SET_LOCKTAG_OBJECT(tag, MyDatabaseId, ExtensionRelationId, extension->oid, 0);
	if (LockAcquire(&tag, AccessShareLock, false, true) == LOCKACQUIRE_NOT_AVAIL)
		return false;
	AcceptInvalidationMessages();
	return extension_find(extension) && extension->oid == tag.locktag_field3;
}

Extension
extension_require(void)
{
	Extension extension;

	look_up_extension(&extension);
	if (!OidIsValid(extension.queue))
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("extension \"cod3\" is not installed"),
				errhint("Run CREATE EXTENSION cod3."));
	if (strcmp(extension.version, COD3_VERSION) != 0)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("extension \"cod3\" has version %s, but its library has version %s",
					   extension.version, COD3_VERSION),
				errhint("Run ALTER EXTENSION cod3 UPDATE, in a new session."));
	return extension;
}

bool
extension_has_table(Oid relid)
{
	return getExtensionOfObject(RelationRelationId, relid) == extension_require().oid;
}

/* One of the extension's public functions, by the types of its arguments. */
Oid
extension_function(const char *name, const Oid *types, int count)
{
	return find_function(extension_require().schema, name, types, count);
}

/* Likewise, for a function in schema cod3. */
Oid
extension_private_function(const char *name, const Oid *types, int count)
{
	return find_function(get_rel_namespace(extension_require().queue), name, types, count);
}

/* The extension's cod3_jsonb. */
Oid
extension_json_cast(void)
{
	return find_function(extension_require().schema, "cod3_jsonb", &(Oid){JSONOID}, 1);
}

/* The name of one of the extension's functions, as SQL that any search path leads to it. */
char *
extension_function_sql(const char *name)
{
	return quote_qualified_identifier(get_namespace_name(extension_require().schema), name);
}

/* Returns what fired one of the extension's event triggers, and refuses any other kind of call. */
const EventTriggerData *
require_event_trigger(FunctionCallInfo fcinfo)
{
	if (!CALLED_AS_EVENT_TRIGGER(fcinfo))
		ereport(ERROR, errcode(ERRCODE_E_R_I_E_EVENT_TRIGGER_PROTOCOL_VIOLATED),
				errmsg("this function can only run as an event trigger"),
				errhint("The extension creates the event triggers that it needs."));
	return (const EventTriggerData *) fcinfo->context;
}
