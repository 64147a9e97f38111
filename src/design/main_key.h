/*
 * main_key.h
 *	  Chooses the primary key of what is left of a table once its lookups are split off.
 */
#ifndef COD3_MAIN_KEY_H
#define COD3_MAIN_KEY_H

#include "design/key_aptitude.h"

/* Both return the numbers of fields, or NIL. */
extern List *declared_main_key(Relation rel, const CodedTable *table);
extern List *find_main_key(CodedTable *table, KeyJudge *judge, const List *lookups);

#endif
