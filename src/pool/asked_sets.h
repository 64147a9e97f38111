/*
 * asked_sets.h
 *	  The sets of tables among which readers have lately asked for the references.
 */
#ifndef COD3_ASKED_SETS_H
#define COD3_ASKED_SETS_H

#include "nodes/pg_list.h"

extern void asked_sets_add(const List *relids);
extern List *asked_sets_list(void);

#endif
