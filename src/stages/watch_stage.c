/*
 * watch_stage.c
 *	  The stage that checks one watch's rule, and publishes its verdict.
 */
#include "compat.h"

#include "access/relation.h"

#include "pool/membership.h"
#include "references/foreign_key_rule.h"
#include "rows/scan.h"
#include "rules/careful_checker.h"
#include "rules/group_prober.h"
#include "rules/verifier.h"
#include "stages/key_link.h"
#include "stages/stage_list.h"
#include "stages/watch_stage.h"
#include "store/catalog.h"
#include "support/subtransaction.h"

/* Roughly what rewriting one small row leaves for a vacuum. */
#define SMALL_ROW_BYTES 200

/* The least that a GroupCounter and its coders keep of a group. */
#define GROUP_BYTES 40

typedef struct WatchStage
{
	Stage stage;
	Watch *watch;
	RuleChecker *checker;	 /* NULL if there is a problem */
	char *problem;			 /* why the watch cannot be checked */
	bool is_invalid;		 /* is the problem that its SQL does not parse? */
	CarefulChecker *careful; /* or NULL */
	Expr *filter;			 /* or NULL */
	GroupProber *prober;	 /* or NULL */
	bool has_turned;		 /* by the clock, since the last publication */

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

typedef struct Reparsing
{
	const WatchStage *stage;
	bool is_valid;
} Reparsing;

static void
parse_again(void *arg)
{
	Reparsing *reparsing = arg;
	const Watch *watch = reparsing->stage->watch;
	Relation rel = relation_open(reparsing->stage->stage.scope.relid, NoLock);
	Expr *expression;

	reparsing->is_valid =
		watch_try_parsing(rel, stored_filter_copy(watch->filter), &expression) == NULL &&
		watch_try_parsing(rel, stored_filter_copy(watch->predicate), &expression) == NULL;
	relation_close(rel, NoLock);
}

/*
 * A function that was missing can come back without any change to the table.  Any other error is
 * for a new stage to raise, which fails only its monitor.
 */
static bool
is_still_invalid(const WatchStage *self)
{
	Reparsing reparsing = {self};

	return subtransaction_try(parse_again, &reparsing, CurrentMemoryContext) == NULL &&
		   !reparsing.is_valid;
}

static bool
is_outdated(const Stage *stage, Oid owner)
{
	const WatchStage *self = (const WatchStage *) stage;
	Identity identity;
	const char *problem;

	if (self->is_invalid)
		return !is_still_invalid(self);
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

/* cod3_verify has no worker's experience, but a watch that raises errors has no verdict. */
static bool
needs_care(const Watch *watch)
{
	return my_worker != NO_WORKER ? watch->raises_errors : !has_known_verdict(watch);
}

static void
start_checker(WatchStage *self, const Rule *rule, Expr *filter)
{
	Stage *stage = &self->stage;
	const Watch *watch = self->watch;
	CheckOptions options = {
		.nulls = watch->nulls, .max_error = watch->max_error, .wants_evidence = true};

	self->checker = checker_create_filtered(stage->budget, &stage->scope, rule, &options, filter,
											needs_care(watch) ? &self->careful : NULL);
	if (rule_counts_rows(rule))
		stage->sink = self->careful != NULL ? careful_checker_sink(self->careful)
											: checker_sink(self->checker);
}

static void
start(Stage *stage, const StageSetup *setup)
{
	WatchStage *self = (WatchStage *) stage;
	const Watch *watch = setup->subject;
	Rule *rule = rule_parse(NULL, watch->rule);
	Expr *filter;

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

	self->problem = watch_prepare(watch, rule, setup->rel, &filter);
	self->is_invalid = self->problem != NULL;
	if (self->is_invalid)
		return;
	start_checker(self, rule, filter);
	self->filter = filter;
	self->prober = group_prober_create(self->checker, filter);
	if (self->key != NULL && my_worker != NO_WORKER)
		self->link = key_link_create(stage, self->watch, self->checker, filter);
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
	if (self->prober != NULL)
	{
		group_prober_close_batch(self->prober, &batch->reader);
		stage->probes = !group_prober_holds_all(self->prober);
	}
	if (self->careful != NULL)
		careful_checker_end_batch(self->careful);
	follow_clock(stage, batch->reader.now);

	/* Only now has cod3_verify the snapshot of the published verdict. */
	if (self->checker != NULL && self->key != NULL && self->link == NULL)
		foreign_key_read_parent((ForeignKeyChecker *) self->checker);
}

static List *
wanted_indexes(const Stage *stage)
{
	const WatchStage *self = (const WatchStage *) stage;

	return self->prober != NULL ? key_index_wanted(group_prober_search(self->prober))
								: key_link_wanted_indexes(self->link);
}

static List *
footprints(const Stage *stage)
{
	const WatchStage *self = (const WatchStage *) stage;
	const IndexSearch *search = self->prober != NULL ? group_prober_search(self->prober) : NULL;

	if (self->careful != NULL)
		return NIL;
	if (search == NULL || key_index_find(search) != NULL)
		return key_link_footprints(self->link, SIDE_CHILD, self->filter);
	return add_footprint(NIL, (Footprint){search->fields, GROUP_BYTES,
										  .keeps_values = list_length(search->fields) == 1,
										  self->checker->rule->fields, self->filter});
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

static void
compute_extras(void *arg)
{
	const Stage *stage = arg;
	const List *extras = stage->scope.extras;
	Scope own = scope_of_expressions(&stage->scope,
									 list_copy_tail(extras, list_length(extras) - stage->nextras));

	scan_count(&own, &(ScanRequest){stage->budget});
}

/*
 * After a row has made pipeline_fill fail, reads the table for each waiting watch by itself, and
 * sets raises_errors in those of the monitor's Watches that fail again.
 */
void
mark_watches_that_raise_errors(const Pipeline *pipeline, const List *watches)
{
	ListCell *item;
	ListCell *cell;

	foreach(item, pipeline->waiting.stages)
	{
		Stage *stage = lfirst(item);
		ErrorData *error = stage->kind == &watch_stage_kind && stage->nextras > 0
							   ? subtransaction_try(compute_extras, stage, CurrentMemoryContext)
							   : NULL;

		if (error != NULL && !is_fault_of_row(error))
			ReThrowError(error);
		foreach(cell, error != NULL ? watches : NIL)
			((Watch *) lfirst(cell))->raises_errors |= has_subject(stage, lfirst(cell));
	}
}

const StageKind watch_stage_kind = {
	.size = sizeof(WatchStage),
	.input = INPUT_WINDOW,
	.start = start,
	.has_subject = has_subject,
	.is_outdated = is_outdated,
	.close_batch = close_batch,
	.follow_clock = follow_clock,
	.wanted_indexes = wanted_indexes,
	.footprints = footprints,
	.has_news = has_news,
	.publish = publish,
	.committed = committed,
	.publish_doubt = publish_doubt,
	.verify = verify,
};
