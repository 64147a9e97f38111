/*
 * database.c
 *	  Runs a named query, and gives its result or its failure as JSON.
 *
 * The server builds the JSON and reads the arguments, so this program parses neither.  What a
 * browser sends reaches SQL only as a parameter.
 */
#include "common.h"

#include <poll.h>
#include <sys/socket.h>

#include "assets.h"
#include "database.h"
#include "pool.h"

#define POLL_MS 100

/* A query is abandoned if it outlasts this many requests to cancel it. */
#define MAX_CANCELS 20

/*
 * Each query has a transaction and leaves no setting behind, as a connection pooler needs.  Under
 * a stricter isolation level cod3 would compute every answer from scratch.  The search path keeps
 * other users' functions out of our queries.  The lock timeout keeps a change of settings from
 * queueing behind a long transaction, and others behind it.  The extension may be created or
 * dropped at any time, so it is looked up anew.
 */
static const char begin_query[] =
	"BEGIN ISOLATION LEVEL READ COMMITTED;"
	"SET LOCAL search_path = pg_catalog, pg_temp;"
	"SET LOCAL IntervalStyle = postgres;"
	"SET LOCAL jit = off;"
	"SELECT set_config('lock_timeout', '5s', true) WHERE current_setting('lock_timeout') = '0';"
	"SELECT extnamespace::regnamespace FROM pg_extension WHERE extname = 'cod3'";

static const char find_sources[] =
	"SELECT (pg_catalog.pg_identify_object('pg_catalog.pg_class'::pg_catalog.regclass,"
	" $1::pg_catalog.regclass, 0)).identity";

/* The quoted name of the table of --sources, or a relation like it with no rows. */
static char *sources;
static const char no_sources[] = "(SELECT ''::text AS source, true AS enabled, 0 AS rate LIMIT 0)";

/* An error or a notice. */
typedef struct Message
{
	const char *kind; /* what the page goes by */
	const char *code;
	const char *message;
	const char *detail;
	const char *hint;
} Message;

const Query *
query_named(const char *name)
{
	for (const Query *query = queries; query->name != NULL; query++)
		if (strcmp(query->name, name) == 0)
			return query;
	return NULL;
}

void
database_open(const DatabaseOptions *options)
{
	PGconn *connection;
	PGresult *result;

	pool_open(options);
	if (options->sources == NULL)
		return;
	connection = pool_take();
	result = PQexecParams(connection, find_sources, 1, NULL, &options->sources, NULL, NULL, 0);
	if (PQresultStatus(result) != PGRES_TUPLES_OK)
	{
		const char *message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);

		fatal("could not find the table of --sources: %s",
			  message != NULL ? message : PQerrorMessage(connection));
	}
	sources = allocated(strdup(PQgetvalue(result, 0, 0)));
	PQclear(result);
	pool_give_back(connection);
}

void
database_close(void)
{
	pool_close();
	free(sources);
}

static void
put_message(FILE *stream, const Message *message)
{
	const char *const members[][2] = {{"kind", message->kind},
									  {"code", message->code},
									  {"message", message->message},
									  {"detail", message->detail},
									  {"hint", message->hint}};

	for (size_t i = 0; i < lengthof(members); i++)
	{
		fprintf(stream, "%s\"%s\": ", i == 0 ? "{" : ", ", members[i][0]);
		put_json_string(stream, members[i][1]);
	}
	fputc('}', stream);
}

static Message
message_of(const PGresult *result)
{
	const char *primary = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);

	return (Message){
		.kind = "sql",
		.code = PQresultErrorField(result, PG_DIAG_SQLSTATE),
		.message = primary != NULL ? primary : "the query was abandoned",
		.detail = PQresultErrorField(result, PG_DIAG_MESSAGE_DETAIL),
		.hint = PQresultErrorField(result, PG_DIAG_MESSAGE_HINT),
	};
}

static Reply
reply_failure(Outcome outcome, const Message *error)
{
	Text json;

	text_open(&json);
	fputs("{\"error\": ", json.stream);
	put_message(json.stream, error);
	fputc('}', json.stream);
	return (Reply){outcome, text_close(&json), allocated(strdup(error->message))};
}

/* The result may be NULL. */
static Reply
reply_error(PGconn *connection, const PGresult *result)
{
	Message error = message_of(result);

	if (PQstatus(connection) != CONNECTION_OK)
		return reply_failure(OUTCOME_UNAVAILABLE,
							 &(Message){"connection", .message = PQerrorMessage(connection)});
	return reply_failure(OUTCOME_REFUSED, &error);
}

static Reply
reply_data(const PGresult *result, const char *notices, bool bare)
{
	bool has_value = PQntuples(result) > 0 && !PQgetisnull(result, 0, 0);
	Text json;

	text_open(&json);
	if (bare)
		fputs(has_value ? PQgetvalue(result, 0, 0) : "", json.stream);
	else
		fprintf(json.stream, "{\"data\": %s, \"notices\": [%s]}",
				has_value ? PQgetvalue(result, 0, 0) : "null", notices);
	return (Reply){OUTCOME_ANSWERED, text_close(&json), NULL};
}

