/*
 * string_formats.c
 *	  The formats of JSON Schema that a string has.
 *
 * The readers in fields/ accept whatever people write.  These must do the opposite, since a
 * validator rejects a row that strays from the standard.  Each accepts only the common core of its
 * format.
 */
#include "compat.h"

#include "utils/datetime.h"

#include "fields/cursor.h"
#include "fields/uuid_text.h"
#include "schema/string_formats.h"

#define MAX_HOST_LENGTH 253
#define MAX_LABEL_LENGTH 63
#define MAX_MAILBOX_LENGTH 64

static Cursor
cursor_over(Image text)
{
	return (Cursor){text.bytes, text.bytes + text.length};
}

/* Takes a run of ASCII letters, digits and some other characters, and returns its length. */
static Size
take_word(Cursor *text, const char *others)
{
	const char *start = text->at;

	while (text->at < text->end && !IS_HIGHBIT_SET(*text->at) &&
		   (isalnum((unsigned char) *text->at) || strchr(others, *text->at) != NULL))
		text->at++;
	return text->at - start;
}

/* Takes a number of just so many digits, or with 0 of up to five and no padding.  Else -1. */
static int
take_number(Cursor *text, Size width)
{
	Cursor digits = take_digits(text);
	Size length = cursor_length(digits);
	int number = 0;

	if (width > 0 ? length != width
				  : length == 0 || length > 5 || (length > 1 && *digits.at == '0'))
		return -1;
	for (; digits.at < digits.end; digits.at++)
		number = number * 10 + (*digits.at - '0');
	return number;
}

static bool
take_number_up_to(Cursor *text, Size width, int greatest)
{
	int number = take_number(text, width);

	return number >= 0 && number <= greatest;
}

static bool
take_date(Cursor *text)
{
	int year = take_number(text, 4);
	int month = take_one_of(text, "-") ? take_number(text, 2) : -1;
	int day = take_one_of(text, "-") ? take_number(text, 2) : -1;

	return year >= 1 && month >= 1 && month <= MONTHS_PER_YEAR && day >= 1 &&
		   day <= day_tab[isleap(year)][month - 1];
}

static bool
take_hour_and_minute(Cursor *text)
{
	return take_number_up_to(text, 2, HOURS_PER_DAY - 1) && take_one_of(text, ":") &&
		   take_number_up_to(text, 2, MINS_PER_HOUR - 1);
}

static bool
take_host(Cursor *text)
{
	const char *start = text->at;

	do
	{
		Size length = take_word(text, "-");

		if (length == 0 || length > MAX_LABEL_LENGTH || text->at[-1] == '-' ||
			*(text->at - length) == '-')
			return false;
	} while (take_one_of(text, "."));
	return text->at - start <= MAX_HOST_LENGTH;
}

static bool
is_date(Image image)
{
	Cursor text = cursor_over(image);

	return take_date(&text) && text.at == text.end;
}

/* RFC 3339 requires the seconds and the zone. */
static bool
is_date_time(Image image)
{
	Cursor text = cursor_over(image);

	if (!take_date(&text) || !take_one_of(&text, "T") || !take_hour_and_minute(&text) ||
		!take_one_of(&text, ":") || !take_number_up_to(&text, 2, SECS_PER_MINUTE - 1) ||
		(take_one_of(&text, ".") && cursor_length(take_digits(&text)) == 0))
		return false;
	return (take_one_of(&text, "Z") || (take_one_of(&text, "+-") && take_hour_and_minute(&text))) &&
		   text.at == text.end;
}

/* Of the forms that read_uuid takes, only the standard one has this length and a hyphen there. */
static bool
is_uuid(Image image)
{
	unsigned char bytes[UUID_LEN];

	return image.length == UUID_TEXT_LENGTH && image.bytes[8] == '-' && read_uuid(image, bytes);
}

static bool
is_ipv4(Image image)
{
	Cursor text = cursor_over(image);

	for (int i = 0; i < 4; i++)
		if ((i > 0 && !take_one_of(&text, ".")) || !take_number_up_to(&text, 0, PG_UINT8_MAX))
			return false;
	return text.at == text.end;
}

static bool
is_email(Image image)
{
	Cursor text = cursor_over(image);

	do
		if (take_word(&text, "_-+'") == 0)
			return false;
	while (take_one_of(&text, "."));
	return text.at - image.bytes <= MAX_MAILBOX_LENGTH && take_one_of(&text, "@") &&
		   cursor_contains(text, '.') && take_host(&text) && text.at == text.end;
}

/* Takes a path with its query, or a fragment. */
static void
take_uri_characters(Cursor *text)
{
	for (;;)
	{
		take_word(text, "-._~!$&'()*+,;=:@/?");
		if (cursor_length(*text) < 3 || *text->at != '%' ||
			!isxdigit((unsigned char) text->at[1]) || !isxdigit((unsigned char) text->at[2]))
			return;
		text->at += 3;
	}
}

static bool
is_uri(Image image)
{
	Cursor text = cursor_over(image);

	if (!isalpha((unsigned char) cursor_peek(text)) || take_word(&text, "+-.") == 0 ||
		!take_text(&text, "://") || !take_host(&text) ||
		(take_one_of(&text, ":") && !take_number_up_to(&text, 0, PG_UINT16_MAX)))
		return false;
	if (is_one_of(cursor_peek(text), "/?"))
		take_uri_characters(&text);
	if (take_one_of(&text, "#"))
		take_uri_characters(&text);
	return text.at == text.end;
}

static const StringFormat formats[] = {
	{"date", is_date}, {"date-time", is_date_time}, {"uuid", is_uuid},
	{"ipv4", is_ipv4}, {"email", is_email},			{"uri", is_uri},
};

/* NULL if it has none. */
const StringFormat *
string_format_of(Image text)
{
	for (size_t i = 0; i < lengthof(formats); i++)
		if (formats[i].accepts(text))
			return &formats[i];
	return NULL;
}
