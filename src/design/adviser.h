/*
 * adviser.h
 *	  What the kinds of advice share: the table in question, and the advice so far.
 */
#ifndef COD3_ADVISER_H
#define COD3_ADVISER_H

#include "references/reference_search.h"
#include "rows/source.h"
#include "support/object_names.h"

typedef struct Advice
{
	const char *kind;
	double score; /* from 0 to 1 */
	char *reason;
	char *statement;
} Advice;

typedef struct Adviser
{
	Source *source;
	Relation rel;
	char *table; /* as SQL */
	List *advice;
	NameSet *names;					/* those of the objects that the advice creates */
	List *references;				/* Bitmapsets: the columns of each foreign key that it adds */
	ReferenceSearch *shared_search; /* of several tables, this one among them; or NULL */
} Adviser;

extern void add_advice(Adviser *adviser, const char *kind, double score, char *reason,
					   char *statement);
extern bool will_have_foreign_key(const Adviser *adviser, const Bitmapset *attnums);
extern char *name_stem(const List *names);
extern char *hashed_label(Relation rel, const List *names, const char *label);
extern const char *name_label(Relation rel, const List *names, const char *label);

#endif
