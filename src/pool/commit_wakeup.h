/*
 * commit_wakeup.h
 *	  Wakes the workers of the tables that a transaction has changed, once it has committed.
 */
#ifndef COD3_COMMIT_WAKEUP_H
#define COD3_COMMIT_WAKEUP_H

#include "pool/shared.h"

extern void commit_wakeup_note_redefinition(Channel channel);
extern void commit_wakeup_note_write(Oid relid);

#endif
