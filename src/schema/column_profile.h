/*
 * column_profile.h
 *	  A field's least, greatest and commonest values, and the pattern of its strings.
 */
#ifndef COD3_COLUMN_PROFILE_H
#define COD3_COLUMN_PROFILE_H

#include "schema/profiler.h"
#include "schema/text_pattern.h"

#define NUM_TOP_VALUES 10

/* Each is NULL where there is none.  Values are cut at SHOWN_LENGTH. */
typedef struct ColumnProfile
{
	char *minimum;
	char *maximum;
	char *top_values; /* JSON */
	char *pattern;
} ColumnProfile;

/* What stands out among some of a field's values, under one format.  All zero stands for none. */
typedef struct ProfileSummary
{
	Code least;
	Code greatest;
	Code top[NUM_TOP_VALUES]; /* the commonest first, and then NULL_CODE */
	int64 distinct;			  /* that are no placeholders */
	Code any_string;		  /* one that is no marker */
	int shared_length;		  /* how many of its first bytes all such strings have */
	int64 odd_placeholders;	  /* the copies of such strings that are placeholders nonetheless */
} ProfileSummary;

/* All of these need a transaction, and may leak into the current memory context. */
extern ProfileSummary profile_summarize(Profiler *profiler, Code first, Code last,
										PatternTally *patterns);
extern ProfileSummary profile_summarize_all(Profiler *profiler, PatternTally *patterns,
											Budget *budget);
extern char *profile_example(Profiler *profiler, const ProfileSummary *summary);
extern void profile_merge(Profiler *profiler, ProfileSummary *into, const ProfileSummary *from);
extern ColumnProfile profile_of_summary(Profiler *profiler, const ProfileSummary *summary,
										const PatternTally *patterns);

extern PatternTally *profile_patterns_create(const FieldFormat *format, Budget *budget);
extern ColumnProfile column_profile(ValueCounts *counts, const FieldFormat *format, Budget *budget);

#endif
