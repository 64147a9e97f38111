/*
 * advice_keys.h
 *	  The advice that follows from keys: unique constraints and foreign keys.
 */
#ifndef COD3_ADVICE_KEYS_H
#define COD3_ADVICE_KEYS_H

#include "design/adviser.h"

extern void advise_unique(Adviser *adviser);
extern void advise_foreign_keys(Adviser *adviser);

#endif
