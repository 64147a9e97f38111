/*
 * former.c
 *	  Keeps a released declaration of a function working once its signature has grown.
 */
#include "compat.h"

#include "access/htup_details.h"
#include "catalog/dependency.h"
#include "catalog/pg_proc.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/catcache.h"
#include "utils/syscache.h"

#include "api/former.h"
#include "extension.h"

/* May the caller execute the extension's function of this name?  Users' namesakes do not count. */
bool
may_execute_present_declaration(const char *name)
{
	Extension extension = extension_require();
	CatCList *namesakes = SearchSysCacheList1(PROCNAMEARGSNSP, CStringGetDatum(name));
	bool may = true;

	for (int i = 0; may && i < namesakes->n_members; i++)
	{
		Oid function = ((Form_pg_proc) GETSTRUCT(&namesakes->members[i]->tuple))->oid;

		may = may_execute(function, GetUserId()) ||
			  getExtensionOfObject(ProcedureRelationId, function) != extension.oid;
	}
	ReleaseSysCacheList(namesakes);
	return may;
}

/*
 * A REVOKE that names a function reaches only its present declaration, and must not leave a former
 * one open.  So the caller needs the right to execute both.
 */
void
require_present_declaration(const char *name)
{
	if (!may_execute_present_declaration(name))
		aclcheck_error(ACLCHECK_NO_PRIV, OBJECT_FUNCTION, name);
}
