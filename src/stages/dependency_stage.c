/*
 * dependency_stage.c
 *	  The stage that keeps a monitor's dependencies and keys current.
 *
 * It stores only the lists of left sides that have changed, and tells the history how and why.
 */
#include "compat.h"

#include "utils/memutils.h"

#include "stages/stage_list.h"
#include "store/answer_format.h"
#include "store/catalog.h"

/*
 * The least that discovery keeps of a distinct row, of each of its fields, and of a distinct value.
 */
#define ROW_BYTES 8
#define CELL_BYTES sizeof(Code)
#define VALUE_BYTES 16

typedef struct DependencyStage
{
	Stage stage;
	Discovery *discovery;
	AnswerMark published;
	uint64 reported_cases[NUM_CASES];
} DependencyStage;

static void
start(Stage *stage, const StageSetup *setup)
{
	DependencyStage *self = (DependencyStage *) stage;
	DiscoveryOptions options = definition_options(setup->definition);

	self->discovery = discovery_create(stage->budget, &stage->scope, &options);
	stage->sink = discovery_sink(self->discovery);
}

/* Which paths are fields is not yet known. */
static List *
footprints(const Stage *stage)
{
	List *all = NIL;
	List *found = NIL;

	for (int i = 0; i < stage->scope.ncolumns; i++)
	{
		List *own = list_make1(flat_copy(&(FieldName){stage->scope.columns[i].name}));

		if (stage->scope.columns[i].is_document)
			continue;
		found = add_footprint(found, (Footprint){own, VALUE_BYTES, .keeps_values = true});
		all = list_concat(all, own);
	}
	return add_footprint(found, (Footprint){all, ROW_BYTES + CELL_BYTES * list_length(all)});
}

static void
close_batch(Stage *stage, Batch *batch)
{
	discovery_close_batch(((DependencyStage *) stage)->discovery);
}

static bool
settle(Stage *stage)
{
	return discovery_settle(((DependencyStage *) stage)->discovery);
}

/* The status counts the cases of all the engines that the monitor has had. */
static void
report(Stage *stage, MonitorStatus *status)
{
	DependencyStage *self = (DependencyStage *) stage;
	EngineStats stats = engine_stats(self->discovery->engine);

	status->fds = (int64) stats.dependencies;
	status->keys = (int64) stats.keys;
	status->progress = stats.progress;
	for (int i = 0; i < NUM_CASES; i++)
	{
		status->cases[i] += stats.cases[i] - self->reported_cases[i];
		self->reported_cases[i] = stats.cases[i];
	}
}

static bool
has_news(const Stage *stage, bool rows_changed)
{
	const DependencyStage *self = (const DependencyStage *) stage;

	return discovery_has_changed(self->discovery, &self->published);
}

typedef struct AnswerComparison
{
	const Discovery *discovery;
	const Answer *newer;
	int max_lhs;
	Draft *draft;
	bool *differs;		   /* by right side */
	Dictionary *witnesses; /* numbers them in the order of the draft's evidence */
	MemoryContext scratch; /* for the text of one witness */
} AnswerComparison;

/* One pair of rows often breaks many dependencies, and is stored once. */
static uint32
evidence_for(const AnswerComparison *comparison, int64 witness)
{
	Code known = dictionary_size(comparison->witnesses);
	Code number = dictionary_code_word(comparison->witnesses, witness);

	if (number > known)
	{
		MemoryContext caller = MemoryContextSwitchTo(comparison->scratch);

		draft_add_evidence(comparison->draft,
						   discovery_witness_json(comparison->discovery, witness));
		MemoryContextSwitchTo(caller);
		MemoryContextReset(comparison->scratch);
	}
	return number - 1;
}

static void
note_difference(void *arg, const Answer *answer, const FieldWord *lhs, int rhs, bool gained)
{
	const AnswerComparison *comparison = arg;
	bool former = answer != comparison->newer;
	Change change = CHANGE_GAINED;
	uint32 evidence = 0;

	if (!former)
		comparison->differs[rhs] = true;
	if (rhs == answer->nfields)
		return;

	/* What is lost and still holds can only have become needlessly large. */
	if (former || set_size(SET_WORDS(answer->nfields), lhs) > comparison->max_lhs)
		change = CHANGE_REMOVED;
	else if (!gained)
	{
		int64 witness = engine_find_witness(comparison->discovery->engine, lhs, rhs);

		change = witness == NO_WITNESS ? CHANGE_GENERALIZED : CHANGE_VIOLATED;
		if (witness != NO_WITNESS)
			evidence = evidence_for(comparison, witness);
	}
	draft_add_change(comparison->draft, change, answer, former, lhs, rhs, evidence);
}

