/*
 * reference_rules.c
 *	  Suggests that references keep their parents.
 *
 * The search for references forgives placeholders and other spellings of a value, and the rule
 * "foreign key" does not.  So the search's counts stand only where both compare alike, and the
 * orphans are too few to show a trend.  A table's other references are counted again, together.
 */
#include "compat.h"

#include "catalog/pg_inherits.h"
#include "utils/lsyscache.h"

#include "design/advice_references.h"
#include "design/advice_weights.h"
#include "references/key_ends.h"
#include "references/reference_sql.h"
#include "suggest/reference_rules.h"
#include "suggest/statements.h"
#include "suggest/suggest_weights.h"
#include "suggest/trial.h"

typedef struct Candidate
{
	const Reference *reference;
	ForeignKey key;
	Suggestion suggestion;
	bool needs_trial; /* or do the search's counts stand? */
	Trial trial;
} Candidate;

/* A rule can open arrays, but has no way to say "any key of this map". */
static bool
is_in_map(const Field *field)
{
	for (const PathNode *path = field->base.path; path != NULL; path = path->parent)
		if (path->step == STEP_ANY_KEY)
			return true;
	return false;
}

/* A filter picks whole rows, and the fields of a rule must all be of one element or of the row. */
static bool
rule_can_express(const Reference *reference)
{
	const Field *group = attributes_group(reference->from, reference->key->size);
	const Attribute *picked_by = reference->subset.attribute;

	if (reference->prefix != NULL || (picked_by != NULL && picked_by->field->group != NULL))
		return false;
	for (int i = 0; i < reference->key->size; i++)
	{
		const Field *from = reference->from[i]->field;

		if (is_in_map(from) || (from->group != NULL && from->group != group) ||
			reference->key->parts[i]->field->group != NULL)
			return false;
	}
	return true;
}

/* A table's rows are among those of the table that it is a part of, which shows nothing. */
static bool
can_be_parent(const Source *parent, Relation child)
{
	Oid relid = RelationGetRelid(parent->rel);

	if (parent->row_security || (parent->rel->rd_rel->relpersistence == RELPERSISTENCE_TEMP &&
								 child->rd_rel->relpersistence != RELPERSISTENCE_TEMP))
		return false;
	return relid == RelationGetRelid(child) ||
		   !list_member_oid(find_all_inheritors(relid, NoLock, NULL), RelationGetRelid(child));
}

/*
 * Two fields called "name" may share a few words, and go separate ways with the next one.  So one
 * that no word such as "id" marks must share many values, or name the table in many rows.
 */
static bool
has_shown_enough(const Reference *reference)
{
	double trials = reference->evidence.names_table ? (double) count_matching(reference)
													: reference->evidence.matches;

	return reference->from[0]->naming.role != ROLE_CONTENT ||
		   confidence_after(trials) >= MIN_CONFIDENCE;
}

static bool
is_worth_watching(const Reference *reference, Relation child)
{
	return !reference->declared && reference->kind != REFERENCE_SIBLING &&
		   score_as_foreign_key(reference) >= MIN_REFERENCE_SCORE && has_shown_enough(reference) &&
		   rule_can_express(reference) && can_be_parent(reference->key->collection->source, child);
}

/* Numbers and times that are not written as text have only one spelling. */
static bool
reads_alike(const ComparedField *lenient, const ComparedField *exact)
{
	return lenient->comparison == exact->comparison && lenient->trims == exact->trims &&
		   lenient->attribute->format.placeholders == 0 &&
		   (lenient->comparison == COMPARE_AS_TEXT || lenient->comparison == COMPARE_BY_TYPE ||
			is_native(lenient) ||
			(lenient->comparison == COMPARE_AS_NUMBERS && lenient->attribute->counts.strings == 0));
}

