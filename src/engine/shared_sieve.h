/*
 * shared_sieve.h
 *	  Runs the sieve on all branches of a plan, with helpers if that takes long.
 */
#ifndef COD3_SHARED_SIEVE_H
#define COD3_SHARED_SIEVE_H

#include "sieve.h"
#include "team.h"

extern Findings *sieve_all(Runtime *runtime, KernelForm form, const PackedRows *rows,
						   const SieveNode *root, SieveLimits limits, const Team *team);

/* A TeamHelp. */
extern bool sieve_help(const EngineHost *host, const Team *team, void *board);

#endif
