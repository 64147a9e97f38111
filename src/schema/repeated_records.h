/*
 * repeated_records.h
 *	  Finds the keys of records that a table holds more than once.
 */
#ifndef COD3_REPEATED_RECORDS_H
#define COD3_REPEATED_RECORDS_H

#include "schema/key_fields.h"

/* With more rows than this for each value of a field, they are events and not versions. */
#define MAX_ROWS_PER_VERSIONED_RECORD 10

extern List *add_keys_of_repeated_records(const KeyFields *fields, List *identifiers);

#endif
