/*
 * key_link.c
 *	  Joins a watched foreign key to the monitor that follows its parent's key.
 *
 * Each such watch has a monitor of its own on the parent, whose stage is defined here.  One worker
 * has both tables; see worker/joint_round.c.  The watch's stage owns the link and its counter, and
 * the two stages add their rows to that in whatever rounds they have.  In between, the tables are
 * at different snapshots and the totals mean nothing.  So a verdict is reached only in a joint
 * round, and is kept for the watch to publish.
 *
 * Either stage can be dropped at any time.  A new stage of the parent forgets the parent's counts
 * and keeps the child's.  A new stage of the watch has a new link, which outdates the parent's.
 */
#include "compat.h"

#include "lib/ilist.h"
#include "utils/guc.h"
#include "utils/inval.h"
#include "utils/memutils.h"
#include "utils/syscache.h"
#include "utils/timestamp.h"

#include "capture/layout.h"
#include "extension.h"
#include "references/orphan_prober.h"
#include "rules/verifier.h"
#include "stages/key_link.h"
#include "stages/stage_list.h"
#include "store/catalog.h"
#include "store/stored_definition.h"
#include "support/pinned_settings.h"

#define NOT_COUNTED (-1)

/* The least that an OrphanCounter keeps of a value. */
#define VALUE_BYTES (16 + sizeof(ValueCopies))

typedef struct ParentStage
{
	Stage stage;
	pg_uuid_t watch;
	KeyLink *link; /* or NULL */
	MemoryContextCallback on_drop;
} ParentStage;

struct KeyLink
{
	dlist_node node;
	const Watch *watch;
	const Stage *child;
	ParentStage *parent; /* or NULL */
	ForeignKeyChecker *checker;
	OrphanProber *prober; /* or NULL */
	bool had_parent;
	bool is_spoilt; /* must the child be counted again? */
	MemoryContextCallback on_drop;

	MemoryContext verdict_context;
	Verdict *verdict;	   /* or NULL */
	int64 judged_changes;  /* the counter's at that verdict, or NOT_COUNTED */
	TimestampTz judged_at; /* when that was last confirmed, or else the link was made */
	bool is_published;	   /* is that verdict what is stored? */
	bool is_withdrawn;	   /* for its age */
	bool publishes_withdrawal;
};

/* This worker's, the newest first. */
static dlist_head links = DLIST_STATIC_INIT(links);

static KeyLink *
find_link(const pg_uuid_t *watch)
{
	dlist_iter iterator;

	dlist_foreach(iterator, &links)
	{
		KeyLink *link = dlist_container(KeyLink, node, iterator.cur);

		if (memcmp(&link->watch->id, watch, sizeof(pg_uuid_t)) == 0)
			return key_link_is_spoilt(link) ? NULL : link;
	}
	return NULL;
}

/* A label that was renamed would be taken away under another text than it was added with. */
static void
spoil_links_with_labels(Datum arg, int cache, uint32 hash)
{
	dlist_iter iterator;

	dlist_foreach(iterator, &links)
	{
		KeyLink *link = dlist_container(KeyLink, node, iterator.cur);

		link->is_spoilt |= key_ends_read_labels(link->checker->counter->ends);
	}
}

static void
drop_link(void *arg)
{
	KeyLink *link = arg;

	dlist_delete(&link->node);
	if (link->parent != NULL)
		link->parent->link = NULL;
}

/* Only a parent's owner can give it a trigger. */
static bool
parent_is_followed(const Watch *watch)
{
	Catalog catalog = catalog_open(NULL);
	const Definition *key = definition_of_key(watch);

	catalog_close(&catalog);
	return key != NULL &&
		   (key->logical ||
			OidIsValid(layout_find_trigger(watch->parent, extension_require().capture_function)));
}

