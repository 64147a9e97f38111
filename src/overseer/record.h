/*
 * record.h
 *	  All that an overseer says about one slide.
 *
 * A record has a section for each SQL function, and a section has a line for each of the function's
 * rows.  It refers to fields by name and owns all that it points to, so it outlasts the overseer's
 * summaries.  store/slide_format.c is the only place that knows how a section is stored.
 */
#ifndef COD3_RECORD_H
#define COD3_RECORD_H

#include "datatype/timestamp.h"
#include "nodes/pg_list.h"
#include "utils/memutils.h"

/* Each is given with the type of its lines. */
typedef enum Section
{
	SECTION_PANES,	 /* PaneLine */
	SECTION_PROFILE, /* ClusterLine */
	SECTION_SUPPORT, /* SupportLine */
	SECTION_AFDS,	 /* StrengthLine */
	SECTION_QUERIES, /* QueryLine */
	SECTION_SUMMARY, /* SummaryLine */
	SECTION_SLIDES,	 /* SlideLine; a slide's record has only its own */
	NUM_SECTIONS
} Section;

typedef struct PaneLine
{
	TimestampTz start;
	TimestampTz end;
	int64 rows;
	bool in_window;
} PaneLine;

typedef enum ClusterChange
{
	CLUSTER_UNCHANGED,
	CLUSTER_NEW,
	CLUSTER_SPLIT,
	CLUSTER_MERGED
} ClusterChange;

/* The word for a change, both to users and in stored records.  NULL for none. */
static inline const char *
cluster_change_name(ClusterChange change)
{
	static const char *const names[] = {NULL, "new", "split", "merged"};

	return names[change];
}

typedef struct NamedShare
{
	double share;
	char name[FLEXIBLE_ARRAY_MEMBER];
} NamedShare;

static inline NamedShare *
named_share(const char *name, double share)
{
	Size size = strlen(name) + 1;
	NamedShare *named = palloc(offsetof(NamedShare, name) + size);

	named->share = share;
	memcpy(named->name, name, size);
	return named;
}

/* A cluster of schemas.  This is also all that the profile keeps of it from slide to slide. */
typedef struct ClusterLine
{
	int number;
	int64 rows;
	double share;		  /* of the window's rows */
	List *support;		  /* a NamedShare for each of its fields */
	List *similarity;	  /* a NamedShare for each other cluster, named by its number */
	ClusterChange change; /* during this slide */

	/* The field that tells kinds apart, and as JSON its values here.  Both may be NULL. */
	char *kind_field;
	char *kinds;
} ClusterLine;

typedef struct SupportLine
{
	char *field;
	double support;
	double previous; /* NaN if the window had no rows one slide earlier */
} SupportLine;

typedef struct StrengthLine
{
	char *lhs;
	char *rhs;
	double strength;
} StrengthLine;

typedef struct QueryLine
{
	List *group_by; /* names */
	double representativeness;
	double continuity; /* NaN where it has no value, like the other two scores */
	double score;
	bool stored;
	bool chosen;
	int64 pane_groups;
	bool fits;
} QueryLine;

/* The values of users' fields can be of any type, so they are JSON objects, keyed by field. */
typedef struct SummaryLine
{
	char *group_values;
	int64 rows;
	char *measures;
} SummaryLine;

typedef struct SlideLine
{
	TimestampTz pane_start;
	TimestampTz pane_end;
	int64 rows;
	TimestampTz window_start;
	int64 window_rows;
} SlideLine;

/* What the analyzer must remember, by name.  Each list is NIL if there is no such query. */
typedef struct QueryChoice
{
	List *current;
	List *previous; /* the one that continuity is measured from */
} QueryChoice;

typedef struct SlideRecord
{
	TimestampTz pane_start; /* of the open pane, or -infinity if there is none */
	TimestampTz pane_end;
	int64 rows; /* in the window */
	List *sections[NUM_SECTIONS];
	int64 lacking_capacity; /* above 0, no query fits so many groups and there is no summary */
	int omitted_dimensions; /* from the strengths */
	int last_cluster;		/* the greatest number given out so far */
	QueryChoice choice;
} SlideRecord;

/* A record's lines, and all that they point to, lie in the same memory context as the record. */
#define record_context(record) GetMemoryChunkContext(record)

#define record_add(record, section, line) record_add_line(record, section, line, sizeof(*(line)))

extern void record_add_line(SlideRecord *record, Section section, const void *line, Size size);
extern ClusterLine cluster_line_copy(MemoryContext context, const ClusterLine *cluster);
extern bool records_agree(const SlideRecord *a, const SlideRecord *b, Section section);

#endif
