/*
 * markers.c
 *	  The texts that people and programs write for "no value".
 *
 * Whether a marker is a placeholder depends on the rest of its field; see placeholder_choice.c.
 */
#include "compat.h"

#include "fields/markers.h"

typedef struct MarkerText
{
	const char *text; /* in lower case it stands for every case */
	Marker marker;
} MarkerText;

/* The first that matches counts. */
static const MarkerText marker_texts[] = {
	{"missing", MARKER_NAME},
	{"Na", MARKER_NAME},
	{"Nan", MARKER_NAME},
	{"Nil", MARKER_NAME},
	{"Null", MARKER_NAME},
	{"empty", MARKER_NAME},
	{"blank", MARKER_NAME},
	{"invalid date", MARKER_NAME},
	{"''", MARKER_NAME},
	{"\"\"", MARKER_NAME},
	{":", MARKER_NAME},
	{"k.a.", MARKER_NAME},
	{"k. a.", MARKER_NAME},
	{"n.c.", MARKER_NAME},
	{"n.d.", MARKER_NAME},
	{"n/d", MARKER_NAME},
	{"n.v.t.", MARKER_NAME},
	{"s/d", MARKER_NAME},

	{"n/a", MARKER_CERTAIN},
	{"n\\a", MARKER_CERTAIN},
	{"n.a.", MARKER_CERTAIN},
	{"n.a", MARKER_CERTAIN},
	{"n. a.", MARKER_CERTAIN},
	{"null", MARKER_CERTAIN},
	{"(null)", MARKER_CERTAIN},
	{"<null>", MARKER_CERTAIN},
	{"[null]", MARKER_CERTAIN},
	{"\\N", MARKER_CERTAIN},
	{"NaN", MARKER_CERTAIN},
	{"NaT", MARKER_CERTAIN},
	{"<na>", MARKER_CERTAIN},
	{"<nil>", MARKER_CERTAIN},
	{"(blank)", MARKER_CERTAIN},
	{"(empty)", MARKER_CERTAIN},
	{"#n/a", MARKER_CERTAIN},
	{"#na", MARKER_CERTAIN},
	{"#n/d", MARKER_CERTAIN},
	{"#nv", MARKER_CERTAIN},
	{"#null!", MARKER_CERTAIN},
	{"#value!", MARKER_CERTAIN},
	{"#div/0!", MARKER_CERTAIN},
	{"#ref!", MARKER_CERTAIN},
	{"#num!", MARKER_CERTAIN},
	{"#name?", MARKER_CERTAIN},
	{"0000-00-00", MARKER_CERTAIN},
	{"0000-00-00 00:00:00", MARKER_CERTAIN},
	{"00/00/0000", MARKER_CERTAIN},
	{"00.00.0000", MARKER_CERTAIN},

	{"na", MARKER_NA},
	{"nan", MARKER_NAN},
	{"nil", MARKER_NIL},
	{"tbd", MARKER_TBD},
	{"tba", MARKER_TBD},

	{"-", MARKER_DASH},
	{"--", MARKER_DASH},
	{"---", MARKER_DASH},
	{"?", MARKER_QUERY},
	{"??", MARKER_QUERY},
	{"???", MARKER_QUERY},
	{".", MARKER_DOTS},
	{"..", MARKER_DOTS},
	{"...", MARKER_DOTS},

	{"none", MARKER_NONE},
	{"(none)", MARKER_NONE},
	{"<none>", MARKER_NONE},
	{"unknown", MARKER_UNKNOWN},
	{"(unknown)", MARKER_UNKNOWN},
	{"undefined", MARKER_UNKNOWN},
	{"not available", MARKER_NOT_AVAILABLE},
	{"not applicable", MARKER_NOT_AVAILABLE},
	{"not specified", MARKER_NOT_AVAILABLE},
	{"no data", MARKER_NOT_AVAILABLE},
	{"false", MARKER_FALSE},
};

uint32 lengths_of_no_marker[256];
static uint32 marker_outlines[lengthof(marker_texts)];

/* Its length and its first and last characters, whatever their case. */
static inline uint32
outline_of(Image text)
{
	return (uint32) text.length << 16 | (uint8) *text.bytes << 8 |
		   (uint8) text.bytes[text.length - 1] | 0x2020;
}

static void
index_markers(void)
{
	/* A text that begins beyond ASCII may be one character. */
	for (int first = 0; first < 256; first++)
		lengths_of_no_marker[first] = PG_UINT32_MAX
									  << (first < 128 ? 0 : MAX_MULTIBYTE_CHAR_LEN + 1);
	for (size_t i = 0; i < lengthof(marker_texts); i++)
	{
		const char *text = marker_texts[i].text;

		Assert(strlen(text) <= MAX_MARKER_LENGTH);
		lengths_of_no_marker[pg_ascii_tolower(*text)] &= ~(1U << strlen(text));
		lengths_of_no_marker[pg_ascii_toupper(*text)] &= ~(1U << strlen(text));
		marker_outlines[i] = outline_of(cstring_image(text));
	}
}

static bool
matches_marker(Image text, const char *marker)
{
	for (Size i = 0; i < text.length; i++)
		if (marker[i] == '\0' ||
			(text.bytes[i] != marker[i] &&
			 !(is_capital(text.bytes[i]) && (text.bytes[i] | 0x20) == marker[i])))
			return false;
	if (marker[text.length] != '\0')
		return false;
	for (Size i = 0; i < text.length; i++)
		if (is_capital(marker[i]))
			return memcmp(text.bytes, marker, text.length) == 0;
	return true;
}

/* A dash, a minus sign or an ellipsis, as typesetters write them. */
static Marker
find_wide_marker(Image text)
{
	Cursor rest = {text.bytes, text.bytes + text.length};
	pg_wchar c = take_character(&rest);

	if (rest.at < rest.end)
		return NO_MARKER;
	if ((c >= 0x2010 && c <= 0x2015) || c == 0x2212 || c == 0xFF0D)
		return MARKER_DASH;
	return c == 0x2026 ? MARKER_DOTS : NO_MARKER;
}

/* For a text that find_trimmed_marker could not rule out. */
Marker
look_up_marker(Image text)
{
	uint32 outline = outline_of(text);

	if (unlikely(marker_outlines[0] == 0))
		index_markers();
	if (IS_HIGHBIT_SET(*text.bytes))
		return find_wide_marker(text);
	for (size_t i = 0; i < lengthof(marker_texts); i++)
		if (marker_outlines[i] == outline && matches_marker(text, marker_texts[i].text))
			return marker_texts[i].marker;
	return NO_MARKER;
}

/* One of its texts, for which find_marker gives it. */
const char *
marker_name(Marker marker)
{
	for (size_t i = 0; i < lengthof(marker_texts); i++)
		if (marker_texts[i].marker == marker)
			return marker_texts[i].text;
	return "";
}
