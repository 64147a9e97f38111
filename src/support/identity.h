/*
 * identity.h
 *	  Runs code as another role, restricted, under fixed settings.
 */
#ifndef COD3_IDENTITY_H
#define COD3_IDENTITY_H

/* What to go back to.  An aborted transaction or subtransaction goes back by itself. */
typedef struct Identity
{
	Oid user;
	int security_context;
	int settings_level;
} Identity;

extern Identity identity_assume(Oid role);
extern void identity_restore(const Identity *identity);

#endif
