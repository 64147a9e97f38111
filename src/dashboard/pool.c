/*
 * pool.c
 *	  Connections to the database, shared by the threads that answer requests.
 *
 * A request has a connection to itself, so a slow query holds up no other.  Connections are made
 * when they are needed and dropped when they fail, which is all there is to reconnecting.
 */
#include "common.h"

#include <pthread.h>
#include <unistd.h>

#include "pool.h"

#define MAX_CONNECTIONS 8
#define MAX_IDLE 4

static const DatabaseOptions *options;
static char *password;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t given_back = PTHREAD_COND_INITIALIZER;
static PGconn *idle[MAX_IDLE];
static int nidle;
static int ntaken;

/* Later keywords win, so a connection string overrides the rest, as it does in psql. */
static PGconn *
connect_to_database(void)
{
	const char *const keywords[] = {"connect_timeout",
									"keepalives_idle",
									"keepalives_interval",
									"keepalives_count",
									"tcp_user_timeout",
									"fallback_application_name",
									"host",
									"port",
									"user",
									"password",
									"dbname",
									"client_encoding",
									NULL};
	const char *const values[] = {getenv("PGCONNECT_TIMEOUT") != NULL ? NULL : "10",
								  "10",
								  "5",
								  "3",
								  "25000",
								  PROGRAM,
								  options->host,
								  options->port,
								  options->user,
								  password,
								  options->dbname,
								  "UTF8",
								  NULL};

	return allocated(PQconnectdbParams(keywords, values, true));
}

static void
ask_for_password(void)
{
	const char *answer = getpass("Password: ");

	password = allocated(strdup(answer != NULL ? answer : ""));
}

/* Makes the first connection, or ends the program. */
void
pool_open(const DatabaseOptions *database_options)
{
	PGconn *connection;

	options = database_options;
	if (options->prompt == PROMPT_ALWAYS)
		ask_for_password();
	connection = connect_to_database();
	if (PQstatus(connection) != CONNECTION_OK && PQconnectionNeedsPassword(connection) &&
		options->prompt == PROMPT_IF_NEEDED)
	{
		PQfinish(connection);
		ask_for_password();
		connection = connect_to_database();
	}
	if (PQstatus(connection) != CONNECTION_OK)
	{
		fprintf(stderr, PROGRAM ": error: %s", PQerrorMessage(connection));
		PQfinish(connection);
		exit(EXIT_NO_CONNECTION);
	}
	idle[nidle++] = connection;
}

/* A server that has hung up sent its reason first, so the end shows only on a second read. */
static bool
is_alive(PGconn *connection)
{
	for (int reads = 0; reads < 2; reads++)
		if (!PQconsumeInput(connection))
			return false;
	return PQstatus(connection) == CONNECTION_OK;
}

/* The connection may be one that could not be made.  It must be given back all the same. */
PGconn *
pool_take(void)
{
	PGconn *connection = NULL;

	pthread_mutex_lock(&lock);
	while (ntaken == MAX_CONNECTIONS)
		pthread_cond_wait(&given_back, &lock);
	ntaken++;
	if (nidle > 0)
		connection = idle[--nidle];
	pthread_mutex_unlock(&lock);

	if (connection != NULL && is_alive(connection))
		return connection;
	PQfinish(connection);
	return connect_to_database();
}

/* One that is broken, or still in a query, is closed. */
void
pool_give_back(PGconn *connection)
{
	pthread_mutex_lock(&lock);
	if (nidle < MAX_IDLE && PQtransactionStatus(connection) == PQTRANS_IDLE)
	{
		idle[nidle++] = connection;
		connection = NULL;
	}
	ntaken--;
	pthread_cond_signal(&given_back);
	pthread_mutex_unlock(&lock);
	PQfinish(connection);
}

void
pool_close(void)
{
	while (nidle > 0)
		PQfinish(idle[--nidle]);
	free(password);
}
