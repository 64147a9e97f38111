/*
 * cleaner.h
 *	  The stage of a monitor that logs repairs for the rows that arrive.
 */
#ifndef COD3_CLEANER_H
#define COD3_CLEANER_H

#include "worker/stage.h"

extern Stage *cleaner_create(Budget *budget, Scope *scope, Relation rel,
							 const Definition *definition);

#endif
