/*
 * spelling.h
 *	  Tells how one value is written, apart from what it says.
 */
#ifndef COD3_SPELLING_H
#define COD3_SPELLING_H

#include "fields/amount_text.h"
#include "fields/markers.h"
#include "fields/time_text.h"
#include "fields/value.h"

typedef enum SpellingSort
{
	SORT_MARKER, /* a blank, N/A or the like, which may be a placeholder */
	SORT_NUMBER,
	SORT_BOOLEAN,
	SORT_TIME,
	SORT_UUID,
	SORT_JSON, /* an array, or a string that holds an object or an array */

	/* The rest are of no hidden type. */
	SORT_LETTERS, /* a short code, such as de or EMEA */
	SORT_SYMBOLS, /* such as + or ** */
	SORT_DIGITS,  /* with dots or commas that make no number, such as 2.0.1 */
	SORT_WORDS,	  /* any other string */
	SORT_OTHER,	  /* of some other SQL type */
	NUM_SORTS
} SpellingSort;

/* Any sort may have this trait: the value is no string, but is stored in a type of its own. */
#define SPELLED_NATIVE (1U << 31)

/* Many values share one spelling: 12.5 and 80.1 do, while "12.5 kg" and "12,5" have others. */
typedef struct Spelling
{
	uint16 sort;
	uint16 word;   /* its Marker, its Unit, the length of a code, or the class of words */
	uint32 traits; /* their meaning depends on the sort */
} Spelling;

/* Of a number, besides those in amount_text.h.  They say what time its digits could be. */
#define SPELLED_EPOCH(time_format) (1U << (20 + (time_format) -TIME_EPOCH_SECONDS))
#define SPELLED_RECENT (1U << 24) /* as an epoch */
#define SPELLED_COMPACT (1U << 25)
#define SPELLED_COMPACT_CLOCK (1U << 26)

/* Which of four periods that recur that time is in.  Real times soon reach them all. */
#define NUM_PERIODS 4
#define SPELLED_PERIOD(period) (1U << (27 + (period)))

/* Of a boolean. */
#define SPELLED_TRUE (1U << 0)
#define SPELLED_INITIAL (1U << 1) /* one letter, such as Y */
#define SPELLED_YES_OR_NO (1U << 2)
#define SPELLED_LIKE_CODE (1U << 3) /* as F is for a sex, N for a direction and ON for Ontario */

/* Of a time.  The first two say in which orders it can be read, if it begins with two numbers. */
#define SPELLED_DAY_FIRST (1U << 0)
#define SPELLED_MONTH_FIRST (1U << 1)
#define SPELLED_ORDER_MATTERS (1U << 2) /* it names different days in the two orders */
#define SPELLED_CLOCK (1U << 3) /* or a zone, with which a day begins at some other time in UTC */
#define SPELLED_ZONE (1U << 4)
#define SPELLED_UNKNOWN_ZONE (1U << 5)
#define SPELLED_SHORT_YEAR (1U << 6)
#define SPELLED_DISTANT_YEAR (1U << 7)
#define SPELLED_REMOTE_YEAR (1U << 8) /* as in the Persian and the Thai calendar */

/* Of one such as 17/06/09, the remainders of its outer numbers, which show how much each varies. */
#define SPELLED_FIRST_NUMBER(period) (1U << (9 + (period)))
#define SPELLED_LAST_NUMBER(period) (1U << (13 + (period)))

/* Of a UUID. */
#define SPELLED_NO_HYPHENS (1U << 0)
#define SPELLED_NO_VERSION (1U << 1)  /* nor does it have the fixed bits of RFC 9562 */
#define SPELLED_ORNATE_UUID (1U << 2) /* a cast to uuid would refuse it */

/* Of digits that make no number. */
#define SPELLED_AS_LIST (1U << 0) /* as 1,2,3 is */

/* Words fall into so many classes by a hash, which shows whether a field has few or many. */
#define WORD_CLASSES 16

extern Spelling spelling_of_amount(const Amount *amount);
extern Spelling spelling_of_time(const TimeSpelling *time);
extern Spelling spelling_of_text(Image text);
extern Spelling spelling_of(const Value *value, const ColumnType *type);

/* The text "false" is a marker as well as a boolean. */
static inline Marker
spelling_marker(Spelling spelling)
{
	return spelling.sort == SORT_MARKER || spelling.sort == SORT_BOOLEAN ? spelling.word
																		 : NO_MARKER;
}

static inline bool
spelling_may_be_placeholder(Spelling spelling)
{
	return spelling_marker(spelling) != NO_MARKER;
}

static inline bool
spellings_equal(Spelling a, Spelling b)
{
	return a.traits == b.traits && a.sort == b.sort && a.word == b.word;
}

#endif
