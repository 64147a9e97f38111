/*
 * profile_sum.h
 *	  The profile of a field whose values come in parts.
 */
#ifndef COD3_PROFILE_SUM_H
#define COD3_PROFILE_SUM_H

#include "schema/column_profile.h"

typedef struct ProfileSum ProfileSum;

/* As column_profile does, these need a transaction and may leak into the current memory context. */
extern ProfileSum *profile_sum_create(const ColumnType *type, const FieldFormat *format,
									  Budget *budget);
extern void profile_sum_add(ProfileSum *sum, ValueCounts *part);
extern bool profile_sum_finish(ProfileSum *sum, ColumnProfile *profile);

#endif
