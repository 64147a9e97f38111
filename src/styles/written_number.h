/*
 * written_number.h
 *	  A number taken apart into what it says and how it is written.
 */
#ifndef COD3_WRITTEN_NUMBER_H
#define COD3_WRITTEN_NUMBER_H

#include "fields/amount_text.h"
#include "styles/field_style.h"

#define GROUP_DIGITS 3
#define CODE_TRAITS (AMOUNT_PADDED | AMOUNT_DIALLED | AMOUNT_CODELIKE)

/* It stands for the digits in what surrounds them. */
#define DIGITS_PLACE "#"

typedef struct WrittenNumber
{
	Amount amount;
	const char *surround; /* all but the digits and the sign */

	/* These are set by read_by_mark. */
	char mark;			   /* the decimal mark by which it is read */
	const char *separator; /* the first one between groups, or "" */
	const char *plain;	   /* as a cast to numeric takes it */
	double number;
	int nwhole;
	int ndecimals;
} WrittenNumber;

extern bool read_written_number(WrittenValue value, WrittenNumber *written);
extern char evident_mark(const Amount *amount);
extern void read_by_mark(WrittenNumber *written, char mark);
extern bool has_ambiguous_separator(const WrittenNumber *written);

#endif
