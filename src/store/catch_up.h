/*
 * catch_up.h
 *	  Brings the names in definitions up to date with the server's catalogs.
 */
#ifndef COD3_CATCH_UP_H
#define COD3_CATCH_UP_H

#include "store/stored_filter.h"

/* These need a transaction, and no open catalog. */
extern void catch_up_table(Oid relid, const ColumnRename *rename);
extern void catch_up_after_rename(const char *old_name);
extern void catch_up_after_drop(const List *objects);
extern void catch_up_database(void);

#endif
