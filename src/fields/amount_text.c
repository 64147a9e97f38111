/*
 * amount_text.c
 *	  The grammar of numbers as people write them, such as "1.234,50 €" or "(12%)".
 *
 * An amount is read as
 *
 *		[(] [sign] [currency] [sign] digits and separators [exponent] [unit] [)]
 *
 * One value often cannot tell whether its point or its comma is the decimal mark, so both
 * are tried, and the traits say what came of each.  number_choice.c chooses for the whole field.
 */
#include "compat.h"

#include "fields/amount_text.h"
#include "fields/characters.h"
#include "fields/number_text.h"

#define GROUP_DIGITS 3
#define MAX_CURRENCY_LENGTH 12 /* in bytes, with the spaces after it */
#define MAX_RUNS (MAX_AMOUNT_LENGTH / 2 + 2)

/* With its country code, a phone number has from 8 to 15 digits. */
#define MIN_PHONE_DIGITS 8
#define MAX_PHONE_DIGITS 15

/* The runs of digits in an amount.  Only the first and the last can be empty. */
typedef struct DigitRuns
{
	int count;
	int ndigits;
	Cursor runs[MAX_RUNS];
	char before[MAX_RUNS]; /* the separator before each but the first */
	bool has_exponent;
} DigitRuns;

typedef struct AmountParser
{
	Cursor text;
	Amount *amount;
	char *out; /* the end of the body */
	DigitRuns digits;
	char sign;
	bool has_wide_character;
} AmountParser;

/* The ASCII character that means the same in a number, or else '\0'. */
static char
ascii_equivalent(pg_wchar c)
{
	if (c >= 0xFF01 && c <= 0xFF5E) /* the full-width forms */
		return (char) (c - 0xFF01 + '!');
	switch (c)
	{
		case 0xA0:
		case 0x2007:
		case 0x2009:
		case 0x202F:
		case 0x3000:
			return ' ';
		case 0x2013:
		case 0x2212:
			return '-';
		case 0x2019:
			return '\'';
		default:
			return '\0';
	}
}

/* The next character in ASCII, or '\0'.  Sets "after" to where the one after it begins. */
static inline char
peek_ascii(Cursor text, const char **after)
{
	char c = cursor_peek(text);

	if (IS_HIGHBIT_SET(c))
		c = ascii_equivalent(take_wide_character(&text));
	else
		text.at += text.at < text.end;
	*after = text.at;
	return c;
}

/* Takes one of some characters in any of its forms, and returns it, or else '\0'. */
static pg_attribute_always_inline char
take_symbol(AmountParser *parser, const char *characters)
{
	const char *after;
	char c = peek_ascii(parser->text, &after);

	if (!is_one_of(c, characters))
		return '\0';
	parser->has_wide_character |= IS_HIGHBIT_SET(*parser->text.at) != 0;
	parser->text.at = after;
	return c;
}

static inline bool
digit_follows(Cursor text)
{
	const char *after;
	char c = peek_ascii(text, &after);

	return is_digit(c);
}

/* Copies a run of digits into the body, and returns it there. */
static inline Cursor
take_digit_run(AmountParser *parser)
{
	Cursor text = parser->text;
	char *out = parser->out;
	Cursor run = {out};
	char wide;

	while (text.at < text.end && is_digit(*text.at))
		*out++ = *text.at++;
	parser->text = text;
	while (IS_HIGHBIT_SET(cursor_peek(parser->text)) && (wide = take_symbol(parser, "0123456789")))
		*out++ = wide;
	run.end = parser->out = out;
	return run;
}

static void
take_exponent(AmountParser *parser)
{
	Cursor rest = parser->text;
	Size ndigits;

	if (!take_one_of(&rest, "eE"))
		return;
	take_one_of(&rest, "+-");
	ndigits = cursor_length(take_digits(&rest));
	if (ndigits == 0 || ndigits > MAX_EXPONENT_DIGITS)
		return;
	while (parser->text.at < rest.at)
		*parser->out++ = *parser->text.at++;
	parser->digits.has_exponent = true;
}

