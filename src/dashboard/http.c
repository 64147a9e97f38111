/*
 * http.c
 *	  Serves the page, and answers its queries.
 *
 *	GET /?token=TOKEN		the page
 *	POST /query/NAME		runs a query on the JSON in the body; the token is a bearer token
 *
 * Each client's connection has a thread.
 */
#include "common.h"

#include <errno.h>
#include <microhttpd.h>
#include <netdb.h>
#include <netinet/in.h>
#include <unistd.h>

#include "assets.h"
#include "database.h"
#include "guard.h"
#include "http.h"

#define MAX_BODY (256 * 1024)
#define MAX_CLIENTS 128
#define IDLE_SECONDS 60

#define QUERY_PATH "/query/"
#define BEARER "Bearer "

typedef struct MHD_Connection Client;

/* A query whose arguments are still arriving. */
typedef struct Upload
{
	const Query *query;
	size_t length; /* if this passes MAX_BODY, the rest was dropped */
	char body[MAX_BODY + 1];
} Upload;

static struct MHD_Daemon *server;
static Guard guard;

/* Frees the body.  The page has the rest of its security policy in itself, as a snapshot must. */
static enum MHD_Result
respond(Client *client, unsigned int status, const char *type, char *body)
{
	const char *const headers[][2] = {
		{"Content-Type", type},
		{"Cache-Control", "no-store"},
		{"Content-Security-Policy", "frame-ancestors 'none'"},
		{"Referrer-Policy", "same-origin"},
		{"X-Content-Type-Options", "nosniff"},
	};
	struct MHD_Response *response =
		allocated(MHD_create_response_from_buffer(strlen(body), body, MHD_RESPMEM_MUST_FREE));
	enum MHD_Result result;

	for (size_t i = 0; i < lengthof(headers); i++)
		MHD_add_response_header(response, headers[i][0], headers[i][1]);
	result = MHD_queue_response(client, status, response);
	MHD_destroy_response(response);
	return result;
}

static enum MHD_Result
refuse(Client *client, unsigned int status, const char *reason)
{
	return respond(client, status, "text/plain; charset=utf-8", allocated(strdup(reason)));
}

static enum MHD_Result
send_page(Client *client)
{
	Text page;

	text_open(&page);
	fputs(page_head, page.stream);
	fputs(page_tail, page.stream);
	return respond(client, MHD_HTTP_OK, "text/html; charset=utf-8", text_close(&page));
}

