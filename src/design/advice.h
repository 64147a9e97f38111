/*
 * advice.h
 *	  SQL that tells the server what a table's rows already follow.
 *
 * Candidates come from the monitor's rows.  A constraint binds all rows, so each is first put to
 * the whole table, in the very terms of its statement.
 */
#ifndef COD3_ADVICE_H
#define COD3_ADVICE_H

#include "repairs/ranking.h"

typedef struct Advice
{
	const char *kind;
	char *reason;
	char *statement;
} Advice;

/* One left side, with the best of the rules that have it. */
typedef struct Determinant
{
	const Fit *fit; /* of the first of them */
	List *lhs;		/* field numbers */
	List *rhs;
} Determinant;

typedef struct Adviser
{
	Source *source;
	Relation rel;
	char *table; /* as SQL */
	List *advice;
	List *names; /* Strings: those of the objects that it creates */
} Adviser;

extern List *advise(Source *source);

/* The kinds of advice. */
extern void advise_statistics(Adviser *adviser, const Sheet *sheet, const Ranking *ranking);
extern void advise_lookup_tables(Adviser *adviser, const Sheet *sheet, const Ranking *ranking);
extern void advise_unique(Adviser *adviser);
extern void advise_foreign_keys(Adviser *adviser);

/* What they share. */
extern void add_advice(Adviser *adviser, const char *kind, char *reason, char *statement);
extern List *group_by_left_side(const Ranking *ranking, double min_merit, double max_error);
extern List *sheet_field_names(const Sheet *sheet, const List *fields);
extern List *sheet_field_sql(const Sheet *sheet, const List *fields);
extern char *name_stem(const List *names);
extern bool column_is_sortable(Relation rel, AttrNumber attnum);
extern int64 query_count(const char *sql);
extern bool could_be_key(Relation rel, const List *expressions, const List *dependents);
extern List *index_expressions(Relation rel, const List *names);
extern Expr *column_index_expression(Relation rel, AttrNumber attnum);
extern bool has_unique_index(Relation rel, const List *names, bool to_refer_to);
extern bool has_foreign_key(Relation rel, const Bitmapset *attnums);

#endif
