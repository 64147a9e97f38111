/*
 * update.c
 *	  The functions that exist only while an update script runs.
 */
#include "compat.h"

#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/dependency.h"
#include "catalog/indexing.h"
#include "catalog/pg_proc.h"
#include "utils/acl.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "extension.h"

SQL_FUNCTION(cod3_check_library);
SQL_FUNCTION(cod3_copy_privileges);

/* While a script runs, the extension already has the version to which it is being updated. */
Datum
cod3_check_library(PG_FUNCTION_ARGS)
{
	extension_require();
	PG_RETURN_VOID();
}

static HeapTuple
find_function(Oid function)
{
	HeapTuple row = SearchSysCacheCopy1(PROCOID, ObjectIdGetDatum(function));

	if (row == NULL)
		elog(ERROR, "cache lookup failed for function %u", function);
	return row;
}

static Oid
owner_of(HeapTuple function)
{
	return ((Form_pg_proc) GETSTRUCT(function))->proowner;
}

/* Returns NULL for the default privileges. */
static Acl *
privileges_of(HeapTuple function)
{
	bool is_default;
	Datum acl = SysCacheGetAttr(PROCOID, function, Anum_pg_proc_proacl, &is_default);

	return is_default ? NULL : DatumGetAclP(acl);
}

/*
 * Gives the second function the privileges of the first.  GRANT and REVOKE will not do: what they
 * set in an extension's script is recorded as the initial privileges, which pg_dump leaves out, so
 * a restore would undo a DBA's REVOKE.
 */
Datum
cod3_copy_privileges(PG_FUNCTION_ARGS)
{
	Relation catalog = table_open(ProcedureRelationId, RowExclusiveLock);
	HeapTuple source = find_function(PG_GETARG_OID(0));
	HeapTuple target = find_function(PG_GETARG_OID(1));
	Acl *acl = privileges_of(source);
	int column = Anum_pg_proc_proacl;
	bool is_default = acl == NULL;
	Oid *old_roles;
	Oid *new_roles;
	int nold = aclmembers(privileges_of(target), &old_roles);
	int nnew;

	if (acl != NULL)
		acl = aclnewowner(acl, owner_of(source), owner_of(target));
	nnew = aclmembers(acl, &new_roles);
	CatalogTupleUpdate(catalog, &target->t_self,
					   heap_modify_tuple_by_cols(target, RelationGetDescr(catalog), 1, &column,
												 &(Datum){PointerGetDatum(acl)}, &is_default));
	updateAclDependencies(ProcedureRelationId, PG_GETARG_OID(1), 0, owner_of(target), nold,
						  old_roles, nnew, new_roles);
	table_close(catalog, RowExclusiveLock);
	PG_RETURN_VOID();
}
