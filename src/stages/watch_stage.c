/*
 * watch_stage.c
 *	  The stage that checks one watch's rule, and publishes its verdict.
 */
#include "compat.h"

#include "pool/pool.h"
#include "references/foreign_key_rule.h"
#include "rules/verifier.h"
#include "stages/key_link.h"
#include "stages/stage_list.h"
#include "store/catalog.h"

/* Roughly what rewriting one small row leaves for a vacuum. */
#define SMALL_ROW_BYTES 200

typedef struct WatchStage
{
	Stage stage;
	Watch *watch;
	RuleChecker *checker; /* NULL if there is a problem */
	char *problem;		  /* why the watch cannot be checked */
	bool has_turned;	  /* by the clock, since the last publication */

	/* For a foreign key.  It has a link only in a worker, and only if there is no problem. */
	ForeignKey *key;
	KeyLink *link;
} WatchStage;

/* As the table's owner.  The parent and its privileges change without the monitor's knowledge. */
static char *
find_parent_problem(const WatchStage *self)
{
	KeyEnd ends[NUM_SIDES];
	char *problem = key_ends_resolve(ends, self->key, self->stage.scope.relid, self->watch->nulls);

	if (problem == NULL && !watch_parent_is_readable(self->watch))
		return "the table's owner may not read all of the parent's key";
	return problem;
}

static bool
is_outdated(const Stage *stage, Oid owner)
{
	const WatchStage *self = (const WatchStage *) stage;
	Identity identity;
	const char *problem;

	if (self->key == NULL)
		return false;
	identity = identity_assume(owner);
	problem = find_parent_problem(self);
	identity_restore(&identity);
	if (problem != NULL && self->problem != NULL)
		return strcmp(problem, self->problem) != 0;
	return problem != self->problem || (self->link != NULL && key_link_is_spoilt(self->link));
}

static bool
has_known_verdict(const Watch *watch)
{
	Catalog catalog = catalog_open(NULL);
	const Verdict *verdict = watch_read_verdict(watch);

	catalog_close(&catalog);
	return verdict != NULL && verdict->known;
}

static void
start(Stage *stage, const StageSetup *setup)
{
	WatchStage *self = (WatchStage *) stage;
	const Watch *watch = setup->subject;
	Rule *rule = rule_parse(NULL, watch->rule);

	/*
	 * A cumulative rule would never hear of what the others had published before it began.  The
	 * verdict of a stage that this one replaces would pass for current while the others published.
	 */
	stage->may_start_late = !rule_is_cumulative(rule) && !has_known_verdict(watch);
	self->watch = watch_copy(watch);
	self->problem = watch_find_problem(watch, rule, &stage->scope, setup->rel);
	self->key = self->problem == NULL ? rule_as_foreign_key(rule) : NULL;
	if (self->key != NULL)
	{
		self->key->parent = watch->parent;
		self->problem = find_parent_problem(self);
	}
	if (self->problem != NULL)
		return;

	watch_bind_rule(watch, rule, setup->rel);
	self->checker = checker_create(stage->budget, &stage->scope, rule,
								   &(CheckOptions){.nulls = watch->nulls,
												   .max_error = watch->max_error,
												   .wants_evidence = true});
	if (watch->filter != NULL)
		checker_set_filter(self->checker, stored_filter_parse(setup->rel, watch->filter));
	if (rule_counts_rows(rule))
		stage->sink = checker_sink(self->checker);
	if (self->key != NULL && my_worker != NO_WORKER)
		self->link = key_link_create(stage, self->watch, self->checker);
}

static bool
has_subject(const Stage *stage, const void *subject)
{
	return watches_are_alike(((const WatchStage *) stage)->watch, subject);
}

static void
follow_clock(Stage *stage, TimestampTz now)
{
	WatchStage *self = (WatchStage *) stage;

	if (self->checker != NULL)
		self->has_turned |= checker_follow_clock(self->checker, now);
}

static void
close_batch(Stage *stage, Batch *batch)
{
	const WatchStage *self = (const WatchStage *) stage;

	if (self->checker != NULL && checker_start_over(self->checker))
		batch->reader.read(batch->reader.arg,
						   batch->window != NULL ? window_condition(batch->window) : NULL);
	follow_clock(stage, batch->reader.now);

	/* Only now has cod3_verify the snapshot of the published verdict. */
	if (self->checker != NULL && self->key != NULL && self->link == NULL)
		foreign_key_read_parent((ForeignKeyChecker *) self->checker);
}

static Verdict
present_verdict(const WatchStage *self, const MonitorFacts *facts)
{
	return self->checker != NULL ? checker_verdict(self->checker, facts)
								 : (Verdict){.reason = self->problem};
}

static bool
has_news(const Stage *stage, bool rows_changed)
{
	const WatchStage *self = (const WatchStage *) stage;

	return self->link != NULL ? key_link_has_news(self->link) : rows_changed || self->has_turned;
}

static void
publish(Stage *stage, PublishState *state)
{
	const WatchStage *self = (const WatchStage *) stage;
	Verdict verdict;

	if (stage->is_published && !has_news(stage, state->rows_changed) && state->new_fields == NULL)
		return;
	if (self->link != NULL)
	{
		key_link_publish(self->link);
		state->written += SMALL_ROW_BYTES;
		return;
	}
	verdict =
		present_verdict(self, &(MonitorFacts){state->rows, state->new_fields, state->attnums});
	watch_publish_verdict(self->watch, &verdict);
	state->written += verdict.reason != NULL ? SMALL_ROW_BYTES : 0;
}

static void
committed(Stage *stage)
{
	WatchStage *self = (WatchStage *) stage;

	self->has_turned = false;
	if (self->link != NULL)
		key_link_committed(self->link);
}

static void
publish_doubt(const Definition *definition, const char *reason)
{
	ListCell *cell;

	foreach(cell, definition->watches)
		watch_publish_verdict(lfirst(cell), &(Verdict){.reason = pstrdup(reason)});
}

static List *
verify(Stage *stage, const Definition *definition, const PublishedAnswer *published)
{
	const WatchStage *self = (const WatchStage *) stage;
	const Verdict *stored;
	Verdict expected;

	if (self->checker != NULL && rule_is_cumulative(self->checker->rule))
		return NIL;
	stored = watch_read_verdict(self->watch);
	expected = present_verdict(self, NULL);
	if (stored != NULL && stored->known == expected.known &&
		(!expected.known || (stored->holds == expected.holds && stored->error == expected.error)))
		return NIL;
	return list_make1(psprintf("watch \"%s\" has the wrong verdict", self->watch->name));
}

const StageKind watch_stage_kind = {
	.size = sizeof(WatchStage),
	.input = INPUT_WINDOW,
	.start = start,
	.has_subject = has_subject,
	.is_outdated = is_outdated,
	.close_batch = close_batch,
	.follow_clock = follow_clock,
	.has_news = has_news,
	.publish = publish,
	.committed = committed,
	.publish_doubt = publish_doubt,
	.verify = verify,
};
