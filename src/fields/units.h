/*
 * units.h
 *	  The units and currencies that numbers are written with.
 */
#ifndef COD3_UNITS_H
#define COD3_UNITS_H

#include "fields/image.h"

/* All spellings of one unit, such as oz and ounces, have one number. */
typedef uint16 Unit;

#define NO_UNIT 0

/* In bytes of UTF-8. */
#define MAX_UNIT_LENGTH 15

extern Unit find_unit(Image utf8);
extern bool may_begin_currency(const char *letters);
extern const char *unit_name(Unit unit);
extern bool unit_is_currency(Unit unit);
extern bool unit_implies_comma_groups(Unit unit);

#endif
