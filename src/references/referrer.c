/*
 * referrer.c
 *	  A field that may refer, while its candidate pairs are being found.
 */
#include "compat.h"

#include "catalog/pg_inherits.h"

#include "references/comparison.h"
#include "references/reference_weights.h"
#include "references/referrer.h"

/* Rule 1 of IRIS-DS, except that fields of different families may pair if they share a value. */
bool
may_pair(const Attribute *from, const Attribute *to, bool share_values)
{
	return (from->family == to->family || share_values || (holds_times(from) && holds_times(to))) &&
		   (from->family != FAMILY_OTHER || from->field->type.id == to->field->type.id) &&
		   (from == to || !list_member_ptr(to->equal_fields, from)) &&
		   choose_comparison(from, to) != COMPARE_NEVER;
}

/* A table's rows are also its parent's, and do not refer to themselves there. */
bool
shares_rows(const Collection *a, const Collection *b)
{
	Form_pg_class left = a->source->rel->rd_rel;
	Form_pg_class right = b->source->rel->rd_rel;

	return a != b && ((left->relhassubclass && typeInheritsFrom(right->reltype, left->reltype)) ||
					  (right->relhassubclass && typeInheritsFrom(left->reltype, right->reltype)));
}

/* Puts a copy of a scored pair among the best few, if it belongs there and is worth measuring. */
void
offer_pair(const ReferenceContext *context, List **best, int limit, const Reference *reference)
{
	if (reference->score < MIN_CANDIDATE_SCORE ||
		reference->score < ESTIMATE_MARGIN * Min(context->options.min_score, DEFAULT_MIN_SCORE) ||
		(list_length(*best) == limit && reference_rank(reference) <= reference_rank(llast(*best))))
		return;
	if (list_length(*best) < limit)
		*best = lappend(*best, budget_resize(context->budget, NULL, sizeof(Reference)));
	*(Reference *) llast(*best) = *reference;
	list_sort(*best, compare_ranks);
}
