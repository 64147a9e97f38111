/*
 * name_evidence.h
 *	  Measures how well a field's name refers to a key, or to the key's table.
 */
#ifndef COD3_NAME_EVIDENCE_H
#define COD3_NAME_EVIDENCE_H

#include "references/collection.h"

#define MAX_ALIASES 4

/* A name by which others may know a part of a key. */
typedef struct KeyAlias
{
	Words words;
	double weight;
	bool in_full;	  /* does it count only if all of its words are matched? */
	bool names_table; /* or only the key, whose name may be that of many tables' fields? */
} KeyAlias;

typedef struct KeyAliases
{
	const Key *key;
	const Attribute *part;
	int naliases;
	KeyAlias aliases[MAX_ALIASES];
} KeyAliases;

typedef struct NameMatch
{
	NameSimilarity similarity;
	bool names_table;
	bool in_context; /* has the referring table's name the words that the field's leaves out? */
} NameMatch;

extern KeyAliases key_aliases(const Key *key, int part);
extern NameMatch name_evidence(Vocabulary *vocabulary, const Attribute *from,
							   const KeyAliases *target);
extern NameSimilarity label_evidence(Vocabulary *vocabulary, const Words *label, const Key *key);
extern bool is_own_identifier(const Attribute *attribute);
extern bool is_outgrown(const Attribute *key);

#endif
