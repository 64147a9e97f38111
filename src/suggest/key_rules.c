/*
 * key_rules.c
 *	  Suggests that the fields which are meant to be unique stay so.
 *
 * The candidates are the keys that the search for references chose.  Whether one is unique by
 * design is judged as for advice.  A key that an index enforces cannot break, and gets no rule.
 */
#include "compat.h"

#include <math.h>

#include "design/advice_unique.h"
#include "design/coded_fields.h"
#include "design/counted_columns.h"
#include "design/declared_keys.h"
#include "suggest/key_rules.h"
#include "suggest/outlook.h"
#include "suggest/statements.h"
#include "suggest/suggest_weights.h"
#include "suggest/suggestion.h"

/* A key that only the rows of one kind have in that field is looked at with that kind. */
static bool
is_key_of(const History *history, const Key *key)
{
	const Attribute *discriminator = key->subset.attribute;

	if (discriminator == NULL || history->whole == NULL)
		return discriminator == NULL && history->whole == NULL;
	return key->subset.test == SUBSET_EQUAL && history->kind_field != NO_FIELD &&
		   history->roles[history->kind_field].attribute == discriminator &&
		   strcmp(key->subset.text, history->label) == 0;
}

static bool
is_best_key(const Key *key)
{
	ListCell *cell;

	foreach(cell, key->collection->keys)
		if (((const Key *) lfirst(cell))->declared)
			return false;
	return key == linitial(key->collection->keys);
}

/* Returns NIL if the history lacks one, or later rows would repeat a placeholder. */
static List *
fields_of_key(const History *history, const Key *key)
{
	List *fields = NIL;

	for (int i = 0; i < key->size; i++)
	{
		int field = history_find_field(history, key->parts[i]->field);

		if (field == NO_FIELD || key->parts[i]->format.placeholders > 0)
			return NIL;
		fields = lappend_int(fields, field);
	}
	return fields;
}

/* Reading the definition of an index runs code as planning does. */
static bool
is_enforced(const History *history, const List *fields)
{
	const Source *source = history->collection->source;
	Identity identity = {0};
	bool enforced;

	source_begin_scans(source, &identity);
	enforced = has_unique_index(history->rel, coded_field_names(history->coded, fields), false);
	source_end_scans(source, &identity);
	return enforced;
}

/* The search saw only sketches and a sample, so this counts anew. */
static Identifier
measure_key(const History *history, const Key *key, const List *fields)
{
	UniqueRequest request =
		counted_columns_begin(history->coded->pager, &history->coded->columns, fields, key->size);
	const Naming *namings[INDEX_MAX_KEYS];
	double distinct[INDEX_MAX_KEYS];
	Combination all = {key->size};
	Identifier identifier = {key->size};

	for (int i = 0; i < key->size; i++)
	{
		all.columns[i] = i;
		identifier.fields[i] = key->parts[i]->field;
		namings[i] = &key->parts[i]->naming;
		distinct[i] = encoder_count_values(history->coded->encoder, list_nth_int(fields, i));
	}
	measure_combination(&request, &all);
	counted_columns_end(&request);
	identifier.rows = all.rows;
	identifier.duplicates = all.duplicates;
	identifier.expected_pairs = all.expected_pairs;
	identifier.follows_other_columns = key->size > 1 && key->parts[0]->number > 0;
	if (all.rows > 0)
		identifier_score(&identifier, namings, distinct);
	return identifier;
}

static Outlook
judge_duplicates(const History *history, int field)
{
	PagedArray *seen = history_array_by_code(history, field, sizeof(bool));
	PagedArray *periods =
		paged_array_create(seen->pager, sizeof(WordPair), 0); /* after their codes */
	TrackRecord record = {0};

	for (int period = 0; period < HISTORY_PERIODS; period++)
	{
		RowId end = period_start(history, period + 1);

		for (RowId row = period_start(history, period); row < end; row++)
			paged_append_pair(periods, coded_table_code(history->coded, field, row), period);
		budget_poll(history->budget);
	}
	periods = paged_sort_roughly(periods, 0, sizeof(bool));
	for (Size i = 0; i < periods->count; i++)
	{
		WordPair pair = paged_pair(periods, i);

		record.checked[pair.value] += pair.key != NULL_CODE;
		record.broken[pair.value] += paged_flag(seen, pair.key);
		paged_set_flag(seen, pair.key, pair.key != NULL_CODE);
	}
	paged_array_free(seen);
	paged_array_free(periods);
	return judge_record(&record);
}

/* That everyone has had one phone so far does not make person_id the key of person_phones. */
static bool
is_reference_alone(const History *history, const Key *key, const List *fields)
{
	return key->size == 1 && history->roles[linitial_int(fields)].refers &&
		   key->parts[0]->naming.ownership < 1;
}

/* Only its name can show that a field with duplicates is meant to be unique. */
static bool
tolerate_duplicates(const History *history, const Key *key, int field, Suggestion *suggestion)
{
	Outlook outlook;

	if (!key->owned)
		return false;
	outlook = judge_duplicates(history, field);
	suggestion->max_error = outlook.max_error;
	suggestion->confidence *= outlook.confidence;
	suggestion->reason =
		psprintf("%s is named as the identifier, and repeats in only %lld of %lld rows.",
				 history_field_name(history, field), (long long) outlook.broken,
				 (long long) outlook.checked);
	return outlook.lasts && outlook.max_error <= MAX_TOLERATED_ERROR;
}

