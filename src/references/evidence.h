/*
 * evidence.h
 *	  Weighs what names and values say about a pair.
 */
#ifndef COD3_KEYS_EVIDENCE_H
#define COD3_KEYS_EVIDENCE_H

#include "references/references.h"

#define MAX_ALIASES 4

/* A name by which others may know a part of a key. */
typedef struct KeyName
{
	Words words;
	double weight;
	bool in_full; /* does it count only if all of its words are matched? */
} KeyName;

typedef struct Target
{
	const Key *key;
	const Attribute *part;
	int naliases;
	KeyName aliases[MAX_ALIASES];
} Target;

extern Target target_of(const Key *key, int part);
extern Likeness name_evidence(Vocabulary *vocabulary, const Attribute *from, const Target *target);
extern bool is_own_identifier(const Attribute *attribute);
extern void reference_score(Reference *reference, bool compare_values);

#endif
