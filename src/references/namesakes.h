/*
 * namesakes.h
 *	  Gathers the fields of all tables that have the same name.
 */
#ifndef COD3_NAMESAKES_H
#define COD3_NAMESAKES_H

#include "references/collection.h"

struct Namesakes
{
	List *attributes;
	bool any_repeats; /* is one of them far from unique? */
	double most_distinct;
};

extern void find_namesakes(Budget *budget, const List *collections);

#endif
