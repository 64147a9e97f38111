/*
 * field_sieve.h
 *	  Dismisses at once most of the fields of a wide table that a key does not determine.
 */
#ifndef COD3_FIELD_SIEVE_H
#define COD3_FIELD_SIEVE_H

#include "design/key_groups.h"

typedef struct FieldSieve FieldSieve;

extern FieldSieve *field_sieve_create(EntityTable *table);
extern void field_sieve_free(FieldSieve *sieve);
extern List *field_sieve_pass(FieldSieve *sieve, const KeyGroups *groups, double max_removals);

#endif
