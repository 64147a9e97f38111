/*
 * collection.h
 *	  What the search for references remembers of a table.  Its size does not grow with the rows.
 */
#ifndef COD3_KEYS_COLLECTION_H
#define COD3_KEYS_COLLECTION_H

#include "references/sketch.h"
#include "schema/identifiers.h"

/* The paper's types, with hidden ones brought out. */
typedef enum Family
{
	FAMILY_NUMBER,
	FAMILY_TEXT,
	FAMILY_UUID,
	FAMILY_OTHER /* comparable only with columns of the same type */
} Family;

typedef struct Collection Collection;
typedef struct Key Key;

/* A field with scalars. */
typedef struct Attribute
{
	Collection *collection;
	Field *field;
	int number; /* its place in the collection */
	Naming naming;
	Family family;
	bool plausible; /* as part of a key or a reference; a price or an essay is not */

	int64 nvalues;		/* less empty strings */
	int64 nwhole;		/* whole numbers, however they are written, less the next */
	int64 npadded;		/* strings like "007", which are numbers only beside a field of numbers */
	bool oddly_written; /* has it a string like "+7", "7.0" or a UUID in capitals? */
	bool huge;			/* are the numbers that are not counted as whole beyond 64 bits? */
	int64 min;
	int64 max;
	double length; /* the mean, in bytes */
	Summary summary;

	Key *key;		  /* that it makes alone, or NULL */
	List *copies;	  /* if it is in a key, the Attributes that mostly equal it in the same row */
	double hierarchy; /* from 0 to 1: how well it arranges the rows in a tree by the primary key */
} Attribute;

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
	bool borrowed; /* does its one field itself refer to a key? */
};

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

/* Some of a table's rows, as hashes.  It lasts only until the table's keys are chosen. */
typedef struct RowSample
{
	Budget *budget;
	uint32 nrows;
	uint32 nleading; /* so many of them are the table's first rows, in order */
	uint32 **hashes; /* by attribute, or NULL for it; then by row, with 0 for no value */
} RowSample;

extern RowSample survey_collection(Collection *collection, LogicalTapeSet *tapes);
extern void choose_keys(Collection *collection, const RowSample *sample, double min_support);
extern Attribute *column_attribute(const Collection *collection, AttrNumber attnum);
extern Key *find_key(const Collection *collection, Attribute *const *parts, int size);

#endif