static bool
all_refer(const History *history, const List *fields)
{
	ListCell *cell;

	foreach(cell, fields)
		if (!history->roles[lfirst_int(cell)].refers)
			return false;
	return true;
}

/* Links that are meant to be unique repeat far less often than chance would have them. */
static bool
tolerate_repeated_links(const History *history, const List *fields, const Identifier *link,
						Suggestion *suggestion)
{
	Outlook outlook = judge_record(&(TrackRecord){{link->rows}, {link->duplicates}});

	if (!all_refer(history, fields))
		return false;
	suggestion->max_error = outlook.max_error;
	suggestion->confidence *= outlook.confidence;
	suggestion->reason =
		psprintf("Only %lld of %lld rows repeat a link, where chance would give about %.0f.",
				 (long long) link->duplicates, (long long) link->rows, link->expected_pairs);
	return outlook.lasts && outlook.max_error <= MAX_LINK_TOLERANCE &&
		   (double) link->duplicates <= MAX_SHARE_OF_CHANCE * link->expected_pairs;
}

/*
 * Between large parents even chance would hardly repeat a link, so the rows cannot show that none
 * may.  A rule that allows for chance still notices a batch that is loaded twice.
 */
static void
consider_sparse_link(const History *history, const Identifier *link, Suggestion suggestion)
{
	int64 by_chance = (int64) ceil(link->expected_pairs * LINK_GROWTH_ALLOWED);
	Outlook outlook = judge_record(&(TrackRecord){{link->rows}, {by_chance}});

	if (!outlook.lasts || outlook.max_error > MAX_LINK_TOLERANCE)
		return;
	suggestion.max_error = outlook.max_error;
	suggestion.confidence = CONFIDENCE_IN_LINK * outlook.confidence;
	suggestion.reason = psprintf(
		"None of %lld rows repeats a link. The rule allows for the few that chance might repeat.",
		(long long) link->rows);
	add_suggestion(history, suggestion);
}

static void
consider_key(const History *history, const Key *key, const List *fields)
{
	const char *names = coded_fields_text(history->coded, fields);
	Identifier identifier = measure_key(history, key, fields);
	Identifier exact = identifier;
	bool is_exact = identifier.duplicates == 0;
	Suggestion suggestion = {
		.name = psprintf("%s unique", names), .kind = "key", .rule = psprintf("unique(%s)", names)};

	if (identifier.rows == 0)
		return;
	exact.duplicates = 0;
	suggestion.confidence = score_unique_identifier(history->coded, &exact, is_best_key(key));
	if (suggestion.confidence == 0)
	{
		if (is_exact && key->size > 1 && is_best_key(key) && all_refer(history, fields))
			consider_sparse_link(history, &identifier, suggestion);
		return;
	}
	if (!is_exact &&
		!(key->size > 1 ? tolerate_repeated_links(history, fields, &identifier, &suggestion)
						: tolerate_duplicates(history, key, linitial_int(fields), &suggestion)))
		return;
	if (is_exact)
	{
		suggestion.reason =
			psprintf("No two of %lld rows have the same %s, which looks like an identifier.",
					 (long long) identifier.rows, key->size > 1 ? psprintf("(%s)", names) : names);
		suggestion.statement = unique_statement(key, history->filter);
	}
	add_suggestion(history, suggestion);
}

/*
 * But a table without a better key links its references, and has each combination of them once.
 * That is implied by what has held so far, and still notices a batch that is loaded twice.
 */
static void
consider_link(const History *history, const Key *key, int field)
{
	Key link = {key->collection};
	List *fields = NIL;
	Identifier alone;
	const char *names;

	for (int other = 0; other < history_width(history); other++)
	{
		const FieldRole *role = &history->roles[other];

		if (role->is_key && !role->refers)
			return;
		if (!role->refers)
			continue;
		if (link.size == MAX_LINKED_FIELDS || role->attribute->format.placeholders > 0 ||
			role->attribute->nvalues < history->collection->shape->nrows)
			return;
		link.parts[link.size++] = unconstify(Attribute *, role->attribute);
		fields = lappend_int(fields, other);
	}
	if (link.size < 2)
		return;
	alone = measure_key(history, key, list_make1_int(field));
	if (alone.duplicates > 0 || alone.rows < MIN_HISTORY_ROWS || is_enforced(history, fields))
		return;
	names = coded_fields_text(history->coded, fields);
	add_suggestion(
		history,
		(Suggestion){
			.name = psprintf("%s unique", names),
			.kind = "key",
			.rule = psprintf("unique(%s)", names),
			.confidence = CONFIDENCE_IN_LINK * confidence_after((double) alone.rows),
			.reason = psprintf("No two of %lld rows link the same (%s), and there is no other key.",
							   (long long) alone.rows, names),
			.statement = unique_statement(&link, history->filter)});
}

void
suggest_keys(const History *history)
{
	ListCell *cell;

	foreach(cell, history->collection->keys)
	{
		const Key *key = lfirst(cell);
		List *fields =
			!key->declared && is_key_of(history, key) ? fields_of_key(history, key) : NIL;

		if (fields == NIL || is_enforced(history, fields))
			continue;
		if (!is_reference_alone(history, key, fields))
			consider_key(history, key, fields);
		else if (history->whole == NULL && is_best_key(key))
			consider_link(history, key, linitial_int(fields));
	}
}
