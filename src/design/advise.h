/*
 * advise.h
 *	  SQL that tells the server what a table's rows already follow.
 */
#ifndef COD3_ADVISE_H
#define COD3_ADVISE_H

#include "design/adviser.h"

extern List *advise(Source *source);

#endif
