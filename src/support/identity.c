/*
 * identity.c
 *	  Runs code as another role, restricted, under fixed settings.
 */
#include "compat.h"

#include "miscadmin.h"
#include "utils/guc.h"

#include "support/identity.h"
#include "support/pinned_settings.h"

/*
 * The role gets nothing of the present one's.  That includes the freedom from forced row security
 * which a trigger has while a foreign key's action fires it.
 */
Identity
identity_assume(Oid role)
{
	Identity previous;

	GetUserIdAndSecContext(&previous.user, &previous.security_context);
	SetUserIdAndSecContext(role, SECURITY_LOCAL_USERID_CHANGE | SECURITY_RESTRICTED_OPERATION);
	previous.settings_level = pin_expression_settings();
	return previous;
}

/* Also undoes whatever settings the role's own functions changed. */
void
identity_restore(const Identity *identity)
{
	AtEOXact_GUC(false, identity->settings_level);
	SetUserIdAndSecContext(identity->user, identity->security_context);
}
