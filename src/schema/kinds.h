/*
 * kinds.h
 *	  Splits the rows of a shape into kinds, by the field that tells which other fields they have.
 */
#ifndef COD3_KINDS_H
#define COD3_KINDS_H

#include "fields/coder.h"
#include "schema/shape.h"

/* The rows that have one value of the discriminator, or that have none. */
typedef struct Kind
{
	char *value;  /* as JSON; NULL for the rows that have none */
	char *label;  /* the same as plain text, to make names from */
	char *filter; /* SQL that is true of just these rows, and never raises an error */

	/* Learned from these rows alone, with a tree and maps of its own.  It scans only them. */
	Shape *shape;
	Visitor visitor; /* which saw them, if it has a function for values */

	/* Private to kinds.c. */
	const struct Kinds *kinds;
	RowSink learner; /* all zero once the shape has been learned */
} Kind;

typedef struct Kinds
{
	Field *discriminator; /* of the whole shape; a column or a path outside of arrays and maps */
	List *kinds;		  /* at least two, the largest first */

	/* Private to kinds.c. */
	Shape *whole;
	List *steps;
	Coder *coder;
	List *by_code;
} Kinds;

/* Prepares a kind's shape before its first row, and returns the visitor that is to learn it. */
typedef Visitor (*KindPreparer)(void *arg, Shape *shape);

extern Kinds *find_kinds(Shape *shape, KindPreparer prepare, void *arg);
extern Kind *kind_of_row(const Kinds *kinds, Row *row);
extern List *kind_fields(const Kind *kind);

#endif
