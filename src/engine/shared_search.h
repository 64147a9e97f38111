/*
 * shared_search.h
 *	  Searches for the whole answer, with helpers if that takes long.
 */
#ifndef COD3_SHARED_SEARCH_H
#define COD3_SHARED_SEARCH_H

#include "negative_cover.h"
#include "positive_cover.h"
#include "team.h"

extern void search_all(NegativeCover *negative, PositiveCover *positive, PathId first_unproven,
					   const Team *team, double *progress);

/* A TeamHelp.  The host frees its memory afterwards. */
extern bool search_help(const EngineHost *host, const Team *team, void *board);

#endif
