/*
 * suggest.h
 *	  Finds the rules that some tables are likely to go on following.
 */
#ifndef COD3_SUGGEST_H
#define COD3_SUGGEST_H

#include "nodes/pg_list.h"

#include "suggest/suggestion.h"

extern List *suggest_rules(List *rels);

#endif
