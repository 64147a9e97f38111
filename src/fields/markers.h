/*
 * markers.h
 *	  The texts that people and programs write for "no value".
 */
#ifndef COD3_MARKERS_H
#define COD3_MARKERS_H

#include "fields/characters.h"

/* Markers that are placeholders in the same fields count as one. */
typedef enum Marker
{
	NO_MARKER,

	/* These are placeholders in every field. */
	MARKER_BLANK,
	MARKER_CERTAIN, /* N/A, NULL, \N and the like */

	/* These are values among short codes. */
	MARKER_NA,
	MARKER_NAN,
	MARKER_NIL,
	MARKER_TBD,

	/* These are values among other symbols. */
	MARKER_DASH,
	MARKER_QUERY,
	MARKER_DOTS,

	/* These are values among a few other words. */
	MARKER_NONE,
	MARKER_UNKNOWN,
	MARKER_NOT_AVAILABLE,
	MARKER_FALSE,

	/* This is a value among any words, since it may be a name, a title or someone's initials. */
	MARKER_NAME,
	NUM_MARKERS
} Marker;

#define MARKER_BIT(marker) (1U << (marker))
#define CERTAIN_MARKERS (MARKER_BIT(MARKER_BLANK) | MARKER_BIT(MARKER_CERTAIN))
#define CODE_MARKERS (MARKER_BIT(MARKER_DASH) - MARKER_BIT(MARKER_NA))
#define ALL_MARKERS (MARKER_BIT(NUM_MARKERS) - MARKER_BIT(MARKER_BLANK))

#define MAX_MARKER_LENGTH 31

/* For each first byte, as bits.  It rules nothing out until the first look-up has filled it. */
extern uint32 lengths_of_no_marker[256];

extern Marker look_up_marker(Image text);
extern const char *marker_name(Marker marker);

/* For a text that has no spaces around it. */
static inline Marker
find_trimmed_marker(Image text)
{
	if (text.length == 0)
		return MARKER_BLANK;
	if (text.length > MAX_MARKER_LENGTH ||
		(lengths_of_no_marker[(uint8) *text.bytes] >> text.length & 1))
		return NO_MARKER;
	return look_up_marker(text);
}

static inline Marker
find_marker(Image text)
{
	return find_trimmed_marker(cursor_image(without_spaces(text)));
}

/* Is it a placeholder whatever else its field holds? */
static inline bool
is_placeholder(Image text)
{
	return (MARKER_BIT(find_marker(text)) & CERTAIN_MARKERS) != 0;
}

#endif
