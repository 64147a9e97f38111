/*
 * reference.h
 *	  A pair of referring fields and a key, with the evidence for it.
 */
#ifndef COD3_REFERENCE_H
#define COD3_REFERENCE_H

#include "references/collection.h"

/* The values that refer, which may be what follows a prefix. */
typedef struct ValueSpread
{
	double distinct;
	double length; /* the mean, in bytes */
	int64 min;	   /* of the integers, and as far as is known of those that match */
	int64 max;
	bool are_integers; /* mostly */
} ValueSpread;

/* Shares and strengths are from 0 to 1. */
typedef struct Evidence
{
	NameSimilarity name;
	bool names_table; /* as in a NameMatch */
	bool in_context;
	double distance; /* 1 less the cosine under node2vec, once that is measured */
	double key_quality;
	double key_uniqueness;

	bool is_assumed; /* if probes could not tell, the containment is taken for 1 until measured */
	ValueSpread spread;
	double matches;		/* how many distinct values the key has too */
	double containment; /* their share of the field's */
	double coverage;	/* and of the key's */
	double chance;		/* the share that the key would have of a measure with such integers */
	double surprise;
} Evidence;

typedef enum ReferenceKind
{
	REFERENCE_PLAIN,
	REFERENCE_POLYMORPHIC, /* other rows of the same field refer to other tables */
	REFERENCE_SIBLING	   /* the two tables only share their parents' keys */
} ReferenceKind;

/* A candidate pair of IRIS-DS: some fields, and the key that they may refer to. */
struct Reference
{
	Attribute *from[INDEX_MAX_KEYS]; /* one for each part of the key */
	Key *key;
	ReferenceKind kind;
	Subset subset;		/* of the referring rows */
	const char *prefix; /* that a single referring field has before the key's values, or NULL */
	bool declared;
	const Oid
		*operators; /* by part, the constraint's equalities if nothing else can compare them */
	Evidence evidence;
	double score;
	const char *demotion; /* why a better pair lowered the score, or NULL */
	List *wider;		  /* References with these fields and more, to the key's wider ones */
	const Reference *implied_by; /* the second step of a path that says the same, or NULL */

	/* Exact, once measured. */
	bool measured;
	int64 nvalues;
	int64 orphans;
};

extern int compare_references(const ListCell *a, const ListCell *b);
extern int compare_ranks(const ListCell *a, const ListCell *b);
extern double reference_rank(const Reference *reference);
extern void reference_demote(Reference *reference, double factor, const char *reason);
extern Reference *find_pair(const Attribute *from, const Key *key);
extern ValueSpread attribute_spread(const Attribute *attribute);

static inline Collection *
referring_collection(const Reference *reference)
{
	return reference->from[0]->collection;
}

/* The pair must be measured. */
static inline int64
count_matching(const Reference *reference)
{
	return reference->nvalues - reference->orphans;
}

/* Do all rows refer to the whole key with its values as they are, as a constraint demands? */
static inline bool
reference_suits_constraint(const Reference *reference)
{
	return reference->kind == REFERENCE_PLAIN && reference->prefix == NULL &&
		   reference->subset.attribute == NULL && reference->key->subset.attribute == NULL;
}

/* The group that a reference has one value for each member of, or NULL for rows. */
static inline Field *
attributes_group(Attribute *const *attributes, int count)
{
	for (int i = 0; i < count; i++)
		if (attributes[i]->field->group != NULL)
			return attributes[i]->field->group;
	return NULL;
}

#endif