/* A separator stands between digits, but a point may also come first or last. */
static bool
take_digit_runs(AmountParser *parser)
{
	DigitRuns *digits = &parser->digits;

	for (;;)
	{
		Cursor run = digits->runs[digits->count++] = take_digit_run(parser);
		const char *after;
		char separator = peek_ascii(parser->text, &after);

		digits->ndigits += (int) cursor_length(run);
		if (!is_one_of(separator, ".,' ") ||
			((run.at == run.end || !digit_follows((Cursor){after, parser->text.end})) &&
			 (separator != '.' || digits->count > 1)))
			break;
		take_symbol(parser, ".,' ");
		digits->before[digits->count] = separator;
		if (separator == '.' || separator == ',')
			*parser->out++ = separator;
	}
	take_exponent(parser);
	*parser->out = '\0';
	return digits->ndigits > 0;
}

/* The unit that all of a text is, spaces aside. */
Unit
unit_of_text(Cursor text)
{
	unsigned char utf8[MAX_UNIT_LENGTH + 1 + MAX_MULTIBYTE_CHAR_LEN];
	Size length = 0;
	char any = 0;

	text = without_spaces(cursor_image(text));
	if (cursor_length(text) > MAX_UNIT_LENGTH + 1)
		return NO_UNIT;
	for (const char *at = text.at; at < text.end; at++)
		any = (char) (any | *at);
	if (!IS_HIGHBIT_SET(any))
		return find_unit(cursor_image(text));
	while (text.at < text.end)
	{
		pg_wchar c = take_character(&text);

		if (length > MAX_UNIT_LENGTH)
			return NO_UNIT;
		unicode_to_utf8(ascii_equivalent(c) != '\0' ? (pg_wchar) ascii_equivalent(c) : c,
						utf8 + length);
		length += pg_utf_mblen(utf8 + length);
	}
	return find_unit((Image){(const char *) utf8, length});
}

/* Takes all that is before the digits or their sign, which can only be a currency. */
static bool
take_currency(AmountParser *parser)
{
	Cursor currency = {parser->text.at, parser->text.at};
	const char *after;

	for (char c; parser->text.at < parser->text.end; parser->text.at = currency.end = after)
	{
		c = peek_ascii(parser->text, &after);
		if (cursor_length(currency) > MAX_CURRENCY_LENGTH)
			return false;

		/* The point of "Rs. 5" is not that of "$.50". */
		if (is_digit(c) || c == '-' || c == '+' ||
			(c == '.' && (currency.at == currency.end || !is_letter(currency.end[-1]))))
			break;
	}
	if (currency.at == currency.end)
		return true;

	/* EUR123 and CAD-7 could be anything, unlike "EUR 123" and $123. */
	if (parser->text.at == parser->text.end || is_capital(currency.end[-1]))
		return false;
	parser->amount->unit = unit_of_text(currency);
	return unit_is_currency(parser->amount->unit);
}

/* Are the first runs a whole number in groups: 1,234,567 or, as in India, 12,34,567? */
static bool
are_groups(const DigitRuns *digits, int count)
{
	Size first = cursor_length(digits->runs[0]);
	Size middle = count > 2 ? cursor_length(digits->runs[1]) : GROUP_DIGITS;

	if (first == 0 || first > middle || *digits->runs[0].at == '0' || digits->has_exponent ||
		(middle != GROUP_DIGITS && (middle != 2 || digits->before[1] != ',')))
		return false;
	for (int i = 1; i < count; i++)
		if (digits->before[i] != digits->before[1] ||
			cursor_length(digits->runs[i]) != (i < count - 1 ? middle : GROUP_DIGITS))
			return false;
	return true;
}

