/*
 * catalog_scan.h
 *	  Scans a catalog for the rows that have one OID.
 */
#ifndef COD3_CATALOG_SCAN_H
#define COD3_CATALOG_SCAN_H

#include "access/genam.h"
#include "utils/fmgroids.h"

/* Without an index, it reads the whole catalog.  A NULL snapshot is the present. */
static inline SysScanDesc
scan_by_oid(Relation catalog, Oid index, AttrNumber column, Oid value, Snapshot snapshot)
{
	ScanKeyData key;

	ScanKeyInit(&key, column, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(value));
	return systable_beginscan(catalog, index, OidIsValid(index), snapshot, 1, &key);
}

#endif
