/*
 * publish_dependencies.c
 *	  Stores the lists of left sides that changed, and tells history how and why.
 */
#include "compat.h"

#include "utils/memutils.h"

#include "store/answer_format.h"
#include "store/catalog.h"
#include "worker/publish.h"

typedef struct Comparison
{
	const Discovery *discovery;
	const Answer *newer;
	int max_lhs;
	Draft *draft;
	bool *differs;		   /* by right side */
	Dictionary *witnesses; /* numbers them in the order of the draft's evidence */
	MemoryContext scratch; /* for the text of one witness */
} Comparison;

/* One pair of rows often breaks many dependencies, and is stored once. */
static uint32
evidence_for(const Comparison *comparison, int64 witness)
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
	const Comparison *comparison = arg;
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

/* With a NULL discovery the answer is empty.  Returns how many bytes it wrote. */
int64
publish_dependencies(const Definition *definition, Discovery *discovery, const AnswerMark *mark,
					 const Published *before, Draft *draft)
{
	/* The stored answer once fitted a monitor, and must not be able to keep one failing. */
	Budget *budget = budget_unlimited();
	Answer *newer = discovery != NULL ? discovery_changes(discovery, mark) : answer_create(NIL);
	Answer *older = answer_create(before->fields);
	bool same_fields = answers_have_same_fields(older, newer);
	Comparison comparison = {
		discovery,
		newer,
		definition_options(definition).max_lhs,
		draft,
		palloc0(newer->nfields + 1),
		dictionary_create(budget, DICTIONARY_WORDS, NULL, NULL),
		AllocSetContextCreate(budget->context, "cod3 evidence", ALLOCSET_DEFAULT_SIZES)};
	int64 written = 0;

	if (!same_fields)
	{
		newer = discovery != NULL ? discovery_answer(discovery) : newer;
		comparison.newer = newer;
	}
	for (int rhs = 0; rhs <= older->nfields; rhs++)
		if (!same_fields || !newer->omitted[rhs])
			published_load(definition, budget, rhs, rhs, older);
	answer_compare(budget, older, newer, note_difference, &comparison);

	if (!same_fields)
		catalog_query("DELETE FROM cod3.left_sides WHERE monitor = $1",
					  uuid_parameter(&definition->id));
	for (int rhs = 0; rhs <= newer->nfields; rhs++)
		if (same_fields ? comparison.differs[rhs] : newer->left_sides[rhs].count > 0)
			written += store_left_sides(definition, rhs, &newer->left_sides[rhs]);
	budget_release(budget);
	return written;
}