static int64
store_left_sides(const Definition *definition, int rhs, const SetList *list)
{
	bytea *sides = pack_set_list(list);
	int64 size = VARSIZE(sides);

	catalog_query("INSERT INTO cod3.left_sides VALUES ($1, $2, $3)"
				  " ON CONFLICT (monitor, rhs) DO UPDATE SET sides = $3",
				  uuid_parameter(&definition->id), int_parameter(rhs), bytea_parameter(sides));
	pfree(sides);
	return size;
}

/* Stores what has changed since the mark.  With a NULL discovery the answer is empty. */
static void
store_answer(PublishState *state, Discovery *discovery, const AnswerMark *mark)
{
	const Definition *definition = state->definition;

	/* The stored answer once fitted a monitor, and must not be able to keep one failing. */
	Budget *budget = budget_unlimited();
	Answer *newer = discovery != NULL ? discovery_changes(discovery, mark) : answer_create(NIL);
	Answer *older = answer_create(state->before->fields);
	bool same_fields = answers_have_same_fields(older, newer);
	AnswerComparison comparison = {
		discovery,
		newer,
		definition_options(definition).max_lhs,
		&state->draft,
		palloc0(newer->nfields + 1),
		dictionary_create(budget, DICTIONARY_WORDS, NULL, NULL),
		AllocSetContextCreate(budget->context, "cod3 evidence", ALLOCSET_DEFAULT_SIZES)};

	if (!same_fields)
	{
		newer = discovery != NULL ? discovery_answer(discovery) : newer;
		comparison.newer = newer;
	}
	for (int rhs = 0; rhs <= older->nfields; rhs++)
		if (!same_fields || !newer->omitted[rhs])
			published_load_left_sides(definition, budget, rhs, rhs, older);
	answer_compare(budget, older, newer, note_difference, &comparison);

	if (!same_fields)
		catalog_query("DELETE FROM cod3.left_sides WHERE monitor = $1",
					  uuid_parameter(&definition->id));
	for (int rhs = 0; rhs <= newer->nfields; rhs++)
		if (same_fields ? comparison.differs[rhs] : newer->left_sides[rhs].count > 0)
			state->written += store_left_sides(definition, rhs, &newer->left_sides[rhs]);
	budget_release(budget);
}

static void
publish(Stage *stage, PublishState *state)
{
	const DependencyStage *self = (const DependencyStage *) stage;

	state->after.fields = discovery_fields(self->discovery);
	state->after.fds = (int64) engine_stats(self->discovery->engine).dependencies;
	store_answer(state, self->discovery, stage->is_published ? &self->published : &(AnswerMark){0});
}

static void
committed(Stage *stage)
{
	DependencyStage *self = (DependencyStage *) stage;

	discovery_mark(self->discovery, &self->published);
}

static void
publish_absence(PublishState *state)
{
	store_answer(state, NULL, NULL);
}

static void
note_wrong_rule(void *arg, const Answer *answer, const FieldWord *lhs, int rhs, bool unpublished)
{
	List **problems = arg;
	char *rule =
		rule_text(answer_names(answer, lhs), rhs < answer->nfields ? answer->fields[rhs] : NULL);

	*problems = lappend(
		*problems, psprintf(unpublished ? "%s holds, but is not published"
										: "%s is published, but does not hold or is not minimal",
							rule));
}

static List *
verify(Stage *stage, const Definition *definition, const PublishedAnswer *published)
{
	Answer *expected = discovery_answer(((DependencyStage *) stage)->discovery);
	Answer *answer = answer_create(published->fields);
	List *problems = NIL;

	published_load_left_sides(definition, stage->budget, 0, answer->nfields, answer);
	if (!answers_have_same_fields(answer, expected))
		problems = lappend(problems, "the published fields are not those of the table");
	answer_compare(stage->budget, answer, expected, note_wrong_rule, &problems);
	return problems;
}

const StageKind dependency_stage_kind = {
	.size = sizeof(DependencyStage),
	.input = INPUT_WINDOW,
	.settings = CONCERNS_DEPENDENCIES,
	.in_answer = true,
	.start = start,
	.close_batch = close_batch,
	.settle = settle,
	.footprints = footprints,
	.report = report,
	.has_news = has_news,
	.publish = publish,
	.committed = committed,
	.publish_absence = publish_absence,
	.verify = verify,
};
