/*
 * group_values.h
 *	  The values of one row in the fields of a GroupChecker, before they are coded.
 */
#ifndef COD3_GROUP_VALUES_H
#define COD3_GROUP_VALUES_H

#include "utils/tuplestore.h"

#include "rules/group_checker.h"
#include "rules/key_probe.h"

typedef struct GroupValue
{
	Datum datum;			  /* of a column */
	JsonbValue leaf;		  /* of a path */
	Bitmapset *padded_scales; /* those of the path's numbers that have ended in a needless zero */

	/* On the left side only. */
	ValueImage image;
	uint64 space;
} GroupValue;

typedef struct GroupValues
{
	GroupChecker *checker;
	GroupValue *fields;
	bool *nulls;
	Code *codes;
	Datum *datums;		  /* for a tuple, with paths as jsonb */
	TupleTableSlot *slot; /* for such a tuple */
} GroupValues;

extern GroupValues group_values_create(GroupChecker *checker);

/* Each takes values in hand, which last as long as their source.  All that follows may leak. */
extern void group_values_of_row(GroupValues *values, Row *row);
extern void group_values_of_tuple(GroupValues *values, MinimalTuple tuple);
extern bool group_values_fetch(GroupValues *values, Tuplestorestate *store);

/* This takes only what the next three need, which go by the left side. */
extern void group_values_of_group(GroupValues *values, Code group);
extern uint64 group_values_hash(const GroupValues *values);
extern bool group_values_have_null(const GroupValues *values);
extern bool group_values_can_be_sought(const GroupValues *values);

extern Size group_values_size(const GroupValues *values);
extern const Code *group_values_code(GroupValues *values, bool with_rhs);
extern MinimalTuple group_values_tuple(GroupValues *values);
extern void group_values_store(GroupValues *values, Tuplestorestate *store);
extern void group_values_add_to_probe(const GroupValues *values, KeyProbe *probe);

#endif
