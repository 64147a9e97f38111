/*
 * property_graph.h
 *	  Builds the property graph of IRIS-DS for each candidate pair, and embeds it.
 */
#ifndef COD3_PROPERTY_GRAPH_H
#define COD3_PROPERTY_GRAPH_H

#include "references/reference.h"

extern void embed_references(Budget *budget, Vocabulary *vocabulary, const List *references);

#endif