/* The link lasts as long as the stage, and so must the watch, its checker and its filter. */
KeyLink *
key_link_create(const Stage *child, const Watch *watch, RuleChecker *checker, Expr *filter)
{
	static bool has_callback = false;
	MemoryContext context = child->budget->context;
	KeyLink *link = MemoryContextAlloc(context, sizeof(KeyLink));

	if (!has_callback)
		CacheRegisterSyscacheCallback(ENUMOID, spoil_links_with_labels, 0);
	has_callback = true;
	*link = (KeyLink){
		.watch = watch,
		.child = child,
		.checker = (ForeignKeyChecker *) checker,
		.on_drop = {drop_link, link},
		.verdict_context = AllocSetContextCreate(context, "cod3 verdict", ALLOCSET_SMALL_SIZES),
		.judged_changes = NOT_COUNTED,
		.judged_at = GetCurrentTimestamp(),
	};
	link->checker->has_parent = true;
	link->prober = orphan_prober_create(link->checker, filter, parent_is_followed(watch));
	dlist_push_head(&links, &link->node);
	MemoryContextRegisterResetCallback(context, &link->on_drop);
	return link;
}

bool
key_link_is_spoilt(const KeyLink *link)
{
	return link->is_spoilt || orphan_counter_is_sparse(link->checker->counter);
}

List *
key_link_wanted_indexes(const KeyLink *link)
{
	return link != NULL && link->prober != NULL ? orphan_prober_wanted_indexes(link->prober) : NIL;
}

List *
key_link_footprints(const KeyLink *link, KeySide side, Expr *filter)
{
	List *fields =
		link != NULL && link->prober != NULL ? orphan_prober_held_fields(link->prober, side) : NIL;

	if (fields == NIL)
		return NIL;
	return add_footprint(NIL, (Footprint){fields, VALUE_BYTES, .required = fields, filter});
}

static bool
awaits_probes(const KeyLink *link)
{
	return link->prober != NULL && orphan_prober_is_due(link->prober);
}

/* Returns those links of a pipeline's watches that cannot be judged until key_link_probe. */
List *
key_links_to_probe(const Pipeline *child)
{
	List *due = NIL;
	dlist_iter iterator;

	dlist_foreach(iterator, &links)
	{
		KeyLink *link = dlist_container(KeyLink, node, iterator.cur);

		if (awaits_probes(link) && list_member_ptr(child->filled.stages, link->child))
			due = lappend(due, link);
	}
	return due;
}

bool
key_link_has_parent_in(const KeyLink *link, const Pipeline *pipeline)
{
	return link->parent != NULL && !link->is_spoilt &&
		   list_member_ptr(pipeline->filled.stages, link->parent);
}

/* As the child's owner.  Both tables must be locked, and level with the active snapshot. */
void
key_link_probe(KeyLink *link, Oid parent_owner)
{
	KeyTables tables = {&link->child->scope, link->child->sink, &link->parent->stage.scope,
						parent_owner};

	link->is_spoilt |= !orphan_prober_probe(link->prober, &tables);

	/* It gave the watch's stage a batch of rows, which must end within the transaction. */
	link->child->kind->close_batch(unconstify(Stage *, link->child),
								   &(Batch){{.now = GetCurrentTimestamp()}});
}

static bool
parent_is_level(const KeyLink *link, const List *level)
{
	ListCell *cell;

	foreach(cell, level)
		if (key_link_has_parent_in(link, lfirst(cell)))
			return true;
	return false;
}

static bool
parent_has_failed(const KeyLink *link)
{
	Catalog catalog = catalog_open(NULL);
	Definition *key = definition_of_key(link->watch);
	bool failed = key == NULL || definitions_without_errors(list_make1(key)) == NIL;

	catalog_close(&catalog);
	return failed;
}

static void
replace_verdict(KeyLink *link, int64 changes)
{
	MemoryContext caller = MemoryContextSwitchTo(link->verdict_context);
	int level = pin_expression_settings();
	Verdict verdict = {.reason = "the parent's monitor has failed"};

	link->verdict = NULL;
	MemoryContextReset(link->verdict_context);
	if (changes != NOT_COUNTED)
		verdict = checker_verdict(&link->checker->base, NULL);
	link->verdict = flat_copy(&verdict);
	link->judged_changes = changes;
	link->is_published = false;
	AtEOXact_GUC(true, level);
	MemoryContextSwitchTo(caller);
}

