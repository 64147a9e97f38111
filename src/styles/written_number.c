/*
 * written_number.c
 *	  A number taken apart into what it says and how it is written.
 */
#include "compat.h"

#include "styles/written_number.h"

static char *
without_signs(Image affix)
{
	char *text = image_cstring(affix);
	char *end = text;

	for (const char *at = text; *at != '\0'; at++)
		if (!is_one_of(*at, "+-()"))
			*end++ = *at;
	*end = '\0';
	return text;
}

/* Returns false for what is better left as it is, whatever the style. */
bool
read_written_number(WrittenValue value, WrittenNumber *written)
{
	Amount *amount = &written->amount;

	if (!read_amount(value.text, amount) || (amount->traits & (CODE_TRAITS | AMOUNT_INEXACT)) ||
		IS_HIGHBIT_SET(*amount->digits.bytes))
		return false;
	if (!value.is_string)
		amount->traits &= ~AMOUNT_BY_COMMA;
	written->surround = amount->prefix.length + amount->suffix.length == 0
							? DIGITS_PLACE
							: psprintf("%s" DIGITS_PLACE "%s", without_signs(amount->prefix),
									   without_signs(amount->suffix));
	return true;
}

/* Returns '\0' if either could be the decimal mark. */
char
evident_mark(const Amount *amount)
{
	if ((amount->traits & AMOUNT_BY_POINT) && (amount->traits & AMOUNT_BY_COMMA))
		return '\0';
	return amount->traits & AMOUNT_BY_POINT ? '.' : ',';
}

void
read_by_mark(WrittenNumber *written, char mark)
{
	Image digits = written->amount.digits;
	Cursor rest = {digits.bytes, digits.bytes + digits.length};
	const char *point;
	const char *start;

	written->mark = mark;
	written->plain = amount_plain_text(&written->amount, mark == ',');
	written->number = strtod(written->plain, NULL);
	point = strchr(written->plain, '.');
	written->ndecimals = point != NULL ? (int) strlen(point + 1) : 0;
	written->nwhole = (int) strspn(written->plain + written->amount.is_negative, "0123456789");

	start = take_digits(&rest).end;
	while (rest.at < rest.end && !is_digit(*rest.at) && *rest.at != mark)
		rest.at++;
	written->separator = pnstrdup(start, rest.at - start);
}

/* Has it been read as a whole number, though its separator could be a decimal mark? */
bool
has_ambiguous_separator(const WrittenNumber *written)
{
	return evident_mark(&written->amount) == '\0' && is_one_of(*written->separator, ".,");
}
