/*
 * shown_value.h
 *	  Writes a counted value for people to read, cut short if it is long.
 */
#ifndef COD3_SHOWN_VALUE_H
#define COD3_SHOWN_VALUE_H

#include "lib/stringinfo.h"

#include "schema/value_counts.h"

extern char *shown_text(Image text, bool is_cut);
extern char *shown_value(const CountedValue *counted, const ColumnType *type);
extern void append_shown_value(StringInfo json, const CountedValue *counted,
							   const ColumnType *type);

#endif
