/*
 * business_key.h
 *	  Finds the field by which documents are versions of one record.
 */
#ifndef COD3_BUSINESS_KEY_H
#define COD3_BUSINESS_KEY_H

#include "flatten/flat_relation.h"

typedef struct BusinessKey
{
	FieldName *field;	/* NULL unless the evidence is strong */
	bool repeats_often; /* in rows that look like one record? */
	List *candidates;	/* otherwise, the FieldNames that a user might choose from, best first */
} BusinessKey;

extern BusinessKey find_business_key(const FlatPlan *plan, const Kind *kind,
									 const FieldName *recency);

#endif
