/*
 * references.h
 *	  Finds the fields that refer to keys, within and between tables.
 *
 * The search goes in steps:
 *
 *	survey.c, targets.c	one pass over each table leaves sketches of its fields, and its keys
 *	pairs.c				names and sketches nominate pairs, which evidence.c scores
 *	property_graph.c	node2vec says how close the two ends of each pair are
 *	containment.c		a second pass counts each pair's matches exactly
 *	copies.c			and shows which pairs only repeat another
 *	rivalry.c			of the pairs that explain the same field, the best wins
 */
#ifndef COD3_KEYS_REFERENCES_H
#define COD3_KEYS_REFERENCES_H

#include "references/collection.h"

#define DEFAULT_MIN_SCORE 0.5

typedef struct ReferenceOptions
{
	List *rels;		 /* OIDs; NIL for the readable tables on the search path */
	List *from_rels; /* NIL for all of those */
	bool compare_values;
	double min_score;
	double min_support;
	const Budget *within; /* the budget of a call that does more than this search, or NULL */
} ReferenceOptions;

/* Shares and strengths from 0 to 1.  The manual explains each. */
typedef struct Evidence
{
	Likeness name;
	double embedding;
	double key_quality;
	double containment; /* of the distinct values */
	double coverage;	/* of the key's values */
	double surprise;
	double key_uniqueness;
} Evidence;

typedef struct Reference
{
	Attribute *from[MAX_KEY_SIZE]; /* one for each part of the key */
	Key *key;
	bool declared;
	bool is_copy; /* of a field of the row that another reference leads to */
	Evidence evidence;
	double score;
	const char *demotion; /* why a rival lowered the score, or NULL */

	/* Exact, once measured. */
	bool measured;
	int64 nvalues;
	int64 orphans;
} Reference;

typedef struct ReferenceSearch
{
	ReferenceOptions options;
	Budget *budget;
	Vocabulary *vocabulary;
	LogicalTapeSet *tapes;
	List *sources;
	List *collections;
	List *references; /* in the end, those that reach min_score, best first */
} ReferenceSearch;

extern ReferenceSearch *find_references(const ReferenceOptions *options);
extern void reference_search_end(ReferenceSearch *search);

/* The steps, and what they share. */
extern void open_collections(ReferenceSearch *search);
extern void nominate_pairs(ReferenceSearch *search);
extern void embed_references(ReferenceSearch *search);
extern List *plan_copy_tests(const ReferenceSearch *search);
extern void measure_references(ReferenceSearch *search, const List *references);
extern void mark_copies(const List *tests);
extern void settle_rivalries(ReferenceSearch *search);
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
