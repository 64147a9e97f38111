/*
 * reference.c
 *	  A pair of referring fields and a key, with the evidence for it.
 */
#include "compat.h"

#include "miscadmin.h"

#include "references/reference.h"
#include "references/reference_weights.h"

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
	COMPARE_BY(left->key->number, right->key->number);
	COMPARE_BY(left->kind, right->kind);
	COMPARE_BY(left->prefix != NULL, right->prefix != NULL);
	if (left->subset.attribute == NULL || right->subset.attribute == NULL)
		return 0;
	COMPARE_BY(left->subset.attribute->number, right->subset.attribute->number);
	return strcmp(left->subset.text, right->subset.text);
}

/* The score by which pairs compete.  In a table of orders, "status" is first an order's status. */
double
reference_rank(const Reference *reference)
{
	return reference->declared
			   ? 2 + reference->score
			   : reference->score * (1 + CONTEXT_BONUS * reference->evidence.in_context);
}

int
compare_ranks(const ListCell *a, const ListCell *b)
{
	COMPARE_BY(reference_rank(lfirst(b)), reference_rank(lfirst(a)));
	return compare_references(a, b);
}

/* Only the first reason counts. */
void
reference_demote(Reference *reference, double factor, const char *reason)
{
	if (reference->declared || reference->demotion != NULL)
		return;
	reference->score *= factor;
	reference->demotion = reason;
}

/* The pair of a field with a key that is not polymorphic, or NULL. */
Reference *
find_pair(const Attribute *from, const Key *key)
{
	ListCell *cell;

	foreach(cell, from->pairs)
		if (((Reference *) lfirst(cell))->key == key &&
			((Reference *) lfirst(cell))->kind == REFERENCE_PLAIN)
			return lfirst(cell);
	return NULL;
}

ValueSpread
attribute_spread(const Attribute *attribute)
{
	const ValueSums *counts = &attribute->counts;

	return (ValueSpread){attribute->summary.distinct, attribute->length, counts->min, counts->max,
						 (counts->whole + counts->padded) * 2 > attribute->nvalues};
}
