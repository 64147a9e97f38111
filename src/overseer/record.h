/*
 * record.h
 *	  All that an overseer says about one slide, in the form in which it is stored.
 *
 * A record has a section for each SQL function.  A section is text with a line for each of the
 * function's rows, and a line is a JSON array of the row's values.
 */
#ifndef COD3_RECORD_H
#define COD3_RECORD_H

#include "datatype/timestamp.h"
#include "nodes/pg_list.h"
#include "utils/jsonb.h"

typedef enum Section
{
	SECTION_PANES,
	SECTION_PROFILE,
	SECTION_SUPPORT,
	SECTION_AFDS,
	SECTION_QUERIES,
	SECTION_SUMMARY,
	SECTION_SLIDES, /* just the slide's own row */
	NUM_SECTIONS
} Section;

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
	char *sections[NUM_SECTIONS];
	int64 lacking_capacity; /* above 0, no query fits so many groups and there is no summary */
	int omitted_dimensions; /* from the strengths */
	int last_cluster;		/* the greatest number given out so far */
	QueryChoice choice;
} SlideRecord;

/* Each writes a value of a line, and the comma or bracket before it. */
extern void line_put_raw(StringInfo section, const char *json);
extern void line_put_text(StringInfo section, const char *text);
extern void line_put_integer(StringInfo section, int64 integer);
extern void line_put_float(StringInfo section, double number);
extern void line_put_bool(StringInfo section, bool truth);
extern void line_put_time(StringInfo section, TimestampTz time);
extern void line_end(StringInfo section);
extern void append_json_key(StringInfo object, const char *key);
extern void append_json_float(StringInfo json, double number);

extern Jsonb *section_next_line(const char **cursor);
extern JsonbValue *line_value(Jsonb *line, int column);
extern Datum line_datum(const JsonbValue *value, Oid type);
extern bool records_agree(const SlideRecord *a, const SlideRecord *b, Section section);

#endif
