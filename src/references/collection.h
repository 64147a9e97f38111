/*
 * collection.h
 *	  What the search for references remembers of a table.  Its size does not grow with the rows.
 */
#ifndef COD3_COLLECTION_H
#define COD3_COLLECTION_H

#include "references/sketch.h"
#include "schema/identifiers.h"

/* The types of IRIS-DS.  A field of strings that all spell one of them counts as that. */
typedef enum Family
{
	FAMILY_NUMBER,
	FAMILY_TEXT,
	FAMILY_UUID,
	FAMILY_TIME,
	FAMILY_OTHER /* comparable only with columns of the same type */
} Family;

typedef struct Collection Collection;
typedef struct Key Key;
typedef struct Namesakes Namesakes;
typedef struct Reference Reference;

/* Sums over a field's values, less those that are placeholders in every field. */
typedef struct ValueSums
{
	int64 values;
	int64 strings;
	int64 bytes;
	int64 whole;  /* whole numbers of 64 bits, however they are written, that are not padded */
	int64 padded; /* strings like "007", which are numbers only beside a field of numbers */
	int64 huge;	  /* whole numbers beyond 64 bits */
	int64 odd;	  /* strings like "+7", "7.0" or a UUID in capitals */
	int64 spaced; /* other strings that end in spaces */
	int64 min;	  /* of the whole and padded ones */
	int64 max;
} ValueSums;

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

	ValueSums counts;
	int64 nvalues; /* not counting any of the field's placeholders */
	double length; /* the mean, in bytes */
	SketchSummary summary;

	/* These are set as the table's keys are chosen. */
	Key *key;			/* that it makes alone for all rows, or NULL */
	List *equal_fields; /* if it is in a key, the Attributes that mostly equal it in its row */
	double hierarchy;	/* from 0 to 1: how well it arranges the rows in a tree by the best key */

	/* These depend on the other tables, and each search sets them anew. */
	Namesakes *namesakes;
	List *pairs;	   /* the References of this field alone, best first */
	Reference *parent; /* the one of those that stands for all its rows, or NULL */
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
	Attribute *parts[INDEX_MAX_KEYS]; /* in field order */
	Words name;						  /* of the table, or of the kind of row */
	bool selected;
	bool primary;	 /* the best, or declared to be */
	bool declared;	 /* by a unique index */
	bool owned;		 /* is its one field named as the key of these rows, or just "id"? */
	bool repeats;	 /* has it the duplicates of records that were loaded again? */
	bool is_inexact; /* has it a few duplicates for any other reason? */
	bool is_of_kind;
	const char *label; /* of that kind */
	Subset subset;	   /* the rows of its kind, unless no others have the field */
	List *wider;	   /* the Keys that it may be a part of, seldom among the collection's */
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

extern void collection_set_names(Collection *collection, Vocabulary *vocabulary);
extern int compare_collections(const ListCell *a, const ListCell *b);
extern Attribute *collection_find_column(const Collection *collection, AttrNumber attnum);
extern Key *collection_add_key(Collection *collection, Attribute *const *parts, int size);
extern Key *collection_find_key(const Collection *collection, Attribute *const *parts, int size);
extern int count_shared_fields(Attribute *const *a, int a_size, Attribute *const *b, int b_size);
extern bool subsets_equal(const Subset *a, const Subset *b);

/* Numbers such as 20240131 are times too, beside a field of times. */
static inline bool
holds_times(const Attribute *attribute)
{
	return attribute->family == FAMILY_TIME || format_has_digit_times(&attribute->format);
}

#endif
