/*
 * main.c
 *	  cod3-dashboard, a client that shows a database's monitors in a browser.
 */
#include "common.h"

#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "database.h"
#include "export.h"
#include "http.h"

static void
note_interrupt(int number)
{
	interrupted = true;
}

/* A second signal ends the program at once. */
static void
catch_signals(void)
{
	struct sigaction action = {.sa_handler = note_interrupt, .sa_flags = SA_RESETHAND};

	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
	signal(SIGPIPE, SIG_IGN);
}

/* The server's threads inherit the blocked signals, so this one gets them. */
static void
serve(const ListenOptions *options)
{
	sigset_t stops;
	sigset_t original;

	sigemptyset(&stops);
	sigaddset(&stops, SIGINT);
	sigaddset(&stops, SIGTERM);
	pthread_sigmask(SIG_BLOCK, &stops, &original);
	http_start(options);
	if (isatty(STDOUT_FILENO))
		fputs("Open this address in a browser.  Press Ctrl-C to stop.\n", stderr);
	while (!interrupted)
		sigsuspend(&original);
	pthread_sigmask(SIG_SETMASK, &original, NULL);
	http_stop();
}

int
main(int argc, char **argv)
{
	static Options options;

	options = options_parse(argc, argv);
	database_open(&options.database);
	catch_signals();
	if (options.export_path != NULL)
		export_snapshot(options.export_path);
	else
		serve(&options.listen);
	database_close();
	return EXIT_SUCCESS;
}
