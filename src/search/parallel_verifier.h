/*
 * parallel_verifier.h
 *	  Shares the verifying of candidates against a file with parallel workers.
 */
#ifndef COD3_PARALLEL_VERIFIER_H
#define COD3_PARALLEL_VERIFIER_H

#include "search/file_verifier.h"

extern void parallel_verify(RowFile *rows, Candidates *candidates);

#endif