static bool
is_whole(const Amount *amount, const DigitRuns *digits, bool has_fraction, bool decimal_comma)
{
	Cursor fraction = digits->runs[digits->count - 1];
	NumberSpelling number;
	char *plain;

	take_all_of(&fraction, "0");
	if (digits->has_exponent || cursor_length(digits->runs[0]) == 0 ||
		(has_fraction && fraction.at < fraction.end))
		return false;
	if (digits->ndigits < MAX_INTEGER_DIGITS)
		return true;
	plain = amount_plain_text(amount, decimal_comma);
	read_number(cstring_image(plain), &number);
	pfree(plain);
	return number.is_integer;
}

/* The traits that say whether, and as what, one decimal mark reads the digits. */
static inline uint32
traits_under_mark(const Amount *amount, const DigitRuns *digits, char mark)
{
	bool has_fraction = digits->count > 1 && digits->before[digits->count - 1] == mark;
	int ngroups = digits->count - has_fraction;

	if (ngroups > 1 && (digits->before[1] == mark || !are_groups(digits, ngroups)))
		return 0;
	if (!is_whole(amount, digits, has_fraction, mark == ','))
		return mark == '.' ? AMOUNT_BY_POINT : AMOUNT_BY_COMMA;
	return mark == '.' ? AMOUNT_BY_POINT | AMOUNT_WHOLE_BY_POINT
					   : AMOUNT_BY_COMMA | AMOUNT_WHOLE_BY_COMMA;
}

static uint32
traits_of_separators(const DigitRuns *digits)
{
	Cursor last = digits->runs[digits->count - 1];
	char mark = digits->before[digits->count - 1];
	Size ndecimals = cursor_length(last);
	uint32 traits = 0;

	for (int i = 1; i < digits->count; i++)
		traits |= digits->before[i] == '.'	 ? AMOUNT_HAS_POINT
				  : digits->before[i] == ',' ? AMOUNT_HAS_COMMA | AMOUNT_ORNATE
											 : AMOUNT_SPACED | AMOUNT_ORNATE;
	if (digits->count > 2)
		traits |= AMOUNT_ORNATE;
	if ((mark != '.' && mark != ',') || ndecimals == 0)
		return traits;
	if (last.end[-1] == '0')
		traits |= AMOUNT_ENDS_IN_ZERO;
	if (ndecimals != 2)
		traits |= ndecimals == 1 ? AMOUNT_ONE_DECIMAL : AMOUNT_MANY_DECIMALS;
	if (cursor_length(digits->runs[0]) <= 2 &&
		(ndecimals == 1 || (ndecimals == 2 && *last.at != '0' && memcmp(last.at, "50", 2) != 0)))
		traits |= AMOUNT_LIKE_VERSION;
	return traits;
}

/* Phone numbers, postal codes and IP addresses come in groups too, but in full ones. */
static bool
has_groups_of_code(const DigitRuns *digits)
{
	char separator = digits->before[digits->count - 1];

	return separator == digits->before[1] &&
		   (separator == ' ' || (separator == '.' && digits->count >= 3)) &&
		   (digits->count >= 4 || cursor_length(digits->runs[0]) == GROUP_DIGITS);
}

static bool
is_decade(const Amount *amount)
{
	return amount->digits.length == 4 && amount->digits.bytes[3] == '0' &&
		   amount->suffix.length == 1 && *amount->suffix.bytes == 's';
}

