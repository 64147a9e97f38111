/*
 * cliff.h
 *	  Finds the greatest drop in a falling list of scores.
 */
#ifndef COD3_CLIFF_H
#define COD3_CLIFF_H

extern int scores_above_cliff(const double *scores, int count);

#endif
