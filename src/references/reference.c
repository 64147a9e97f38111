/*
 * reference.c
 *	  A pair of referring fields and a key, with the evidence for it.
 */
#include "compat.h"

#include "miscadmin.h"

#include "references/reference.h"

#define COMPARE_BY(a, b) \
	do \
	{ \
		if ((a) != (b)) \
			return (a) < (b) ? -1 : 1; \
	} while (0)

/* Best first, in an order that depends on nothing but the names and the data. */
int
compare_references(const ListCell *a, const ListCell *b)
{
	const Reference *left = lfirst(a);
	const Reference *right = lfirst(b);

	CHECK_FOR_INTERRUPTS();
	COMPARE_BY(right->score, left->score);
	COMPARE_BY(referring_collection(left)->number, referring_collection(right)->number);
	for (int i = 0; i < Min(left->key->size, right->key->size); i++)
		COMPARE_BY(left->from[i]->number, right->from[i]->number);
	COMPARE_BY(left->key->size, right->key->size);
	COMPARE_BY(left->key->collection->number, right->key->collection->number);
	return left->key->number - right->key->number;
}
