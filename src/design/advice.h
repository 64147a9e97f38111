/*
 * advice.h
 *	  SQL that tells the server what a table's rows already follow.
 */
#ifndef COD3_ADVICE_H
#define COD3_ADVICE_H

#include "design/adviser.h"

extern List *advise(Source *source);

#endif
