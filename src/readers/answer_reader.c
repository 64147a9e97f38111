/*
 * answer_reader.c
 *	  Gets a caller the answer for a source, from its monitor where that can speak for the caller.
 */
#include "compat.h"

#include "access/xlog.h"

#include "pool/pool.h"
#include "readers/answer_reader.h"
#include "readers/freshness.h"
#include "readers/search_limit.h"
#include "search/file_discovery.h"
#include "store/catalog.h"
#include "store/definition_lookup.h"
#include "store/redaction.h"

/*
 * What a monitor has published under its present settings, or NULL.  If that is an
 * error, it is raised.  Needs an open catalog.
 */
PublishedAnswer *
current_publication(const Definition *definition)
{
	PublishedAnswer *published = published_read(definition);

	if (published == NULL || published->revision != definition->revision)
		return NULL;
	if (published->error != NULL)
		published_raise_error(definition, published->error);
	return published;
}

/* Every dependency holds on no rows, which surprises whoever has put a window on old data. */
static void
mention_empty_window(const Definition *definition)
{
	ereport(NOTICE,
			errmsg("the window of monitor \"%s\" of table \"%s\" has no rows", definition->name,
				   definition->table_name),
			errhint("To end a window at the newest row, call cod3_alter() with "
					"window_end => 'latest'."));
}

/* NULL if there is none. */
static Answer *
read_published_answer(const Source *source, const Definition *definition, bool keys)
{
	Catalog catalog = catalog_open(NULL);
	PublishedAnswer *published = current_publication(definition);
	Answer *answer = NULL;
	Redaction *redaction;

	if (published != NULL)
	{
		answer = answer_create(published->fields);
		published_load_left_sides(definition, source->budget, keys ? answer->nfields : 0,
								  answer->nfields - !keys, answer);
	}
	catalog_close(&catalog);
	if (published == NULL)
		return NULL;

	/* The answer may be from before a change of the table's columns. */
	require_readable_columns(source->scope->relid, published->attnums);
	redaction = redaction_create(source->scope->relid, published->attnums, published->columns);
	if (redaction != NULL)
		redaction_mention(REDACTED_FIELDS);
	redact_answer(redaction, answer);
	if (published->rows == 0 && definition->window.has_size && !definition->window.latest)
		mention_empty_window(definition);
	return answer;
}

static Answer *
compute_answer(Source *source, const AnswerRequest *request)
{
	DiscoveryOptions options = source->options;

	options.dependencies = !request->keys;
	options.keys = request->keys;
	options.grouped = request->grouped;
	source_allow_scans(source);
	return source_discover(source, &options);
}

void
require_discovery(const Definition *definition)
{
	if (!definition->fds)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("monitor \"%s\" of table \"%s\" keeps no dependencies", definition->name,
					   definition->table_name),
				errhint("Turn discovery on by calling cod3_alter() with fds => true."));
}

void
refuse_unpublished(const Definition *definition)
{
	ereport(
		ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
		errmsg("monitor \"%s\" of table \"%s\" has not published an answer yet", definition->name,
			   definition->table_name),
		errhint("Wait for it with cod3_sync() on the primary; cod3_monitors shows its progress."));
}

/* Returns NULL if the monitor was redefined meanwhile. */
static Answer *
answer_from(Source *source, const Definition *definition, const AnswerRequest *request)
{
	Freshness freshness = FRESH;
	Answer *answer;

	if (definition == NULL || source->row_security)
		return compute_answer(source, request);
	pool_ensure_served(definition_channel(definition));
	if (!request->wait)
		require_discovery(definition);
	else
		freshness =
			definition->fds ? freshness_try(request->relid, definition) : FRESHNESS_UNAVAILABLE;
	if (freshness == FRESHNESS_REDEFINED)
		return NULL;

	answer = freshness == FRESH ? read_published_answer(source, definition, request->keys) : NULL;
	if (answer != NULL)
		return answer;
	if (freshness == FRESH && (!request->wait || RecoveryInProgress()))
		refuse_unpublished(definition);
	source_limit_fallback(source, definition);
	return compute_answer(source, request);
}

/* The answer lasts until the caller closes *source. */
Answer *
read_answer(const AnswerRequest *request, Source **source)
{
	for (;;)
	{
		Definition *definition;
		Answer *answer;

		*source = source_open_monitored_unread(request->relid, request->monitor, &definition);
		answer = answer_from(*source, definition, request);
		if (answer != NULL)
			return answer;
		source_close(*source);
	}
}

/* Checks privileges as a read does, but takes no lock that DDL would have to wait behind. */
static Definition *
definition_to_sync(Oid relid, const char *monitor)
{
	Definition *definition;

	require_some_readable_column(relid);
	definition = definition_require(relid, monitor);
	if (!definition_is_readable(definition, relid))
		require_readable_columns(relid, NULL);
	return definition;
}

typedef struct Failure
{
	const Definition *definition;
	const ErrorData *error;
} Failure;

static void
raise_failure(void *arg)
{
	const Failure *failure = arg;

	published_raise_error(failure->definition, failure->error);
}

/* Waits until a monitor has published for all commits before a ticket; see freshness_insist. */
void
sync_monitor_since(Oid relid, const char *monitor, uint64 *ticket)
{
	Definition *definition;
	PublishedAnswer *published;
	Catalog catalog;

	do
		definition = definition_to_sync(relid, monitor);
	while (freshness_insist(relid, definition, ticket) != FRESH);

	catalog = catalog_open(NULL);
	published = published_read(definition);
	catalog_close(&catalog);
	if (published == NULL || published->error == NULL)
		return;

	/* An error may quote any row. */
	if (row_security_applies(relid))
		*published->error = (ErrorData){.sqlerrcode = ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE,
										.message = "row security hides the reason",
										.hint = "The table's owner can see it in cod3_monitors."};
	if (!definition->fds)
		published_raise_error(definition, published->error);
	search_refuse_for_monitor(search_try(raise_failure, &(Failure){definition, published->error}),
							  relid, definition->name, false);
}

/* Waits until a monitor has published for all commits so far, and raises its error if it fails. */
void
sync_monitor(Oid relid, const char *monitor)
{
	sync_monitor_since(relid, monitor, &(uint64){NO_TICKET});
}
