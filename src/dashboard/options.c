/*
 * options.c
 *	  The command line.
 */
#include "common.h"

#include <getopt.h>

#include "options.h"

#define refuse(...) (report("error: " __VA_ARGS__), exit_with_hint())

enum
{
	OPTION_LISTEN = 256,
	OPTION_EXPORT,
	OPTION_SOURCES,
	OPTION_HELP
};

static const struct option long_options[] = {
	{"dbname", required_argument, NULL, 'd'},
	{"host", required_argument, NULL, 'h'},
	{"port", required_argument, NULL, 'p'},
	{"username", required_argument, NULL, 'U'},
	{"no-password", no_argument, NULL, 'w'},
	{"password", no_argument, NULL, 'W'},
	{"listen", required_argument, NULL, OPTION_LISTEN},
	{"export", required_argument, NULL, OPTION_EXPORT},
	{"sources", required_argument, NULL, OPTION_SOURCES},
	{"version", no_argument, NULL, 'V'},
	{"help", no_argument, NULL, OPTION_HELP},
	{0},
};

static const char help[] =
	"cod3-dashboard shows a database's cod3 monitors in a browser.\n"
	"\n"
	"Usage:\n"
	"  cod3-dashboard [OPTION]... [DBNAME [USERNAME]]\n"
	"\n"
	"General options:\n"
	"      --listen=[HOST:]PORT  serve the page there (default: a free port of 127.0.0.1)\n"
	"      --export=FILE         write a self-contained snapshot and exit; - is standard output\n"
	"      --sources=TABLE       show switches for the generator that this table steers\n"
	"  -V, --version             output version information, then exit\n"
	"  -?, --help                show this help, then exit\n"
	"\n"
	"Connection options:\n"
	"  -d, --dbname=DBNAME       database name, connection string or URI\n"
	"  -h, --host=HOSTNAME       database server host or socket directory\n"
	"  -p, --port=PORT           database server port\n"
	"  -U, --username=USERNAME   database user name\n"
	"  -w, --no-password         never prompt for password\n"
	"  -W, --password            force password prompt (should happen automatically)\n"
	"\n"
	"The PG* environment variables, the password file and the service file work as in psql.\n";

static _Noreturn void
exit_with_hint(void)
{
	report("hint: Try \"" PROGRAM " --help\" for more information.");
	exit(EXIT_FAILURE);
}

static _Noreturn void
exit_after(const char *text)
{
	fputs(text, stdout);
	exit(EXIT_SUCCESS);
}

/* Reads PORT, HOST:PORT or [IPV6]:PORT, and cuts the text up. */
static void
parse_listen(char *text, ListenOptions *listen)
{
	char *colon = strrchr(text, ':');
	const char *port = colon != NULL ? colon + 1 : text;
	bool bracketed = colon != NULL && text[0] == '[' && colon[-1] == ']';

	if (port[0] == '\0' || port[strspn(port, "0123456789")] != '\0' ||
		strtol(port, NULL, 10) > 65535 || colon == text ||
		(!bracketed && colon != strchr(text, ':')))
		refuse("--listen takes a port, as in 8080, localhost:8080 or [::1]:8080, not \"%s\"", text);
	listen->port = port;
	if (colon != NULL)
	{
		colon[bracketed ? -1 : 0] = '\0';
		listen->host = bracketed ? text + 1 : text;
	}
}

/* Returns whether the option is known. */
static bool
take_option(Options *options, int option)
{
	switch (option)
	{
		case 'd':
			options->database.dbname = optarg;
			return true;
		case 'h':
			options->database.host = optarg;
			return true;
		case 'p':
			options->database.port = optarg;
			return true;
		case 'U':
			options->database.user = optarg;
			return true;
		case 'w':
			options->database.prompt = PROMPT_NEVER;
			return true;
		case 'W':
			options->database.prompt = PROMPT_ALWAYS;
			return true;
		case OPTION_LISTEN:
			parse_listen(optarg, &options->listen);
			return true;
		case OPTION_EXPORT:
			options->export_path = optarg;
			return true;
		case OPTION_SOURCES:
			options->database.sources = optarg;
			return true;
		case 'V':
			exit_after(PROGRAM " " COD3_VERSION "\n");
		case OPTION_HELP:
			exit_after(help);
		default:
			return false;
	}
}

Options
options_parse(int argc, char **argv)
{
	Options options = {0};
	int option;

	if (argc > 1 && strcmp(argv[1], "-?") == 0)
		exit_after(help);
	while ((option = getopt_long(argc, argv, "d:h:p:U:wWV", long_options, NULL)) != -1)
		if (!take_option(&options, option))
			exit_with_hint();

	if (optind < argc && options.database.dbname == NULL)
		options.database.dbname = argv[optind++];
	if (optind < argc && options.database.user == NULL)
		options.database.user = argv[optind++];
	if (optind < argc)
		refuse("too many command-line arguments (first is \"%s\")", argv[optind]);
	if (options.export_path != NULL &&
		(options.listen.port != NULL || options.database.sources != NULL))
		refuse("--export cannot be used with --listen or --sources");

	if (options.listen.host == NULL)
		options.listen.host = "127.0.0.1";
	if (options.listen.port == NULL)
		options.listen.port = "0";
	return options;
}
