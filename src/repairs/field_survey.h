/*
 * field_survey.h
 *	  What a whole table shows about each field, apart from any one rule.
 */
#ifndef COD3_FIELD_SURVEY_H
#define COD3_FIELD_SURVEY_H

#include "repairs/coded_table.h"

/* The two ways in which a cell can depart from a rule. */
typedef enum Oddity
{
	ODD_VALUE,
	ODD_NULL
} Oddity;

typedef enum FieldContent
{
	CONTENT_NUMBERS, /* or codes that are mostly digits */
	CONTENT_NAMES,
	CONTENT_TIMES
} FieldContent;

typedef struct FieldSurvey FieldSurvey;

extern FieldSurvey *field_survey_create(Budget *budget, CodedTable *table);
extern void field_survey_count(FieldSurvey *survey, const Code *row, int64 copies);
extern int64 rows_with_value(const FieldSurvey *survey, int field, Code value);
extern double share_with_value(const FieldSurvey *survey, int field, Code value);
extern FieldContent field_content(const FieldSurvey *survey, int field);
extern int64 rows_surveyed(const FieldSurvey *survey);
extern FieldContent sample_content(const Encoder *encoder, int field);

extern void explain_oddities(FieldSurvey *survey, CodedTable *table, int field, Oddity oddity,
							 PagedArray *rows);
extern double oddity_explained(const FieldSurvey *survey, int field, Oddity oddity,
							   const Code *row);
extern double field_explained(const FieldSurvey *survey, int field, Oddity oddity);

#endif
