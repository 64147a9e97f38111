/*
 * field_checks.h
 *	  Suggests a predicate on the fields of a row, unless it is promised already.
 */
#ifndef COD3_FIELD_CHECKS_H
#define COD3_FIELD_CHECKS_H

#include "suggest/field_series.h"
#include "suggest/outlook.h"

typedef struct FieldCheck
{
	const char *kind;
	const char *name;
	const char *predicate; /* immutable SQL that raises no error, whatever the row holds */
	const char *rule;	   /* if it is not the check of the predicate */
	const char *filter;	   /* or NULL */
	Outlook outlook;
	const char *reason;
} FieldCheck;

extern Outlook outlook_without_exceptions(double trials);
extern Outlook judge_values(const Series *series, PagedArray *flags);
extern char *count_phrase(RowId count, Outlook outlook, const char *things);
extern double count_hidden_rows(Outlook outlook);
extern bool outlook_notices_faults(Outlook outlook);
extern bool outlook_has_few_exceptions(Outlook outlook);
extern bool is_covered_by_table(const History *history, const char *name);
extern bool suggest_check(const Series *series, FieldCheck check);

#endif
