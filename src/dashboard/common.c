/*
 * common.c
 *	  What all of the program uses: fatal errors, memory, and text that grows.
 */
#include "common.h"

#include <stdarg.h>

atomic_bool interrupted;

void
report(const char *format, ...)
{
	va_list arguments;

	fputs(PROGRAM ": ", stderr);
	va_start(arguments, format);
	vfprintf(stderr, format, arguments);
	va_end(arguments);
	fputc('\n', stderr);
}

void *
allocated(void *pointer)
{
	if (pointer == NULL)
		fatal("out of memory");
	return pointer;
}

void
text_open(Text *text)
{
	text->stream = allocated(open_memstream(&text->data, &text->length));
}

/* Returns what was written, for the caller to free. */
char *
text_close(Text *text)
{
	bool failed = ferror(text->stream) != 0;

	failed |= fclose(text->stream) != 0;
	return allocated(failed ? NULL : text->data);
}

/* NULL becomes null. */
void
put_json_string(FILE *stream, const char *string)
{
	if (string == NULL)
	{
		fputs("null", stream);
		return;
	}
	fputc('"', stream);
	for (const unsigned char *c = (const unsigned char *) string; *c != '\0'; c++)
	{
		if (*c < ' ' || *c == '"' || *c == '\\')
			fprintf(stream, "\\u%04x", *c);
		else
			fputc(*c, stream);
	}
	fputc('"', stream);
}