static bool
counts_stand(const Reference *reference, const KeyEnd *ends)
{
	for (int i = 0; i < reference->key->size; i++)
	{
		ComparedFields lenient = compare_part(reference, i);

		if (!reads_alike(&lenient.from, &ends[SIDE_CHILD].parts[i].compared) ||
			!reads_alike(&lenient.to, &ends[SIDE_PARENT].parts[i].compared))
			return false;
	}
	return reference->orphans <= MAX_UNDATED_ORPHANS;
}

static char *
name_reference(const Candidate *candidate)
{
	const Subset *subset = &candidate->reference->subset;
	char *name = psprintf("%s refers to %s", join_names(field_names_format(candidate->key.from)),
						  candidate->key.parent_name);

	return subset->attribute != NULL && subset->test != SUBSET_UNEQUAL
			   ? psprintf("%s: %s", subset->text, name)
			   : name;
}

/* Returns NULL if no rule can compare the two ends. */
static Candidate *
make_candidate(const Reference *reference, Relation child)
{
	const Source *parent = reference->key->collection->source;
	Candidate *candidate = palloc(sizeof(Candidate));
	ForeignKey *key = &candidate->key;
	KeyEnd ends[NUM_SIDES];

	*candidate = (Candidate){reference, {{&foreign_key_rule_kind}}};
	key->parent = RelationGetRelid(parent->rel);
	key->parent_schema = get_namespace_name(RelationGetNamespace(parent->rel));
	key->parent_name = RelationGetRelationName(parent->rel);
	for (int i = 0; i < reference->key->size; i++)
	{
		key->from = lappend(key->from, path_copy_name(reference->from[i]->field->base.path));
		key->to = lappend(key->to, path_copy_name(reference->key->parts[i]->field->base.path));
	}
	if (key_ends_resolve(ends, key, RelationGetRelid(child), NULLS_IGNORE) != NULL)
		return NULL;
	candidate->suggestion = (Suggestion){.name = name_reference(candidate),
										 .kind = "reference",
										 .rule = foreign_key_format(&key->rule),
										 .filter = reference_filter_sql(reference),
										 .confidence = score_as_foreign_key(reference)};
	candidate->needs_trial = !counts_stand(reference, ends);
	candidate->trial = (Trial){&candidate->suggestion, parent};
	return candidate;
}

static void
add_candidate(const History *history, const Candidate *candidate)
{
	Suggestion suggestion = candidate->suggestion;
	const Reference *reference = candidate->reference;
	Outlook outlook =
		candidate->needs_trial
			? judge_record(&candidate->trial.orphans)
			: judge_record(&(TrackRecord){{reference->nvalues}, {reference->orphans}});

	if (candidate->needs_trial && !candidate->trial.is_known)
		return;
	if (outlook.broken > 0)
	{
		if (!outlook.lasts || outlook.max_error > MAX_TOLERATED_ERROR)
			return;
		suggestion.max_error = outlook.max_error;
		suggestion.confidence *= outlook.confidence;
	}
	suggestion.reason =
		psprintf("All %s%lld values of %s are those of %s in %s.",
				 outlook.broken > 0 ? psprintf("but %lld of ", (long long) outlook.broken) : "",
				 (long long) outlook.checked, join_names(field_names_format(candidate->key.from)),
				 join_names(field_names_format(candidate->key.to)), candidate->key.parent_name);
	suggestion.statement = foreign_key_statement(reference, outlook.broken > 0);
	add_suggestion(history, suggestion);
}

/* Takes a whole table and its References.  One that a constraint declares gets no rule. */
void
suggest_references(const History *history, const List *references)
{
	List *candidates = NIL;
	List *trials = NIL;
	ListCell *cell;

	foreach(cell, references)
	{
		Candidate *candidate = is_worth_watching(lfirst(cell), history->rel)
								   ? make_candidate(lfirst(cell), history->rel)
								   : NULL;

		if (candidate == NULL)
			continue;
		candidates = lappend(candidates, candidate);
		if (candidate->needs_trial)
			trials = lappend(trials, &candidate->trial);
	}
	run_trials(history, trials);
	foreach(cell, candidates)
		add_candidate(history, lfirst(cell));
}
