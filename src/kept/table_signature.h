/*
 * table_signature.h
 *	  Sums up what the catalog says of a table, as far as that bears on what is kept.
 */
#ifndef COD3_TABLE_SIGNATURE_H
#define COD3_TABLE_SIGNATURE_H

#include "utils/rel.h"

extern uint64 table_signature(Relation rel);
extern uint64 label_signature(Relation rel);

#endif
