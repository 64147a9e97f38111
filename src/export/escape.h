/*
 * escape.h
 *	  What the formats share in writing text and numbers.
 */
#ifndef COD3_ESCAPE_H
#define COD3_ESCAPE_H

#include "lib/stringinfo.h"

#include "fields/characters.h"

/* One character of a text, and what stands around it. */
typedef struct Character
{
	pg_wchar code;	  /* in Unicode */
	const char *text; /* all of it */
	const char *at;
	const char *next;
} Character;

/* Appends what stands for a character and returns true, or returns false to have it copied. */
typedef bool (*Escaper)(StringInfo out, const Character *character);

extern char *escape_text(const char *text, Escaper escape);
extern bool is_control_code(pg_wchar code);
extern bool has_control_code(const char *text);
extern bool append_backslash_escape(StringInfo out, const Character *character);
extern char *decimal_text(double number, int factor);

#endif
