/*
 * common.h
 *	  What all of the program uses: fatal errors, memory, and text that grows.
 */
#ifndef COD3_DASHBOARD_COMMON_H
#define COD3_DASHBOARD_COMMON_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PROGRAM "cod3-dashboard"
#define lengthof(array) (sizeof(array) / sizeof((array)[0]))

/* As in psql.  Any other failure is EXIT_FAILURE. */
#define EXIT_NO_CONNECTION 2

/* Set by SIGINT and SIGTERM.  Whoever waits for a query cancels it. */
extern atomic_bool interrupted;

extern void report(const char *format, ...) __attribute__((format(printf, 1, 2)));
#define fatal(...) (report("error: " __VA_ARGS__), exit(EXIT_FAILURE))

/* Ends the program if an allocation has failed. */
extern void *allocated(void *pointer);

/* A string that is written as a stream.  It must not move while it is open. */
typedef struct Text
{
	FILE *stream;
	char *data;
	size_t length;
} Text;

extern void text_open(Text *text);
extern char *text_close(Text *text);

extern void put_json_string(FILE *stream, const char *string);

#endif
