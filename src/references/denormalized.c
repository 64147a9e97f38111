/*
 * denormalized.c
 *	  Finds the pairs that merely repeat a link which another pair makes.
 *
 * An invoice has its customer's id, and also a copy of the customer's address, which happens to
 * be unique among customers.  The address is a copy if id and address together are found in the
 * customers' table, and that is measured like any other reference of two fields.
 */
#include "compat.h"

#include "references/denormalized.h"
#include "references/reference_weights.h"

/* Starts with the pair of two fields, so that a list of these can be measured. */
typedef struct DenormalizationTest
{
	Reference together;
	Key key;
	const Reference *link;
	Reference *copy;
} DenormalizationTest;

static bool
may_be_copy(const Reference *link, const Reference *copy)
{
	const Field *group = link->from[0]->field->group;

	return link->key->size == 1 && link->key->primary &&
		   link->key->collection == copy->key->collection && link->from[0] != copy->from[0] &&
		   referring_collection(link) == referring_collection(copy) &&
		   link->score >= DEFAULT_MIN_SCORE && group == copy->from[0]->field->group;
}

/* Returns references to measure with the others, and then to pass to mark_denormalized. */
List *
plan_denormalization_tests(Budget *budget, const List *references)
{
	List *tests = NIL;
	ListCell *outer;
	ListCell *inner;

	foreach(outer, references)
	{
		Reference *copy = lfirst(outer);

		if (copy->key->size > 1 || copy->key->primary)
			continue;
		budget_poll(budget);
		foreach(inner, references)
		{
			const Reference *link = lfirst(inner);
			DenormalizationTest *test;

			if (!may_be_copy(link, copy))
				continue;
			test = budget_resize(budget, NULL, sizeof(DenormalizationTest));
			*test = (DenormalizationTest){
				{{link->from[0], copy->from[0]}, &test->key},
				{.size = 2, .parts = {link->key->parts[0], copy->key->parts[0]}},
				link,
				copy};
			tests = lappend(tests, test);
		}
	}
	return tests;
}

/* The references must have their final scores. */
void
mark_denormalized(const List *tests)
{
	ListCell *cell;

	foreach(cell, tests)
	{
		const DenormalizationTest *test = lfirst(cell);
		int64 agreeing = test->together.nvalues - test->together.orphans;
		int64 matching = test->copy->nvalues - test->copy->orphans;

		if (test->link->score >= DEFAULT_MIN_SCORE && agreeing > 0 &&
			(double) agreeing >= MIN_AGREEMENT * (double) matching)
			test->copy->denormalized = true;
	}
}
