/*
 * options.h
 *	  The command line.
 */
#ifndef COD3_DASHBOARD_OPTIONS_H
#define COD3_DASHBOARD_OPTIONS_H

typedef enum Prompt
{
	PROMPT_IF_NEEDED,
	PROMPT_ALWAYS,
	PROMPT_NEVER
} Prompt;

/* What is NULL is left to libpq and its environment variables. */
typedef struct DatabaseOptions
{
	const char *dbname; /* or a connection string */
	const char *host;
	const char *port;
	const char *user;
	Prompt prompt;
	const char *sources; /* the table that steers a generator, or NULL */
} DatabaseOptions;

typedef struct ListenOptions
{
	const char *host;
	const char *port; /* "0" for any free one */
} ListenOptions;

typedef struct Options
{
	DatabaseOptions database;
	ListenOptions listen;
	const char *export_path; /* NULL to serve the page */
} Options;

extern Options options_parse(int argc, char **argv);

#endif
