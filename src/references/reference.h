/*
 * reference.h
 *	  A pair of referring fields and a key, with the evidence for it.
 */
#ifndef COD3_REFERENCE_H
#define COD3_REFERENCE_H

#include "references/collection.h"

/* Shares and strengths from 0 to 1.  The manual explains each. */
typedef struct Evidence
{
	NameSimilarity name;
	double embedding;
	double key_quality;
	double containment; /* of the distinct values */
	double coverage;	/* of the key's values */
	double surprise;
	double key_uniqueness;
} Evidence;

typedef enum ReferenceKind
{
	REFERENCE_PLAIN,
	REFERENCE_POLYMORPHIC, /* other rows of the same field refer to other tables */
	REFERENCE_SIBLING	   /* the two tables only share their parents' keys */
} ReferenceKind;

/* A candidate pair of IRIS-DS: some fields, and the key that they may refer to. */
typedef struct Reference
{
	Attribute *from[MAX_KEY_SIZE]; /* one for each part of the key */
	Key *key;
	ReferenceKind kind;
	Subset subset;		/* of the referring rows */
	const char *prefix; /* that a single referring field has before the key's values, or NULL */
	bool declared;
	bool denormalized; /* is it a copy of a field of the row that another reference leads to? */
	Evidence evidence;
	double score;
	const char *demotion; /* why a better pair lowered the score, or NULL */

	/* Exact, once measured. */
	bool measured;
	int64 nvalues;
	int64 orphans;
} Reference;

extern int compare_references(const ListCell *a, const ListCell *b);

static inline Collection *
referring_collection(const Reference *reference)
{
	return reference->from[0]->collection;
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
