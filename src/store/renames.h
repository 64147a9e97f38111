/*
 * renames.h
 *	  Brings the names in definitions up to date with the server's catalogs.
 */
#ifndef COD3_RENAMES_H
#define COD3_RENAMES_H

#include "store/stored_filter.h"

/*
 * These need a transaction, and no open catalog.  Each returns the Definitions that it has changed
 * or removed, whose workers the caller must wake.
 */
extern List *follow_renames_of_table(Oid relid, const ColumnRename *rename);
extern List *follow_rename_of(const char *old_name);
extern List *follow_drop_of(const List *objects);
extern List *follow_renames_in_database(void);

#endif
