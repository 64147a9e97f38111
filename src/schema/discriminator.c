/*
 * discriminator.c
 *	  Chooses the field that tells kinds of row apart.
 *
 * Klessinger et al., "Extracting JSON Schemas with Tagged Unions" (2022), look for conditional
 * dependencies from a value to a schema.  Theirs are exact, and real kinds have optional fields, so
 * here the dependency is statistical; see presence_split.c.
 *
 * The rows alone cannot tell a tag from a status that brings a few fields with it, or from the name
 * of a device that always sends the same ones.  So a field's name decides how much it must explain.
 */
#include "compat.h"

#include "catalog/pg_type.h"

#include "schema/discriminator.h"
#include "schema/presence_split.h"
#include "words/words.h"

typedef enum NameSense
{
	SENSE_TAG,	  /* type, eventName */
	SENSE_PLAIN,  /* says nothing either way */
	SENSE_STATUS, /* of one thing, which changes */
	SENSE_NO_TAG  /* an identifier or a time */
} NameSense;

/* What a field must show to be a discriminator. */
typedef struct Demands
{
	double support;	 /* the share of rows that have it */
	double evidence; /* in nats; a tag's name is evidence itself, so a few rows do */

	/* The share of the doubt about the decided paths that it removes.  Less is a mere tendency. */
	double certainty;

	/* The decided share of the fields, if no kind has them all and if one does. */
	double share_if_exclusive;
	double share_if_nested;

	/* Values for each decided path.  Kinds bring fields of their own, and users or hosts do not. */
	double values_per_path;
	double weight; /* against other fields */
} Demands;

static const Demands demands_by_sense[] = {
	[SENSE_TAG] = {.support = 0.5,
				   .evidence = 1,
				   .certainty = 0.25,
				   .share_if_exclusive = 0,
				   .share_if_nested = 0.2,
				   .values_per_path = 100,
				   .weight = 1.5},
	[SENSE_PLAIN] = {.support = 0.75,
					 .evidence = 10,
					 .certainty = 0.5,
					 .share_if_exclusive = 0.25,
					 .share_if_nested = 0.6,
					 .values_per_path = 4,
					 .weight = 1},
	[SENSE_STATUS] = {.support = 0.75,
					  .evidence = 10,
					  .certainty = 0.7,
					  .share_if_exclusive = 0.6,
					  .share_if_nested = 0.8,
					  .values_per_path = 4,
					  .weight = 0.7},
};

/* One decided path is an optional field, unless a tag decides it and it holds so many fields. */
#define MIN_LEAVES_OF_ONLY_PATH 3

/* A list of tags must explain twice as much as a scalar. */
#define ARRAY_WEIGHT 0.5

/*
 * A finer split always explains more, so the gain is divided by the entropy of the values.  This is
 * added to that, lest a flag that marks off a few rows win.
 */
#define ENTROPY_OFFSET 2.0

static const char *const tag_words[] = {
	"type",		"kind",	 "event",	"class",	 "category",  "discriminator", "variant",
	"typename", "dtype", "subtype", "eventtype", "eventname", "schema",		   NULL};
static const char *const status_words[] = {"status",  "state", "stage",	   "phase",	  "result",
										   "outcome", "level", "severity", "success", NULL};
static const char *const time_words[] = {"at",	  "time", "timestamp", "ts",   "date", "year",
										 "month", "week", "day",	   "hour", NULL};

/* The last word says what a field is, but for a marker such as "id" or "code" after it. */
static NameSense
sense_of_name(Vocabulary *vocabulary, const Field *field)
{
	Words name = vocabulary_split(vocabulary, path_step_name(path_named_step(field->base.path)));
	bool is_key = field_is_object_id(field);
	bool is_list = field_usual_kind(field) == VALUE_ARRAY;

	for (int i = name.count - 1; i >= 0; i--)
	{
		const char *word = word_text(vocabulary, name.words[i]);
		WordRole role = word_role(vocabulary, name.words[i]);

		/*
		 * event_id may number the kinds of event, or the events.  category_id is a reference, and
		 * a list of categories or classes is an attribute.  So is anything named in the plural,
		 * which may be a list that is written as one string.
		 */
		if (word_is_among(vocabulary, name.words[i], tag_words))
		{
			bool is_strong = strcmp(word, "type") == 0 || strcmp(word, "kind") == 0;

			return name.plural || ((is_key || is_list) && !is_strong) ? SENSE_PLAIN : SENSE_TAG;
		}
		if (word_is_among(vocabulary, name.words[i], status_words))
			return SENSE_STATUS;
		if (word_is_among(vocabulary, name.words[i], time_words))
			return SENSE_NO_TAG;
		is_key |= role == ROLE_KEY;
		if (role == ROLE_CONTENT && strcmp(word, "name") != 0)
			break;
	}
	return is_key ? SENSE_NO_TAG : SENSE_PLAIN;
}

