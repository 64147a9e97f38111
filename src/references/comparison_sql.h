/*
 * comparison_sql.h
 *	  Says in SQL how comparison.c compares a referring field with a key.
 */
#ifndef COD3_COMPARISON_SQL_H
#define COD3_COMPARISON_SQL_H

#include "fields/safe_sql.h"
#include "references/compared_value.h"

extern Operand text_less_prefix_sql(const char *text, const char *prefix);

/* Each takes SQL for a field's value, which for a path is text. */
extern char *comparison_presence_sql(const ComparedField *from, const char *value);
extern char *comparison_sql(const ComparedFields *fields, const char *from_value,
							const char *to_value);
extern char *comparison_match_sql(const ComparedFields *fields, const char *from_value,
								  const ComparedValue *value);
extern char *comparison_subset_sql(const Subset *subset, const char *value);

#endif
