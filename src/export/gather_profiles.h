/*
 * gather_profiles.h
 *	  Adds to a table's model what one scan shows: paths, profiles and an identifier.
 */
#ifndef COD3_GATHER_PROFILES_H
#define COD3_GATHER_PROFILES_H

#include "export/model.h"
#include "rows/source.h"

extern void gather_profiles(ModelTable *table, Source *source, Budget *budget);

#endif
