/*
 * collection.h
 *	  What the search for references remembers of a table.  Its size does not grow with the rows.
 */
#ifndef COD3_COLLECTION_H
#define COD3_COLLECTION_H

#include "references/sketch.h"
#include "schema/identifiers.h"

/* The types of IRIS-DS.  A field of strings that all spell numbers or UUIDs counts as those. */
typedef enum Family
{
	FAMILY_NUMBER,
	FAMILY_TEXT,
	FAMILY_UUID,
	FAMILY_OTHER /* comparable only with columns of the same type */
} Family;

typedef struct Collection Collection;
typedef struct Key Key;

/* A field with scalars, and the statistics of its values. */
typedef struct Attribute
{
	Collection *collection;
	Field *field;
	int number; /* its place in the collection */
	Naming naming;
	FieldFormat format;
	Family family;
	bool plausible; /* as part of a key or a reference; a price or an essay is not */

	int64 nvalues;		/* not counting what is a placeholder in any field */
	int64 nstrings;		/* of those */
	int64 nwhole;		/* whole numbers, however they are written, that are not padded */
	int64 npadded;		/* strings like "007", which are numbers only beside a field of numbers */
	bool oddly_written; /* has it a string like "+7", "7.0" or a UUID in capitals? */
	bool huge;			/* are the numbers that are not counted as whole beyond 64 bits? */
	int64 min;
	int64 max;
	double length; /* the mean, in bytes */
	SketchSummary summary;

	/* These are set as the table's keys are chosen. */
	Key *key;			/* that it makes alone, or NULL */
	List *equal_fields; /* if it is in a key, the Attributes that mostly equal it in its row */
	double hierarchy;	/* from 0 to 1: how well it arranges the rows in a tree by the best key */
} Attribute;

typedef enum SubsetTest
{
	SUBSET_EQUAL,
	SUBSET_UNEQUAL,
	SUBSET_PREFIXED
} SubsetTest;

/* The rows, or the elements, in which a field has a text that passes a test, byte for byte. */
typedef struct Subset
{
	Attribute *attribute; /* NULL for all rows */
	SubsetTest test;
	const char *text;
} Subset;

/* Some fields that are unique, or nearly so, and that references may lead to. */
struct Key
{
	Collection *collection;
	int number;
	int size;
	Attribute *parts[MAX_KEY_SIZE]; /* in field order */
	double score;					/* as an identifier */
	bool selected;
	bool primary;  /* the best, or declared to be */
	bool declared; /* by a unique index */
	Subset subset; /* the kind of row that it identifies */
};

/* A table, under the name that IRIS-DS has for it. */
struct Collection
{
	Source *source;
	Budget *budget;
	int number;	 /* collections are in order of name */
	bool refers; /* are the references from it wanted? */
	Words name;
	Shape *shape;
	List *attributes; /* in field order */
	List *keys;		  /* best first */
};

extern Attribute *collection_find_column(const Collection *collection, AttrNumber attnum);
extern Key *collection_add_key(Collection *collection, Attribute *const *parts, int size);
extern Key *collection_find_key(const Collection *collection, Attribute *const *parts, int size);

#endif
