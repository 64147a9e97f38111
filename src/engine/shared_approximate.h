/*
 * shared_approximate.h
 *	  Runs an approximate search, with helpers if that takes long.
 */
#ifndef COD3_SHARED_APPROXIMATE_H
#define COD3_SHARED_APPROXIMATE_H

#include "approximate.h"
#include "team.h"

/*
 * Like search_approximately, but the right sides come in any order.  The request has no hooks and
 * no known bounds, and the team hears of the progress.
 */
extern void search_approximately_with(Runtime *runtime, const ApproximateSearch *request,
									  const Team *team);

extern bool approximate_help(const EngineHost *host, const Team *team, void *board);

#endif
