/*
 * stand_in.h
 *	  What a long string is counted as: its beginning and its SHA-256 digest.
 */
#ifndef COD3_STAND_IN_H
#define COD3_STAND_IN_H

#include "fields/image.h"

/* How many characters of a value are shown. */
#define SHOWN_LENGTH 80

extern text *stand_in_for(Image string);
extern bool cut_stand_in(Image *string);

#endif
