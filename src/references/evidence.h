/*
 * evidence.h
 *	  Combines what names and values say about a pair into its score.
 */
#ifndef COD3_EVIDENCE_H
#define COD3_EVIDENCE_H

#include "references/reference.h"

extern void reference_score(Reference *reference, bool compare_values);

#endif
