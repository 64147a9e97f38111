/*
 * verify.c
 *	  Compares what a monitor has published with a recomputation.
 *
 * Writers need not pause.  The worker lends the snapshot in which it read the table for its answer,
 * and the recomputation reads the table in the same one.  The verifier's own snapshot is older,
 * and so keeps the rows from being vacuumed.
 */
#include "compat.h"

#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "capture/layout.h"
#include "pool/pool.h"
#include "readers/answer_reader.h"
#include "readers/verify.h"
#include "store/catalog.h"
#include "store/loan.h"
#include "store/slides.h"
#include "worker/pipeline.h"

#define MAX_ATTEMPTS 5

/* How long a worker goes on lending after it was asked to. */
#define LENDING_MS 2000

typedef struct Verification
{
	Source *source;
	Definition *definition;
	Pipeline *pipeline;
	List *problems;
} Verification;

static void
recompute(Verification *verification, const Loan *loan)
{
	Source *source = verification->source;
	Identity identity = identity_assume(source->rel->rd_rel->relowner);

	PushActiveSnapshot(loan->snapshot);
	verification->pipeline = pipeline_create(source->budget, verification->definition, source->rel);
	pipeline_close_batch(verification->pipeline, loan->now, pipeline_read_table,
						 verification->pipeline);
	PopActiveSnapshot();
	identity_restore(&identity);
	if (verification->pipeline->discovery != NULL)
		discovery_settle(verification->pipeline->discovery);
}

static void
note_difference(void *arg, const Answer *answer, const FieldWord *lhs, int rhs, bool unpublished)
{
	Verification *verification = arg;
	char *rule =
		rule_text(answer_names(answer, lhs), rhs < answer->nfields ? answer->fields[rhs] : NULL);

	verification->problems =
		lappend(verification->problems,
				psprintf(unpublished ? "%s holds, but is not published"
									 : "%s is published, but does not hold or is not minimal",
						 rule));
}

static void
compare_answers(Verification *verification, const Published *published)
{
	const Source *source = verification->source;
	Answer *expected = discovery_answer(verification->pipeline->discovery);
	Answer *answer = answer_create(published->fields);

	published_load(verification->definition, source->budget, 0, answer->nfields, answer);
	if (!answers_have_same_fields(answer, expected))
		verification->problems =
			lappend(verification->problems, "the published fields are not those of the table");
	answer_compare(source->budget, answer, expected, note_difference, verification);
}

static void
compare_verdicts(Verification *verification)
{
	ListCell *cell;

	foreach(cell, verification->pipeline->watches)
	{
		const WatchCounter *counter = lfirst(cell);
		const Verdict *stored = watch_read_verdict(counter->watch);
		Verdict expected;

		if (watch_is_cumulative(counter->watch))
			continue;
		expected = watch_counter_verdict(counter, NULL);
		if (stored == NULL || stored->known != expected.known ||
			(expected.known &&
			 (stored->holds != expected.holds || stored->error != expected.error)))
			verification->problems =
				lappend(verification->problems,
						psprintf("watch \"%s\" has the wrong verdict", counter->watch->name));
	}
}

static void
compare_section(Verification *verification, Section section, const char *problem)
{
	const SlideRecord *expected = llast(verification->pipeline->recorder->records);
	const StoredSlide *stored =
		slides_read(verification->source->budget, verification->definition, CURRENT_SLIDE, section);

	if (stored == NULL || !records_agree(&stored->record, expected, section))
		verification->problems = lappend(verification->problems, pstrdup(problem));
}

/* Clusters and the choice of query depend on the way there, and strengths may be estimates. */
static void
compare_records(Verification *verification)
{
	compare_section(verification, SECTION_PANES, "the published panes have the wrong rows");
	compare_section(verification, SECTION_SUPPORT, "the published support of a field is wrong");
	compare_section(verification, SECTION_SUMMARY, "the published summary is wrong");
}

/* Returns false if the active snapshot sees no answer with a loan. */
static bool
check_published(Verification *verification)
{
	Definition *definition = verification->definition;
	Catalog catalog = catalog_open(GetActiveSnapshot());
	Published *published = current_publication(definition);
	Loan loan;
	bool lent = published != NULL && loan_read(definition, &loan);

	definition->watches = watches_of(&definition->id);
	catalog_close(&catalog);
	if (!lent)
		return false;
	recompute(verification, &loan);

	catalog = catalog_open(GetActiveSnapshot());
	if (definition->fds)
		compare_answers(verification, published);
	compare_verdicts(verification);
	if (definition->overseer.has_slide)
		compare_records(verification);
	catalog_close(&catalog);
	if (verification->pipeline->rows != loan.rows)
		verification->problems =
			lappend(verification->problems,
					psprintf("the monitor has %lld rows, but the table has %lld",
							 (long long) loan.rows, (long long) verification->pipeline->rows));
	return true;
}

static List *
present_leaves(Channel channel)
{
	List *leaves = layout_lock(channel, extension_require().capture_function, true)->leaves;

	PopActiveSnapshot();
	return leaves;
}

/* Returns false if the comparison tells nothing, because the monitor or table changed under it. */
static bool
try_to_verify(Verification *verification)
{
	const Definition *definition = verification->definition;
	Channel channel = definition_channel(definition);
	SharedTable *table = pool_find_table(channel);
	List *leaves = present_leaves(channel);
	bool told;

	if (table != NULL)
		pg_atomic_write_u64(&table->lend_until,
							TimestampTzPlusMilliseconds(GetCurrentTimestamp(), LENDING_MS));
	sync_monitor(channel.relid, definition->name);
	PushActiveSnapshot(GetLatestSnapshot());
	told = check_published(verification);
	PopActiveSnapshot();
	return told && leaves_are_equal(leaves, present_leaves(channel));
}

/* Returns a C string for each problem. */
List *
verify_monitor(Oid relid, const char *monitor)
{
	require_some_readable_column(relid);
	refuse_under_row_security(relid, "verify a monitor");
	for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++)
	{
		Verification verification = {0};
		bool told;

		/* The first wait may be for a build, and should hold no lock. */
		sync_monitor(relid, monitor);
		verification.source = source_open_monitor(relid, monitor, NULL, &verification.definition);
		told = verification.definition != NULL && try_to_verify(&verification);
		source_close(verification.source);
		if (told)
			return verification.problems;
	}
	ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("could not verify the monitor, because it or its table keeps changing"),
			errhint("Try again when the definitions of both are at rest."));
}
