/*
 * path_tree.h
 *	  The paths that have been met in a scope's columns.
 *
 * The tree only gives each path an identity: a node, which never moves, and a small number.  What
 * is counted at a path is kept in a FieldTable, and several tables can share one tree.
 */
#ifndef COD3_PATH_TREE_H
#define COD3_PATH_TREE_H

#include "fields/column.h"
#include "fields/dictionary.h"
#include "fields/field_name.h"

/* The most steps that a path may have. */
#define MAX_PATH_DEPTH 100

typedef enum PathStep
{
	STEP_COLUMN,
	STEP_KEY,
	STEP_ELEMENTS, /* [*] */
	STEP_ANY_KEY   /* .*, the keys of a map that are not among its members */
} PathStep;

typedef struct PathNode
{
	struct PathNode *parent; /* NULL for a column */
	struct PathNode *group;	 /* the nearest [*] or .* at or above it; NULL if a row has one value */
	const ScopeColumn *column;
	Image key;			/* of a STEP_KEY; also a C string */
	uint32 number;		/* for indexing arrays; it is reused once the node has been removed */
	int holders;		/* those who count at this path, and so keep the node in the tree */
	uint32 longest_key; /* that a walk has met at a STEP_ANY_KEY, in bytes */
	uint8 step;			/* a PathStep */
	uint8 nsteps;		/* below the column */
	uint8 verdict;		/* a PathVerdict */
	bool pinned;		/* a column, or named by the scope, and so never removed */

	/* The STEP_KEY children, in no order unless path_sort_members has been called. */
	int nmembers;
	struct PathNode **members;
	struct PathNode *elements;
	struct PathNode *any_key; /* set if the object is a map */

	/* The keys that last came first in this object, and next after this key.  Only guesses. */
	struct PathNode *likely_first;
	struct PathNode *likely_next;
} PathNode;

typedef struct PathTree
{
	Budget *budget;
	int ncolumns;
	PathNode **roots; /* by the column's position */
	int *sizes;		  /* likewise, the number of nodes */

	/* Private to path_tree.c. */
	struct members_hash *members;
	uint32 nnumbers; /* that have ever been in use */
	uint32 *free_numbers;
	Size nfree;
	Size free_capacity;
	Size prune_at;
} PathTree;

/* Decides whether a member stays.  It may change the tree, but not the other members. */
typedef bool (*MemberFilter)(void *arg, PathNode *member);

extern PathTree *path_tree_create(Budget *budget, const ScopeColumn *columns, int ncolumns);
extern void path_tree_prune(PathTree *tree);
extern void path_tree_prune_now(PathTree *tree);
extern const PathNode *path_tree_widest(const PathTree *tree);
extern void path_check_depth(const PathTree *tree, const PathNode *parent);

/* These two return NULL if the tree lacks the path. */
extern PathNode *path_find_member(const PathTree *tree, const PathNode *parent, Image key);
extern PathNode *path_find(const PathTree *tree, const FieldName *name);

/* These add the path if the tree lacks it. */
extern PathNode *path_member(PathTree *tree, PathNode *parent, Image key);
extern PathNode *path_elements(PathTree *tree, PathNode *parent);
extern PathNode *path_any_key(PathTree *tree, PathNode *parent);
extern PathNode *path_enter(PathTree *tree, const ScopeColumn *column, const List *steps);

extern void path_filter_members(PathTree *tree, PathNode *parent, MemberFilter keep, void *arg);
extern void path_sort_members(PathNode *parent);

extern bool path_contains(const PathNode *outer, const PathNode *inner);
extern FieldName path_field_name(const PathNode *path);
extern FieldName *path_copy_name(const PathNode *path);
extern char *path_format(const PathNode *path);
extern Size path_name_length(const PathNode *path);

static inline bool
path_has_key(const PathNode *member, Image key)
{
	return member->key.length == key.length &&
		   memcmp(member->key.bytes, key.bytes, key.length) == 0;
}

/* The column's name or the key, or NULL for [*] and .*. */
static inline const char *
path_step_name(const PathNode *path)
{
	return path->step == STEP_COLUMN ? path->column->name
		   : path->step == STEP_KEY	 ? path->key.bytes
									 : NULL;
}

#endif
