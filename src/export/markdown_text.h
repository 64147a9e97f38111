/*
 * markdown_text.h
 *	  Writes any text as one line of GitHub's Markdown, which may stand in a table or a heading.
 */
#ifndef COD3_MARKDOWN_TEXT_H
#define COD3_MARKDOWN_TEXT_H

#include "nodes/pg_list.h"

extern const char *markdown_text(const char *text);
extern char *markdown_code(const char *text);
extern char *markdown_codes(const List *texts);

#endif
