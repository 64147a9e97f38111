/*
 * batch_join.h
 *	  Validates the dependencies against many new rows at once.
 */
#ifndef COD3_BATCH_JOIN_H
#define COD3_BATCH_JOIN_H

#include "insertion.h"

extern bool join_new_paths(Inserter *inserter, Work deadline);

#endif