/* A filter must be able to name a column's values, whatever the settings. */
static bool
has_tag_type(const Shape *shape, const Field *field)
{
	const PathNode *elements = field->base.path->elements;
	ValueKind kind = field_usual_kind(field);

	if (kind == VALUE_ARRAY)
		return elements != NULL &&
			   field_usual_kind((Field *) field_table_find(shape->table, elements)) == VALUE_STRING;
	return kind < VALUE_OTHER || field->type.is_enum || field->type.id == CHAROID;
}

static bool
holds_ids_or_measures(const SampledField *values)
{
	HiddenType type = choose_path_format(values->field->base.path, &values->spellings).type;

	return is_time_type(type) || type == HIDDEN_UUID || type == HIDDEN_FLOAT;
}

static bool
meets_demands(const PresenceSplit *split, NameSense sense)
{
	const Demands *demands = &demands_by_sense[sense];
	double share = split->is_exclusive ? demands->share_if_exclusive : demands->share_if_nested;

	/*
	 * If one value has all the decided paths, the others have none of their own and may only be
	 * incomplete.  A tag's name then excuses neither doubt nor a great many values.
	 */
	const Demands *strict =
		sense == SENSE_TAG && !split->is_exclusive ? &demands_by_sense[SENSE_PLAIN] : demands;

	if (split->ndecided < 2 &&
		(sense != SENSE_TAG || split->decided_leaves < MIN_LEAVES_OF_ONLY_PATH))
		return false;
	return split->evidence >= demands->evidence &&
		   split->gain >= strict->certainty * split->decided_cost &&
		   split->nvalues <= strict->values_per_path * split->ndecided &&
		   split->decided_leaves >= share * (split->decided_leaves + split->other_leaves);
}

/* Zero if the field is no discriminator. */
static double
score_field(const PresenceSample *sample, const SampledField *values, NameSense sense,
			Budget *budget)
{
	double weight = demands_by_sense[sense].weight;
	PresenceSplit split;

	if (values->codes == NULL || (sense != SENSE_TAG && holds_ids_or_measures(values)))
		return 0;

	/* Any field may go with the keys of a real map, as a shop does with its products. */
	split = split_presence(sample, values, sense == SENSE_TAG, budget);
	if (!meets_demands(&split, sense))
		return 0;
	if (field_usual_kind(values->field) == VALUE_ARRAY)
		weight *= ARRAY_WEIGHT;
	return weight * split.gain / (ENTROPY_OFFSET + split.entropy);
}

static List *
list_candidates(const Shape *shape, Vocabulary *vocabulary)
{
	List *candidates = NIL;
	ListCell *cell;

	foreach(cell, shape->fields)
	{
		Field *field = lfirst(cell);
		double support = shape_support(shape, field);
		NameSense sense;

		budget_poll(shape->budget);

		/* A tag needs the least support, so the names of rarer paths need not be split. */
		if (field->group != NULL || support < demands_by_sense[SENSE_TAG].support ||
			!has_tag_type(shape, field))
			continue;
		sense = sense_of_name(vocabulary, field);
		if (sense != SENSE_NO_TAG && support >= demands_by_sense[sense].support)
			candidates = lappend(candidates, field);
	}
	return candidates;
}

/* Of fields that say the same, the outermost is taken, and then one that holds words. */
static bool
is_plainer(const Field *a, const Field *b)
{
	if (field_depth(a) != field_depth(b))
		return field_depth(a) < field_depth(b);
	return field_usual_kind(a) == VALUE_STRING && field_usual_kind(b) != VALUE_STRING;
}

/* Takes a shape that has been learned, and may scan it.  Returns NULL if all is of one kind. */
Field *
find_discriminator(Shape *shape)
{
	Budget *budget = budget_within(shape->budget);
	MemoryContext caller = MemoryContextSwitchTo(budget->context);
	Vocabulary *vocabulary = vocabulary_create(budget, false);
	List *candidates = list_candidates(shape, vocabulary);
	PresenceSample sample = {0};
	Field *best = NULL;
	double best_score = 0;
	ListCell *cell;

	if (candidates != NIL)
		sample = sample_presence(shape, candidates, budget);
	foreach(cell, sample.fields)
	{
		const SampledField *values = lfirst(cell);
		double score =
			score_field(&sample, values, sense_of_name(vocabulary, values->field), budget);

		if (score > best_score ||
			(best != NULL && score == best_score && is_plainer(values->field, best)))
		{
			best = values->field;
			best_score = score;
		}
	}
	MemoryContextSwitchTo(caller);
	budget_release(budget);
	return best;
}
