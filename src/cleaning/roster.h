/*
 * roster.h
 *	  The distinct rows of a stream, as codes, with the copies that each has now.
 */
#ifndef COD3_ROSTER_H
#define COD3_ROSTER_H

#include "cleaning/sheet.h"

typedef struct Roster
{
	Budget *budget;
	Encoder *encoder;
	Dictionary *rows; /* numbers them from 1 */
	int64 *copies;	  /* by number; negative while a delete waits for its insert */
	Size capacity;
	int64 nrows;
	Size nnegative;
} Roster;

extern Roster *roster_create(Budget *budget, const Scope *scope);
extern Code roster_number(Roster *roster, const Code *row);
extern int64 roster_change(Roster *roster, Code number, int64 copies);
extern void roster_get_row(const Roster *roster, Code number, Code *row);
extern Code *roster_compact(Roster *roster, Budget *scratch);
extern Sheet *roster_sheet(const Roster *roster, Budget *scratch);

#endif
