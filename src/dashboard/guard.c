/*
 * guard.c
 *	  Decides whether a request comes from whoever started the program.
 *
 * The token keeps out other users of the machine.  Host and Origin keep out other sites that are
 * open in the same browser, even if the token has leaked.
 */
#include "common.h"

#include <arpa/inet.h>
#include <errno.h>
#include <strings.h>
#include <sys/random.h>

#include "guard.h"

#define MAX_HOST_NAME 256

Guard
guard_create(const char *host)
{
	unsigned char bytes[TOKEN_BYTES];
	Guard guard = {.host = host};

	if (getentropy(bytes, sizeof(bytes)) != 0)
		fatal("could not generate a token: %s", strerror(errno));
	for (int i = 0; i < TOKEN_BYTES; i++)
		snprintf(guard.token + 2 * i, 3, "%02x", bytes[i]);
	return guard;
}

/*
 * A site can make its own name resolve to this machine, but it cannot be "localhost" or a numeric
 * address.  The port is free, because a tunnel may change it.
 */
static bool
is_our_host(const Guard *guard, const char *header)
{
	bool bracketed = header[0] == '[';
	const char *start = bracketed ? header + 1 : header;
	char name[MAX_HOST_NAME];
	struct in6_addr address;

	snprintf(name, sizeof(name), "%.*s", (int) strcspn(start, bracketed ? "]" : ":"), start);
	return inet_pton(bracketed ? AF_INET6 : AF_INET, name, &address) == 1 ||
		   strcasecmp(name, "localhost") == 0 || strcasecmp(name, guard->host) == 0;
}

static bool
is_same_origin(const char *origin, const char *host)
{
	static const char scheme[] = "http://";

	return strncmp(origin, scheme, strlen(scheme)) == 0 &&
		   strcasecmp(origin + strlen(scheme), host) == 0;
}

/* Takes as long wherever the first difference is. */
static bool
is_our_token(const Guard *guard, const char *token)
{
	volatile int difference = 0;

	if (strlen(token) != strlen(guard->token))
		return false;
	for (int i = 0; token[i] != '\0'; i++)
		difference |= token[i] ^ guard->token[i];
	return difference == 0;
}

/* Returns why a request is refused, or NULL. */
const char *
guard_objection(const Guard *guard, const Credentials *credentials)
{
	if (credentials->host == NULL || !is_our_host(guard, credentials->host))
		return "The dashboard does not answer to this host name. "
			   "Open the address that " PROGRAM " printed.";
	if (credentials->origin != NULL && !is_same_origin(credentials->origin, credentials->host))
		return "The dashboard does not answer requests from other sites.";
	if (credentials->token == NULL || !is_our_token(guard, credentials->token))
		return "The token is missing or wrong. Each run of " PROGRAM " has a new one: "
			   "open the whole address that it printed.";
	return NULL;
}
