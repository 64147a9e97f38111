/*
 * denormalized.c
 *	  Finds the pairs that merely repeat a link which another pair makes.
 *
 * An invoice has its customer's id, and also a copy of the customer's address, which happens to
 * be unique among customers.  The address is a copy if id and address together are found in the
 * customers' table, and that is measured like any other reference of two fields.
 */
#include "compat.h"

#include "miscadmin.h"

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

	return link->key->size == 1 && link->key->primary && reference_suits_constraint(link) &&
		   link->key->collection == copy->key->collection && link->from[0] != copy->from[0] &&
		   referring_collection(link) == referring_collection(copy) &&
		   link->score >= DEFAULT_MIN_SCORE && group == copy->from[0]->field->group;
}

/* Returns references to measure with the others, and then to pass to demote_denormalized. */
List *
plan_denormalization_tests(Budget *budget, const List *references)
{
	List *tests = NIL;
	ListCell *outer;
	ListCell *inner;

	foreach(outer, references)
	{
		Reference *copy = lfirst(outer);

		if (copy->key->size > 1 || copy->key->primary || !reference_suits_constraint(copy))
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
demote_denormalized(const List *tests)
{
	ListCell *cell;

	foreach(cell, tests)
	{
		const DenormalizationTest *test = lfirst(cell);
		int64 agreeing = count_matching(&test->together);
		int64 matching = count_matching(test->copy);

		if (test->link->score >= DEFAULT_MIN_SCORE && agreeing > 0 &&
			(double) agreeing >= MIN_AGREEMENT * (double) matching)
			reference_demote(test->copy, OUTRANKED,
							 "it is copied from the row that another field refers to");
	}
}

/* In {"id": 7, "name": "Ann"}, the name follows from the link that the id makes. */
static bool
is_embedded_copy(const Reference *winner, const Reference *other)
{
	const Attribute *link = winner->from[0];
	const Attribute *copy = other->from[0];

	return winner->key->size == 1 && other->key->size == 1 && link->naming.role != ROLE_CONTENT &&
		   copy->naming.role == ROLE_CONTENT && link->naming.variants[VARIANT_NESTED].count > 0 &&
		   link->naming.variants[VARIANT_UNPREFIXED].count == 0 &&
		   copy->field->group != copy->field &&
		   path_unwrapped(link->field->base.path)->parent ==
			   path_unwrapped(copy->field->base.path)->parent;
}

/* Takes the pairs from one table that have not lost so far. */
void
demote_embedded_copies(const List *winners)
{
	ListCell *link;
	ListCell *cell;

	foreach(link, winners)
	{
		CHECK_FOR_INTERRUPTS();
		if (((Reference *) lfirst(link))->score < DEFAULT_MIN_SCORE)
			continue;
		foreach(cell, winners)
			if (is_embedded_copy(lfirst(link), lfirst(cell)))
				reference_demote(lfirst(cell), OUTRANKED, "a neighbouring field makes the link");
	}
}
