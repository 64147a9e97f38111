/*
 * past_dependencies.c
 *	  Walks a monitor's dependencies back through its history.
 *
 * Fields come and go, so a dependency is known here by the names of its fields, each numbered by
 * a dictionary: the right side's number, and then the left side's in ascending order, since
 * renaming columns can change the order of fields.
 */
#include "compat.h"

#include "miscadmin.h"

#include "fields/dictionary.h"
#include "readers/past_dependencies.h"
#include "rows/engine_host.h"

typedef struct Span
{
	Code dependency;
	const Answer *fields; /* the latest that it is known under, for their order */
	bool hidden;		  /* does it then have a field whose name is withheld? */
	bool minimal;		  /* at the time that the walk has reached */
	TimestampTz ends;	  /* if so, when it next stopped being */
	int64 held;			  /* microseconds of the period, after that */
} Span;

typedef struct BackwardWalk
{
	Budget *budget;
	TimestampTz since;
	TimestampTz until;
	Dictionary *names;
	Dictionary *dependencies;
	Span *spans; /* by dependency */
	Size capacity;
	const Period *period; /* that the walk has reached */

	/* The numbers of one list of fields. */
	const Answer *numbered;
	Code numbers[MAX_FIELDS];
} BackwardWalk;

static void
number_fields(BackwardWalk *walk, const Answer *answer)
{
	if (walk->numbered == answer)
		return;
	for (int field = 0; field < answer->nfields; field++)
		walk->numbers[field] = dictionary_code_bytes(
			walk->names, (Image){answer->fields[field], strlen(answer->fields[field]) + 1});
	walk->numbered = answer;
}

static Span *
span_of(BackwardWalk *walk, const Period *period, const FieldWord *lhs, int rhs)
{
	const Answer *answer = period->fields;
	Code known = dictionary_size(walk->dependencies);
	Code key[MAX_FIELDS + 1];
	Code dependency;
	int length = 0;

	CHECK_FOR_INTERRUPTS();
	number_fields(walk, answer);
	key[length++] = walk->numbers[rhs];
	foreach_field(field, SET_WORDS(answer->nfields), lhs)
	{
		int at = length++;

		for (; at > 1 && key[at - 1] > walk->numbers[field]; at--)
			key[at] = key[at - 1];
		key[at] = walk->numbers[field];
	}

	dependency = dictionary_code_bytes(walk->dependencies,
									   (Image){(const char *) key, length * sizeof(Code)});
	if (dependency > known)
	{
		walk->spans = budget_reserve(walk->budget, walk->spans, &walk->capacity,
									 (Size) dependency + 1, sizeof(Span));
		walk->spans[dependency] = (Span){dependency, answer, period_hides(period, lhs, rhs)};
	}
	return &walk->spans[dependency];
}

/* Notes what a dependency was just before a time. */
static void
step_back(const BackwardWalk *walk, Span *span, bool minimal, TimestampTz time)
{
	time = Min(time, walk->until);
	if (span->minimal)
		span->held += span->ends - time;
	span->minimal = minimal;
	span->ends = time;
}

static void
undo_entry(void *arg, const Entry *entry)
{
	BackwardWalk *walk = arg;
	EntryChange change;

	if (entry->changed_at <= walk->since)
		return;
	for (int cursor = 0; entry_next_change(entry, &cursor, &change);)
		step_back(walk, span_of(walk, change.period, change.lhs, change.rhs),
				  change.change != CHANGE_GAINED, entry->changed_at);
	walk->period = entry->before;
}

/* Undoes the entries after "since", and returns the fields as they were then. */
static const Answer *
walk_back(BackwardWalk *walk, const History *history, const Answer *present)
{
	walk->period = linitial(history->periods);
	walk->names = dictionary_create(walk->budget, DICTIONARY_HASHED, NULL, NULL);
	walk->dependencies = dictionary_create(walk->budget, DICTIONARY_HASHED, NULL, NULL);
	for (int rhs = 0; rhs < present->nfields; rhs++)
		for (size_t i = 0; i < present->left_sides[rhs].count; i++)
			step_back(walk,
					  span_of(walk, walk->period, set_list_at(&present->left_sides[rhs], i), rhs),
					  true, walk->until);
	history_walk_back(history, ENTRY_CHANGES, undo_entry, walk);
	return walk->period->fields;
}

