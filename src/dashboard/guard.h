/*
 * guard.h
 *	  Decides whether a request comes from whoever started the program.
 */
#ifndef COD3_DASHBOARD_GUARD_H
#define COD3_DASHBOARD_GUARD_H

#define TOKEN_BYTES 16

typedef struct Guard
{
	char token[2 * TOKEN_BYTES + 1];
	const char *host; /* the name that we listen on */
} Guard;

/* What a request says of itself.  Any part may be NULL. */
typedef struct Credentials
{
	const char *host;
	const char *origin;
	const char *token;
} Credentials;

extern Guard guard_create(const char *host);
extern const char *guard_objection(const Guard *guard, const Credentials *credentials);

#endif
