/*
 * assets.h
 *	  The page and the queries, which build.js turns into C.
 */
#ifndef COD3_DASHBOARD_ASSETS_H
#define COD3_DASHBOARD_ASSETS_H

/* The whole page is these two in a row.  A snapshot has its data between them. */
extern const char page_head[];
extern const char page_tail[];

/* A statement from queries/. */
typedef struct Query
{
	const char *name;
	const char *sql;	  /* from the JSON object $1 to one JSON value */
	const char *followup; /* says what a snapshot needs next, or NULL; see export.c */
} Query;

/* Ends with a NULL name. */
extern const Query queries[];

#endif