/* A query that the database refuses is still a request that we have answered. */
static enum MHD_Result
send_reply(Client *client, const Upload *upload)
{
	Reply reply;

	if (upload->length > MAX_BODY)
		return refuse(client, 413, "The request is too large.");
	reply = database_call(&(Call){
		.sql = upload->query->sql,
		.arguments = upload->length > 0 ? upload->body : "{}",
		.client = MHD_get_connection_info(client, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd,
	});
	free(reply.message);
	return respond(client, MHD_HTTP_OK, "application/json", reply.json);
}

/* Only the page takes its token from the address, so no link or form can run a query. */
static Credentials
credentials_of(Client *client, bool for_page)
{
	const char *header = MHD_lookup_connection_value(client, MHD_HEADER_KIND, "Authorization");
	Credentials credentials = {
		.host = MHD_lookup_connection_value(client, MHD_HEADER_KIND, "Host"),
		.origin = MHD_lookup_connection_value(client, MHD_HEADER_KIND, "Origin"),
	};

	if (for_page)
		credentials.token = MHD_lookup_connection_value(client, MHD_GET_ARGUMENT_KIND, "token");
	else if (header != NULL && strncmp(header, BEARER, strlen(BEARER)) == 0)
		credentials.token = header + strlen(BEARER);
	return credentials;
}

/* Answers at once, or sets *state to wait for the body. */
static enum MHD_Result
begin_request(Client *client, const char *method, const char *path, void **state)
{
	bool for_page = strcmp(path, "/") == 0;
	Credentials credentials = credentials_of(client, for_page);
	const char *objection = guard_objection(&guard, &credentials);
	const Query *query = NULL;
	Upload *upload;

	if (objection != NULL)
		return refuse(client, MHD_HTTP_FORBIDDEN, objection);
	if (for_page && (strcmp(method, "GET") == 0 || strcmp(method, "HEAD") == 0))
		return send_page(client);
	if (strcmp(method, "POST") == 0 && strncmp(path, QUERY_PATH, strlen(QUERY_PATH)) == 0)
		query = query_named(path + strlen(QUERY_PATH));
	if (query == NULL)
		return refuse(client, MHD_HTTP_NOT_FOUND, "There is nothing at this address.");

	upload = allocated(calloc(1, sizeof(Upload)));
	upload->query = query;
	*state = upload;
	return MHD_YES;
}

/* Called for the headers, for each piece of the body, and once more at its end. */
static enum MHD_Result
handle(void *unused, Client *client, const char *path, const char *method, const char *version,
	   const char *piece, size_t *size, void **state)
{
	Upload *upload = *state;

	if (upload == NULL)
		return begin_request(client, method, path, state);
	if (*size == 0)
		return send_reply(client, upload);

	if (upload->length + *size <= MAX_BODY)
		memcpy(upload->body + upload->length, piece, *size);
	upload->length += *size;
	*size = 0;
	return MHD_YES;
}

static void
end_request(void *unused, Client *client, void **state, enum MHD_RequestTerminationCode why)
{
	free(*state);
}

static int
open_listener(const ListenOptions *options)
{
	struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
	struct addrinfo *addresses;
	int error = getaddrinfo(options->host, options->port, &hints, &addresses);

	if (error != 0)
		fatal("could not find host \"%s\" to listen on: %s", options->host, gai_strerror(error));
	for (const struct addrinfo *address = addresses; address != NULL; address = address->ai_next)
	{
		int listener = socket(address->ai_family, SOCK_STREAM, 0);

		if (listener >= 0 &&
			setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
			bind(listener, address->ai_addr, address->ai_addrlen) == 0 &&
			listen(listener, SOMAXCONN) == 0)
		{
			freeaddrinfo(addresses);
			return listener;
		}
		error = errno;
		if (listener >= 0)
			close(listener);
	}
	fatal("could not listen on port %s of \"%s\": %s", options->port, options->host,
		  strerror(error));
}

/* The address is all that goes to standard output, so that a script can read it. */
static void
announce(int listener, const char *host)
{
	union
	{
		struct sockaddr any;
		struct sockaddr_in v4;
		struct sockaddr_in6 v6;
	} address = {0};
	bool bracketed = strchr(host, ':') != NULL;
	bool v4;

	if (getsockname(listener, &address.any, &(socklen_t){sizeof(address)}) != 0)
		fatal("could not find the port: %s", strerror(errno));
	v4 = address.any.sa_family == AF_INET;
	if (v4 ? ntohl(address.v4.sin_addr.s_addr) >> 24 != IN_LOOPBACKNET
		   : !IN6_IS_ADDR_LOOPBACK(&address.v6.sin6_addr))
		report("warning: other machines can reach \"%s\", and neither the token nor the data is "
			   "encrypted; an SSH tunnel is safer",
			   host);
	printf("http://%s%s%s:%d/?token=%s\n", bracketed ? "[" : "", host, bracketed ? "]" : "",
		   ntohs(v4 ? address.v4.sin_port : address.v6.sin6_port), guard.token);
	fflush(stdout);
}

void
http_start(const ListenOptions *options)
{
	int listener = open_listener(options);

	guard = guard_create(options->host);
	server = MHD_start_daemon(
		MHD_USE_AUTO_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION | MHD_USE_ITC, 0, NULL, NULL,
		handle, NULL, MHD_OPTION_LISTEN_SOCKET, listener, MHD_OPTION_NOTIFY_COMPLETED, end_request,
		NULL, MHD_OPTION_CONNECTION_LIMIT, MAX_CLIENTS, MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS,
		MHD_OPTION_END);
	if (server == NULL)
		fatal("could not start the web server");
	announce(listener, options->host);
}

/* Waits for the requests in progress. */
void
http_stop(void)
{
	MHD_stop_daemon(server);
}