/* Returns false if the parent has yet to catch up. */
static bool
judge(KeyLink *link, const List *level)
{
	int64 changes = parent_is_level(link, level) && !awaits_probes(link)
						? link->checker->counter->changes + link->checker->base.failures
						: NOT_COUNTED;

	if (changes == NOT_COUNTED && !parent_has_failed(link))
		return false;
	if (link->verdict == NULL || link->judged_changes != changes || link->is_withdrawn)
		replace_verdict(link, changes);
	link->judged_at = GetCurrentTimestamp();
	link->is_withdrawn = link->publishes_withdrawal = false;
	return true;
}

/*
 * Judges the foreign keys of one of some Pipelines that are all at the same snapshot.  Returns
 * false if a parent is not among them, and may still come.  This needs a transaction.
 */
bool
key_links_judge(const Pipeline *child, const List *level)
{
	bool all = true;
	dlist_iter iterator;

	dlist_foreach(iterator, &links)
	{
		KeyLink *link = dlist_container(KeyLink, node, iterator.cur);

		if (list_member_ptr(child->filled.stages, link->child))
			all &= judge(link, level);
	}
	return all;
}

static bool
is_overdue(const KeyLink *link)
{
	return TimestampDifferenceExceeds(link->judged_at, GetCurrentTimestamp(), MAX_VERDICT_AGE_MS);
}

bool
key_link_has_news(const KeyLink *link)
{
	return (link->verdict != NULL && !link->is_published) ||
		   (is_overdue(link) && !link->is_withdrawn);
}

/* The child's own rounds may go on while the parent's do not.  This needs an open catalog. */
void
key_link_publish(KeyLink *link)
{
	bool overdue = is_overdue(link);

	if (link->verdict != NULL && !(overdue && link->verdict->holds))
		watch_publish_verdict(link->watch, link->verdict);
	link->publishes_withdrawal =
		overdue && watch_withdraw_verdict(link->watch, "the parent's monitor is held up");
}

void
key_link_committed(KeyLink *link)
{
	link->is_published = true;
	link->is_withdrawn |= link->publishes_withdrawal;
	link->publishes_withdrawal = false;
}

static void
accept_row(void *arg, Row *row, int64 copies)
{
	const KeyLink *link = ((const ParentStage *) arg)->link;

	if (link != NULL)
		orphan_counter_add(link->checker->counter, SIDE_PARENT, row, copies);
}

static void
leave_link(void *arg)
{
	KeyLink *link = ((ParentStage *) arg)->link;

	if (link == NULL)
		return;
	link->parent = NULL;
	link->is_spoilt |= link->checker->counter->is_changing;
}

static void
start(Stage *stage, const StageSetup *setup)
{
	ParentStage *self = (ParentStage *) stage;
	KeyLink *link = find_link(&setup->definition->key_of);
	KeyEnd *end = link != NULL ? &link->checker->counter->ends[SIDE_PARENT] : NULL;

	self->watch = setup->definition->key_of;
	if (link == NULL)
		return;

	/* The key's type decides how the child's values are read too. */
	if (link->parent != NULL || end->relid != stage->scope.relid ||
		!key_end_use_scope(end, &stage->scope))
	{
		link->is_spoilt = true;
		return;
	}
	orphan_counter_forget_parent(link->checker->counter);
	if (link->prober != NULL)
		orphan_prober_forget_parent(link->prober, link->had_parent);
	link->had_parent = true;
	self->link = link;
	link->parent = self;
	self->on_drop = (MemoryContextCallback){leave_link, self};
	MemoryContextRegisterResetCallback(stage->budget->context, &self->on_drop);
	stage->sink = (RowSink){accept_row, self};
}

static bool
is_outdated(const Stage *stage, Oid owner)
{
	const ParentStage *self = (const ParentStage *) stage;
	const KeyLink *link = find_link(&self->watch);

	return link != NULL && link != self->link;
}

static List *
wanted_indexes(const Stage *stage)
{
	return key_link_wanted_indexes(((const ParentStage *) stage)->link);
}

static List *
footprints(const Stage *stage)
{
	return key_link_footprints(((const ParentStage *) stage)->link, SIDE_PARENT, NULL);
}

const StageKind parent_stage_kind = {
	.size = sizeof(ParentStage),
	.input = INPUT_WINDOW,
	.start = start,
	.is_outdated = is_outdated,
	.wanted_indexes = wanted_indexes,
	.footprints = footprints,
};