/* The traits that hint at whether the field holds amounts at all. */
static uint32
traits_of_appearance(const AmountParser *parser, bool in_parentheses)
{
	const Amount *amount = parser->amount;
	const DigitRuns *digits = &parser->digits;
	Cursor first = digits->runs[0];
	uint32 traits = digits->count > 1 ? traits_of_separators(digits) : 0;
	bool is_bare = amount->prefix.length + amount->suffix.length == 0 && !digits->has_exponent;

	if (digits->has_exponent)
		traits |= AMOUNT_INEXACT;
	if (parser->has_wide_character || in_parentheses || amount->unit != NO_UNIT)
		traits |= AMOUNT_ORNATE;
	if (parser->sign == '-')
		traits |= AMOUNT_NEGATIVE;
	if (cursor_length(first) > 1 && *first.at == '0')
		traits |= AMOUNT_PADDED;
	if (!is_bare || (traits & AMOUNT_ORNATE) || first.at == first.end)
		traits &= ~AMOUNT_LIKE_VERSION;
	if (is_bare && digits->count == 1 && digits->ndigits == 1 && *first.at <= '1')
		traits |= *first.at == '0' ? AMOUNT_ZERO : AMOUNT_ONE;
	if (digits->count == 1 && digits->ndigits == GROUP_DIGITS)
		traits |= AMOUNT_HUNDREDS;
	if (amount->unit != NO_UNIT)
		return is_decade(amount) ? traits | AMOUNT_CODELIKE : traits;

	if (parser->sign == '+' && digits->ndigits >= MIN_PHONE_DIGITS &&
		digits->ndigits <= MAX_PHONE_DIGITS && !(traits & (AMOUNT_HAS_POINT | AMOUNT_HAS_COMMA)))
		traits |= AMOUNT_DIALLED;
	if ((in_parentheses && digits->count == 1) || (digits->count > 1 && has_groups_of_code(digits)))
		traits |= AMOUNT_CODELIKE;
	return traits;
}

/* Returns false unless the whole text is an amount, with perhaps spaces around it. */
bool
read_amount(Image text, Amount *amount)
{
	AmountParser parser;
	Cursor whole = without_spaces(text);
	Cursor unit;
	bool in_parentheses;

	if (cursor_length(whole) > MAX_AMOUNT_LENGTH)
		return false;
	parser.text = whole;
	parser.amount = amount;
	parser.out = amount->body;
	parser.digits.count = parser.digits.ndigits = 0;
	parser.digits.has_exponent = parser.has_wide_character = false;
	amount->unit = NO_UNIT;

	in_parentheses = take_one_of(&parser.text, "(");
	parser.sign = take_symbol(&parser, "+-");
	if (!is_digit(cursor_peek(parser.text)) && !take_currency(&parser))
		return false;
	if (parser.sign == '\0')
		parser.sign = take_symbol(&parser, "+-");
	amount->prefix = cursor_image((Cursor){whole.at, parser.text.at});
	amount->digits.bytes = parser.text.at;
	if (!take_digit_runs(&parser))
		return false;
	amount->digits.length = parser.text.at - amount->digits.bytes;
	amount->suffix = cursor_image(unit = parser.text);
	if (in_parentheses && (parser.sign != '\0' || *--unit.end != ')'))
		return false;
	if (unit.at < unit.end &&
		(amount->unit != NO_UNIT || (amount->unit = unit_of_text(unit)) == NO_UNIT))
		return false;

	amount->is_negative = parser.sign == '-' || in_parentheses;
	amount->traits = traits_under_mark(amount, &parser.digits, '.') |
					 traits_under_mark(amount, &parser.digits, ',');
	if (amount->traits == 0)
		return false;
	amount->traits |= traits_of_appearance(&parser, in_parentheses);
	if (cursor_length(whole) < text.length &&
		cursor_length(whole) < cursor_length(cursor_trimmed(text, is_blank)))
		amount->traits |= AMOUNT_ORNATE;
	return true;
}

/* The amount as a cast to numeric takes it.  The given decimal mark must be able to read it. */
char *
amount_plain_text(const Amount *amount, bool decimal_comma)
{
	char *plain = palloc(sizeof(amount->body) + 1);
	char *out = plain;

	if (amount->is_negative)
		*out++ = '-';
	for (const char *at = amount->body; *at != '\0'; at++)
		if (*at != (decimal_comma ? '.' : ','))
			*out++ = (char) (*at == ',' ? '.' : *at);
	*out = '\0';
	return plain;
}
