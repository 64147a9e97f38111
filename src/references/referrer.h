/*
 * referrer.h
 *	  A field that may refer, while its candidate pairs are being found.
 */
#ifndef COD3_REFERRER_H
#define COD3_REFERRER_H

#include "references/prefixes.h"
#include "references/probes.h"
#include "references/reference_context.h"

/* A field has one for its values as they are, and one more for each of its prefixes. */
typedef struct Referrer
{
	Attribute *attribute;
	const Prefix *prefix; /* or NULL */
	Probes probes;
	List *singles;	  /* the best References so far */
	List *composites; /* likewise, of those in which it has the most distinct values */
	List *overlaps;	  /* Keys that have some of its values, and hardly by chance */
} Referrer;

extern bool may_pair(const Attribute *from, const Attribute *to, bool share_values);
extern bool shares_rows(const Collection *a, const Collection *b);
extern void offer_pair(const ReferenceContext *context, List **best, int limit,
					   const Reference *reference);

#endif
