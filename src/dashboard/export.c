/*
 * export.c
 *	  Writes the page with the answers to its queries inside it.
 *
 * A snapshot begins with the query "monitors".  After each query its followup, given the entry
 * {"query", "arguments", "reply"}, lists the queries to run next: a name, a space and arguments on
 * each line.  An error that a query raises is kept, and shows where its answer would.
 */
#include "common.h"

#include <errno.h>

#include "assets.h"
#include "database.h"
#include "export.h"

static void collect(FILE *entries, const char *name, const char *arguments);

static Reply
call_or_exit(const Call *call, bool may_be_refused)
{
	Reply reply = database_call(call);

	if (interrupted)
		fatal("interrupted; no snapshot was written");
	if (reply.outcome == OUTCOME_UNAVAILABLE ||
		(reply.outcome == OUTCOME_REFUSED && !may_be_refused))
		fatal("could not take a snapshot: %.*s", (int) strcspn(reply.message, "\n"), reply.message);
	return reply;
}

static void
follow_up(FILE *entries, const Query *query, const char *entry)
{
	Reply plan = call_or_exit(&(Call){query->followup, entry, NO_CLIENT, .bare = true}, false);
	char *rest;

	for (char *name = strtok_r(plan.json, " ", &rest); name != NULL;
		 name = strtok_r(NULL, " ", &rest))
		collect(entries, name, strtok_r(NULL, "\n", &rest));
	reply_free(&plan);
}

static void
collect(FILE *entries, const char *name, const char *arguments)
{
	const Query *query = query_named(name);
	bool first = ftell(entries) == 0;
	Reply reply = call_or_exit(&(Call){query->sql, arguments, NO_CLIENT}, !first);
	Text entry;

	text_open(&entry);
	fprintf(entry.stream, "{\"query\": \"%s\", \"arguments\": %s, \"reply\": %s}", name, arguments,
			reply.json);
	fprintf(entries, "%s%s", first ? "" : ",\n", text_close(&entry));

	if (reply.outcome == OUTCOME_REFUSED)
		report("warning: the snapshot lacks %s of %s: %s", name, arguments, reply.message);
	else if (query->followup != NULL)
		follow_up(entries, query, entry.data);
	free(entry.data);
	reply_free(&reply);
}

/* In JSON a "<" can only be inside a string.  With none left, no data can end the element. */
static void
write_page(FILE *file, const char *entries)
{
	fputs(page_head, file);
	fputs("<script id=\"snapshot\" type=\"application/json\">[", file);
	for (const char *c = entries; *c != '\0'; c++)
	{
		if (*c == '<')
			fputs("\\u003c", file);
		else
			fputc(*c, file);
	}
	fputs("]</script>\n", file);
	fputs(page_tail, file);
}

/* The file is opened last, so that a failed query leaves an earlier snapshot as it was. */
void
export_snapshot(const char *path)
{
	Text entries;
	FILE *file;

	text_open(&entries);
	collect(entries.stream, "monitors", "{}");
	text_close(&entries);

	file = strcmp(path, "-") == 0 ? stdout : fopen(path, "w");
	if (file != NULL)
		write_page(file, entries.data);
	if (file == NULL || ferror(file) || fclose(file) != 0)
		fatal("could not write file \"%s\": %s", path, strerror(errno));
	free(entries.data);
}
