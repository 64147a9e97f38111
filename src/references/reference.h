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

/* A candidate pair of IRIS-DS: some fields, and the key that they may refer to. */
typedef struct Reference
{
	Attribute *from[MAX_KEY_SIZE]; /* one for each part of the key */
	Key *key;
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
