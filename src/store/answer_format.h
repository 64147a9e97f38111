/*
 * answer_format.h
 *	  How lists of field sets are stored.
 */
#ifndef COD3_ANSWER_FORMAT_H
#define COD3_ANSWER_FORMAT_H

#include "lib/stringinfo.h"

#include "engine/set_list.h"
#include "support/budget.h"

extern void pack_begin(StringInfo packed);
extern void pack_number(StringInfo packed, uint32 number);
extern void pack_set(StringInfo packed, int words, const FieldWord *set);
extern bytea *pack_end(StringInfo packed);

extern StringInfoData unpack_begin(Datum stored);
extern uint32 unpack_number(StringInfo packed, uint32 limit);
extern void unpack_set(StringInfo packed, int nfields, FieldWord *set);

extern bytea *pack_set_list(const SetList *list);
extern SetList unpack_set_list(Budget *budget, Datum stored, int nfields);

#endif
