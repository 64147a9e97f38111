/*
 * amount_text.h
 *	  The grammar of numbers as people write them, such as "1.234,50 €" or "(12%)".
 */
#ifndef COD3_AMOUNT_TEXT_H
#define COD3_AMOUNT_TEXT_H

#include "fields/cursor.h"
#include "fields/units.h"

/* No longer text is an amount, in bytes without the spaces around it. */
#define MAX_AMOUNT_LENGTH 64

/* Which decimal marks can read it: 1,234 has both traits, and so does 12. */
#define AMOUNT_BY_POINT (1U << 0)
#define AMOUNT_BY_COMMA (1U << 1)

/* Under which of them it is a whole number within 64 bits, written with no exponent. */
#define AMOUNT_WHOLE_BY_POINT (1U << 2)
#define AMOUNT_WHOLE_BY_COMMA (1U << 3)

#define AMOUNT_HAS_POINT (1U << 4)
#define AMOUNT_HAS_COMMA (1U << 5)
#define AMOUNT_SPACED (1U << 6)	   /* its groups are set off by spaces or apostrophes */
#define AMOUNT_INEXACT (1U << 7)   /* it has an exponent, or is stored with a fraction */
#define AMOUNT_ORNATE (1U << 8)	   /* a cast to numeric would refuse it */
#define AMOUNT_NEGATIVE (1U << 9)  /* with a minus sign */
#define AMOUNT_PADDED (1U << 10)   /* with zeros, as 007 is */
#define AMOUNT_DIALLED (1U << 11)  /* it has a plus and the length of a phone number */
#define AMOUNT_CODELIKE (1U << 12) /* as 555 123 456, 192.168.100.200, (1995) and 1990s are */
#define AMOUNT_ZERO (1U << 13)	   /* it is a single 0 */
#define AMOUNT_ONE (1U << 14)
#define AMOUNT_HUNDREDS (1U << 15) /* it has three digits and no more */

/* What follows its last point or comma. */
#define AMOUNT_ENDS_IN_ZERO (1U << 16)
#define AMOUNT_ONE_DECIMAL (1U << 17)
#define AMOUNT_MANY_DECIMALS (1U << 18) /* three or more */
#define AMOUNT_LIKE_VERSION (1U << 19)	/* as 1.2 and 1.10 are, and 1.05 and 1.50 are not */

typedef struct Amount
{
	uint32 traits;
	Unit unit;
	bool is_negative;

	/* As written.  The prefix and the suffix are what surrounds the digits, spaces included. */
	Image prefix;
	Image digits;
	Image suffix;

	/* The digits, marks and exponent in ASCII.  Only points and commas are left between groups. */
	char body[MAX_AMOUNT_LENGTH + 1];
} Amount;

extern Unit unit_of_text(Cursor text);
extern bool read_amount(Image text, Amount *amount);
extern char *amount_plain_text(const Amount *amount, bool decimal_comma);

#endif