/* Returns how many numbers a dependency has. */
static int
load_key(const BackwardWalk *walk, Code dependency, const Code **key)
{
	Image image = dictionary_image(walk->dependencies, dependency);

	*key = (const Code *) image.bytes;
	return (int) (image.length / sizeof(Code));
}

/* The dependencies that were published at a time. */
Answer *
dependencies_as_of(Budget *budget, const History *history, const Answer *present, TimestampTz time)
{
	BackwardWalk walk = {budget, time, time};
	const Answer *then = walk_back(&walk, history, present);
	Runtime runtime = {.host = budget_engine_host(budget)};
	Answer *answer = answer_create(answer_names(then, NULL));
	int *field_of;

	number_fields(&walk, then);
	field_of = palloc0((dictionary_size(walk.names) + 1) * sizeof(int));
	for (int field = 0; field < then->nfields; field++)
		field_of[walk.numbers[field]] = field;

	for (Code dependency = 1; dependency <= dictionary_size(walk.dependencies); dependency++)
	{
		FieldSet lhs;
		const Code *key;

		CHECK_FOR_INTERRUPTS();
		if (!walk.spans[dependency].minimal)
			continue;
		set_clear(SET_WORDS(answer->nfields), lhs);
		for (int i = load_key(&walk, dependency, &key) - 1; i > 0; i--)
			set_add(lhs, field_of[key[i]]);
		set_list_append(&runtime, &answer->left_sides[field_of[key[0]]], lhs);
	}
	for (int rhs = 0; rhs < answer->nfields; rhs++)
		set_list_sort(&runtime, &answer->left_sides[rhs]);
	redact_answer(walk.period->redaction, answer);
	return answer;
}

/* Longest held first, then smallest, then by the left side's fields and the right side. */
static int
compare_spans(const void *a, const void *b, void *walk)
{
	const Span *left = a;
	const Span *right = b;
	const Code *left_key;
	const Code *right_key;
	int length = load_key(walk, left->dependency, &left_key);
	int difference = length - load_key(walk, right->dependency, &right_key);

	if (left->held != right->held)
		return left->held > right->held ? -1 : 1;
	for (int i = 1; i <= length && difference == 0; i++)
		difference = (int) left_key[i % length] - (int) right_key[i % length];
	return difference;
}

static Stability
describe_span(BackwardWalk *walk, const Span *span)
{
	const Code *key;
	int length = load_key(walk, span->dependency, &key);
	Stability stability = {NIL, dictionary_image(walk->names, key[0]).bytes,
						   (double) span->held / (double) (walk->until - walk->since)};

	number_fields(walk, span->fields);
	for (int field = 0; field < span->fields->nfields; field++)
		for (int at = 1; at < length; at++)
			if (key[at] == walk->numbers[field])
				stability.lhs = lappend(stability.lhs, span->fields->fields[field]);
	return stability;
}

/*
 * Visits each dependency that was minimal at some time in a period.  A period of no length is
 * taken as its instant.
 */
void
dependencies_stability(Budget *budget, const History *history, const Answer *present,
					   TimestampTz since, TimestampTz until,
					   void (*visit)(void *arg, const Stability *stability), void *arg)
{
	BackwardWalk walk = {budget, since, Max(until, since + 1)};
	Code count;

	walk_back(&walk, history, present);
	count = dictionary_size(walk.dependencies);
	for (Code dependency = 1; dependency <= count; dependency++)
		step_back(&walk, &walk.spans[dependency], false, since);
	if (count > 0)
		qsort_interruptible(walk.spans + 1, count, sizeof(Span), compare_spans, &walk);

	for (Code i = 1; i <= count && walk.spans[i].held > 0; i++)
	{
		Stability stability = describe_span(&walk, &walk.spans[i]);

		CHECK_FOR_INTERRUPTS();
		if (!walk.spans[i].hidden)
			visit(arg, &stability);
		list_free(stability.lhs);
	}
}
