/*
 * markers.h
 *	  The texts that people and programs write for "no value".
 */
#ifndef COD3_MARKERS_H
#define COD3_MARKERS_H

#include "fields/image.h"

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

	/* This is a value among any words, since it may be a name or a title. */
	MARKER_NAME,
	NUM_MARKERS
} Marker;

#define MARKER_BIT(marker) (1U << (marker))
#define CERTAIN_MARKERS (MARKER_BIT(MARKER_BLANK) | MARKER_BIT(MARKER_CERTAIN))
#define ALL_MARKERS (MARKER_BIT(NUM_MARKERS) - MARKER_BIT(MARKER_BLANK))

extern Marker find_marker(Image text);
extern Marker find_trimmed_marker(Image text);
extern const char *marker_name(Marker marker);

/* Is it a placeholder whatever else its field holds? */
static inline bool
is_placeholder(Image text)
{
	return (MARKER_BIT(find_marker(text)) & CERTAIN_MARKERS) != 0;
}

#endif
