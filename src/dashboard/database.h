/*
 * database.h
 *	  Runs a named query, and gives its result or its failure as JSON.
 */
#ifndef COD3_DASHBOARD_DATABASE_H
#define COD3_DASHBOARD_DATABASE_H

#include "options.h"

#define NO_CLIENT (-1)

typedef struct Call
{
	const char *sql;
	const char *arguments; /* JSON */
	int client;			   /* a socket whose closing cancels the query, or NO_CLIENT */
	bool bare;			   /* reply with the value alone, which then need not be JSON */
} Call;

typedef enum Outcome
{
	OUTCOME_ANSWERED,
	OUTCOME_REFUSED,	 /* the query raised an error */
	OUTCOME_UNAVAILABLE, /* there is no connection, or no extension */
} Outcome;

typedef struct Reply
{
	Outcome outcome;
	char *json;	   /* {"data": ..., "notices": [...]} or {"error": {...}} */
	char *message; /* of the error, or NULL */
} Reply;

extern void database_open(const DatabaseOptions *options);
extern Reply database_call(const Call *call);
extern void reply_free(Reply *reply);
extern void database_close(void);

extern const struct Query *query_named(const char *name);

#endif