void
reply_free(Reply *reply)
{
	free(reply->json);
	free(reply->message);
}

/* A notice may say that an answer is from a sample or leaves a table out, so the page shows it. */
static void
note_notice(void *stream, const PGresult *notice)
{
	Message message = message_of(notice);

	if (stream == NULL)
		return;
	if (ftell(stream) > 0)
		fputs(", ", stream);
	put_message(stream, &message);
}

static bool
is_unwanted(int client)
{
	struct pollfd socket = {.fd = client, .events = POLLIN};
	char byte;

	return interrupted || (poll(&socket, 1, 0) > 0 && recv(client, &byte, 1, MSG_PEEK) <= 0);
}

static void
cancel_query(PGconn *connection)
{
	PGcancel *cancel = PQgetCancel(connection);
	char error[256];

	PQcancel(cancel, error, sizeof(error));
	PQfreeCancel(cancel);
}

/*
 * Returns the last result of what was sent, or NULL.  A request to cancel is lost if it arrives
 * before the query has begun, and so it is repeated whenever the server is quiet.  The first does
 * not wait for that, since a query may send notices without a pause.
 */
static PGresult *
await_result(PGconn *connection, int client)
{
	PGresult *last = NULL;
	int cancels = 0;

	while (cancels <= MAX_CANCELS)
	{
		struct pollfd socket = {.fd = PQsocket(connection), .events = POLLIN};

		if (!PQisBusy(connection))
		{
			PGresult *result = PQgetResult(connection);

			if (result == NULL)
				return last;
			PQclear(last);
			last = result;
		}
		else
		{
			bool quiet = poll(&socket, 1, POLL_MS) <= 0;

			if (!quiet && !PQconsumeInput(connection))
				break;
			if ((quiet || cancels == 0) && PQisBusy(connection) && is_unwanted(client))
			{
				cancel_query(connection);
				cancels++;
			}
		}
	}
	PQclear(last);
	return NULL;
}

static PGresult *
execute(PGconn *connection, const char *sql, int client)
{
	if (PQstatus(connection) != CONNECTION_OK || !PQsendQuery(connection, sql))
		return NULL;
	return await_result(connection, client);
}

static bool
skip_prefix(const char **text, const char *prefix)
{
	if (strncmp(*text, prefix, strlen(prefix)) != 0)
		return false;
	*text += strlen(prefix);
	return true;
}

/* Both names were quoted by the server. */
static char *
fill_in_names(const char *sql, const char *schema)
{
	Text text;

	text_open(&text);
	while (*sql != '\0')
	{
		if (skip_prefix(&sql, "@extschema@"))
			fputs(schema, text.stream);
		else if (skip_prefix(&sql, "@sources@"))
			fputs(sources != NULL ? sources : no_sources, text.stream);
		else
			fputc(*sql++, text.stream);
	}
	return text_close(&text);
}

static Reply
run_query(PGconn *connection, const Call *call, const char *schema)
{
	char *sql = fill_in_names(call->sql, schema);
	const Oid jsonb_type = 3802;
	PGresult *result = NULL;
	Text notices;
	Reply reply;

	text_open(&notices);
	PQsetNoticeReceiver(connection, note_notice, notices.stream);
	if (PQsendQueryParams(connection, sql, 1, &jsonb_type, &call->arguments, NULL, NULL, 0))
		result = await_result(connection, call->client);
	PQsetNoticeReceiver(connection, note_notice, NULL);
	text_close(&notices);

	reply = PQresultStatus(result) == PGRES_TUPLES_OK ? reply_data(result, notices.data, call->bare)
													  : reply_error(connection, result);
	PQclear(result);
	free(notices.data);
	free(sql);
	return reply;
}

/* COMMIT rolls back a transaction that has failed.  An answer stands only if it succeeds. */
static void
end_transaction(PGconn *connection, Reply *reply)
{
	PGresult *result = execute(connection, "COMMIT", NO_CLIENT);

	if (reply->outcome == OUTCOME_ANSWERED && PQresultStatus(result) != PGRES_COMMAND_OK)
	{
		reply_free(reply);
		*reply = reply_error(connection, result);
	}
	PQclear(result);
}

Reply
database_call(const Call *call)
{
	PGconn *connection = pool_take();
	PGresult *schema = execute(connection, begin_query, call->client);
	Reply reply;

	if (PQresultStatus(schema) != PGRES_TUPLES_OK)
		reply = reply_error(connection, schema);
	else if (PQntuples(schema) == 0)
		reply = reply_failure(
			OUTCOME_UNAVAILABLE,
			&(Message){"extension", .message = "this database has no extension \"cod3\""});
	else
		reply = run_query(connection, call, PQgetvalue(schema, 0, 0));
	PQclear(schema);
	end_transaction(connection, &reply);
	pool_give_back(connection);
	return reply;
}
