/*
 * flat_relation.h
 *	  The views or tables that hold the values of a relation's documents.
 */
#ifndef COD3_FLAT_RELATION_H
#define COD3_FLAT_RELATION_H

#include "fields/safe_sql.h"
#include "schema/kinds.h"
#include "support/object_names.h"

typedef struct FlattenOptions
{
	const char *target;
	bool materialize;
	const char *filter;	   /* or NULL */
	const char *latest_by; /* a field's name, or NULL to keep all rows */
	List *key;			   /* the names of the fields that latest_by goes by; NIL to find them */
	bool by_kind;
} FlattenOptions;

/* A column that ties the rows of a relation to those of its children. */
typedef struct Link
{
	const char *name;
	Oid type;
	const ScopeColumn *column; /* if it is part of the source's primary key */
	const char *sql;		   /* that computes it, if it stands in for a primary key */
	bool is_varlena;		   /* is that column of a type whose length varies? */
	Size longest;			   /* if so, and for tables: the bytes of its longest value */
} Link;

/* A column for the scalars at one path. */
typedef struct FlatColumn
{
	const char *name;
	const char *misfits_name; /* of the text column beside it, if has_misfits */
	const PathNode *path;	  /* outside any of MongoDB's wrappers */
	const PathNode *field;	  /* the same, or the one wrapper that has all the values */
	List *keys;				  /* that lead to it from its document */
	FieldFormat format;
	bool has_misfits; /* or placeholders */
	int64 nvalues;
	int width; /* for a table: the most bytes that it took in a heap row */
} FlatColumn;

/* A link for a foreign key: the key that a text column has behind a prefix, as in Patient/7. */
typedef struct KeyColumn
{
	const char *name;
	const FlatColumn *text;
	const char *prefix;
	HiddenType type;
} KeyColumn;

/* What a relation reads in each row: a json or jsonb column, or a member of an array or a map. */
typedef struct FlatDocument
{
	const PathNode *root;
	List *columns;	/* FlatColumn */
	List *children; /* FlatRelation */
	const char *remainder_name;
} FlatDocument;

typedef struct FlatRelation
{
	const char *name; /* not quoted */
	List *words;	  /* that its name is made from */
	List *links;	  /* Link; a child's are its parent's and one more */
	List *documents;  /* FlatDocument; a child has one */

	/* Of a relation for the source's rows. */
	const Kind *kind;	/* NULL for the root, which has the rows of no other relation */
	List *business_key; /* the FieldNames by which it keeps only the latest rows, or NIL */

	/* Of a child. */
	struct FlatRelation *parent;
	const PathNode *group; /* its [*] or .* */
	List *keys;			   /* that lead to the array or the map from the parent's document */
	int64 nvalues;		   /* in it and below it */

	/* Of a table. */
	bool has_long_links; /* which are too many or too long for a primary key */
	List *key_columns;	 /* KeyColumn */
	int spare_columns;	 /* how many of those it has room for */
	List *unique_keys;	 /* each a String with the SQL for a list of columns */
	List *foreign_keys;	 /* likewise */
	List *constraints;	 /* statements that follow those for its own key */
} FlatRelation;

typedef struct FlatPlan
{
	FlattenOptions options;
	Source *source;
	Shape *shape;	 /* of all rows */
	Kinds *kinds;	 /* or NULL */
	List *row_links; /* Link */
	List *relations; /* FlatRelation, each before its children */
	NameSet *relation_names;

	/* What the scans showed of sizes. */
	int64 most_values;		/* that one row has outside of arrays and maps */
	bool *is_often_toasted; /* by the position of a column */

	/* For latest_by. */
	const char *recency_sql; /* greater for a later row */
	bool key_spans_kinds;

	/* Columns that the queries use inside, named apart from the source's. */
	const char *member_name;
	const char *rank_name;
	const char **document_names; /* by the position of a column */
} FlatPlan;

static inline const FlatRelation *
flat_topmost(const FlatRelation *relation)
{
	while (relation->parent != NULL)
		relation = relation->parent;
	return relation;
}

/* Is it a child for the entries of a map? */
static inline bool
flat_is_map(const FlatRelation *relation)
{
	return relation->parent != NULL && relation->group->step == STEP_ANY_KEY;
}

static inline bool
is_id_key(const char *key)
{
	return pg_strcasecmp(key + (key[0] == '_'), "id") == 0;
}

/* Is a column of the source among the relation's links? */
static inline bool
is_linked_by(const FlatRelation *relation, const ScopeColumn *column)
{
	ListCell *cell;

	foreach(cell, relation->links)
		if (((const Link *) lfirst(cell))->column == column)
			return true;
	return false;
}

#endif
