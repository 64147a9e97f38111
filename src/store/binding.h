/*
 * binding.h
 *	  What the names in a definition stand for in this database: the rows of cod3.binding.
 */
#ifndef COD3_BINDING_H
#define COD3_BINDING_H

#include "utils/uuid.h"

#include "store/stored_filter.h"

/* All of these need an open catalog.  An ID is a monitor's or a watch's. */
extern void binding_store(const pg_uuid_t *id, Oid relid, const StoredFilter *filter,
						  const StoredFilter *predicate);
extern void binding_note_columns(const pg_uuid_t *monitor);
extern void binding_delete(const pg_uuid_t *id);
extern void binding_claim(Oid relid, const char *schema_name, const char *table_name);

#endif
