/*
 * counter.c
 *	  Counts how far rows are from following one rule, as they come and go.
 *
 * Rows that agree on the left side form a group, with a tally for each value on the right.  To
 * make the rule hold, each group must lose all but its commonest value's rows.  Memory follows
 * the number of tallies, not of rows.
 */
#include "compat.h"

#include "miscadmin.h"

#include "fields/coder.h"
#include "fields/field_value.h"
#include "rules/counter.h"

/* Empty tallies are swept away when they exceed half of the others by this many. */
#define MIN_GARBAGE 256

/* Stands for a right side that equals no other: a distinct NULL, or the row's identity. */
#define LONER UINT32_MAX

typedef struct RuleField
{
	const FieldName *name;
	const ScopeColumn *column;
	int position;
	Coder *coder;
	int64 seen;	  /* rows with a value */
	int64 passed; /* those of them that pass the filter */
} RuleField;

/* Groups and tallies are numbered by dictionaries, so from 1. */
typedef struct Group
{
	int64 rows;
	int64 most; /* rows of the commonest value; if stale, at least that */
	Code first_tally;
	bool stale;
} Group;

typedef struct Tally
{
	int64 rows;
	Code next;
} Tally;

struct RuleCounter
{
	Budget *budget;
	NullsReading nulls;
	int filter_position;
	int nlhs;
	int nfields;
	RuleField *fields;
	Code *codes;		 /* of one row, with LONER after the left side for uniqueness */
	JsonbValue **leaves; /* its values at the paths */
	RuleCounts counts;

	Dictionary *group_codes; /* by the left side's codes */
	Group *groups;
	Size groups_capacity;
	Dictionary *tally_codes; /* by group and right side's code */
	Tally *tallies;
	Size tallies_capacity;
	int64 nempty;

	Code *stale;
	Size nstale;
	Size stale_capacity;
	Code last_conflict; /* the group that last gave evidence */
};

static void
start_tables(RuleCounter *counter)
{
	counter->group_codes = dictionary_create(counter->budget, DICTIONARY_HASHED, NULL, NULL);
	counter->tally_codes = dictionary_create(counter->budget, DICTIONARY_WORDS, NULL, NULL);
	counter->groups = NULL;
	counter->tallies = NULL;
	counter->groups_capacity = counter->tallies_capacity = counter->nstale = 0;
	counter->nempty = counter->counts.removals = counter->counts.violating_rows = 0;
	counter->last_conflict = NULL_CODE;
}

/*
 * The scope must have the rule's columns, and both must outlast the counter.  A row counts only
 * if its value at "filter_position" is true, unless that is NO_FILTER.
 */
RuleCounter *
counter_create(Budget *budget, const Scope *scope, const Rule *rule, NullsReading nulls,
			   int filter_position)
{
	RuleCounter *counter = MemoryContextAllocZero(budget->context, sizeof(RuleCounter));
	List *names = rule_fields(rule);

	counter->budget = budget;
	counter->nulls = nulls;
	counter->filter_position = filter_position;
	counter->nlhs = list_length(rule->lhs);
	counter->nfields = list_length(names);
	counter->fields = budget_resize(budget, NULL, counter->nfields * sizeof(RuleField));
	counter->leaves = budget_resize(budget, NULL, counter->nfields * sizeof(JsonbValue *));
	counter->codes = budget_resize(budget, NULL, (counter->nlhs + 1) * sizeof(Code));
	for (int i = 0; i < counter->nfields; i++)
	{
		const FieldName *name = list_nth(names, i);
		const ScopeColumn *column = scope_find_field(scope, name);

		counter->fields[i] = (RuleField){
			name, column, (int) (column - scope->columns),
			column->is_document ? coder_for_json(budget)
								: coder_for_type(budget, column->type, column->collation)};
	}
	start_tables(counter);
	return counter;
}

/* Adds a group's share of the totals, or with a sign of -1 takes it out. */
static void
account(RuleCounter *counter, const Group *group, int sign)
{
	counter->counts.removals += sign * (group->rows - group->most);
	counter->counts.violating_rows += group->rows > group->most ? sign * group->rows : 0;
}

static Code
tally_value(const RuleCounter *counter, Code tally)
{
	return (Code) dictionary_word(counter->tally_codes, tally);
}

/* How many of a tally's rows can stay together. */
static int64
tally_weight(const RuleCounter *counter, Code tally)
{
	int64 rows = counter->tallies[tally].rows;

	return tally_value(counter, tally) == LONER ? Min(rows, 1) : rows;
}

static Code
group_for(RuleCounter *counter)
{
	Code known = dictionary_size(counter->group_codes);
	Code group = dictionary_code_bytes(
		counter->group_codes, (Image){(const char *) counter->codes, counter->nlhs * sizeof(Code)});

	if (group > known || counter->groups == NULL)
	{
		counter->groups =
			budget_reserve(counter->budget, counter->groups, &counter->groups_capacity,
						   (Size) group + 1, sizeof(Group));
		counter->groups[group] = (Group){0};
	}
	return group;
}

static Code
tally_for(RuleCounter *counter, Code group)
{
	Code known = dictionary_size(counter->tally_codes);
	Code tally = dictionary_code_word(counter->tally_codes,
									  (uint64) group << 32 | counter->codes[counter->nlhs]);

	if (tally > known)
	{
		counter->tallies =
			budget_reserve(counter->budget, counter->tallies, &counter->tallies_capacity,
						   (Size) tally + 1, sizeof(Tally));
		counter->tallies[tally] = (Tally){.next = counter->groups[group].first_tally};
		counter->groups[group].first_tally = tally;
		counter->nempty++;
	}
	return tally;
}

/* Counts the row in counter->codes.  A tally is negative while a delete waits for its insert. */
static void
count_codes(RuleCounter *counter, int64 copies)
{
	Code number = group_for(counter);
	Code tally = tally_for(counter, number);
	Group *group = &counter->groups[number];
	int64 *rows = &counter->tallies[tally].rows;

	if (copies < 0 && !group->stale && tally_weight(counter, tally) == group->most)
	{
		counter->stale = budget_reserve(counter->budget, counter->stale, &counter->stale_capacity,
										counter->nstale + 1, sizeof(Code));
		counter->stale[counter->nstale++] = number;
		group->stale = true;
	}
	account(counter, group, -1);
	counter->nempty += (*rows + copies == 0) - (*rows == 0);
	*rows += copies;
	group->rows += copies;
	group->most = Max(group->most, tally_weight(counter, tally));
	account(counter, group, 1);
}

/* Recovers the codes of a tally's rows. */
static void
load_codes(const RuleCounter *counter, Code tally, Code *codes)
{
	uint64 word = dictionary_word(counter->tally_codes, tally);
	Image lhs = dictionary_image(counter->group_codes, (Code) (word >> 32));

	memcpy(codes, lhs.bytes, lhs.length);
	codes[counter->nlhs] = (Code) word;
}

/* Drops from one field's dictionary what no tally has, and returns the new codes. */
static Code *
recode_field(const RuleCounter *counter, int field)
{
	Dictionary *values = coder_dictionary(counter->fields[field].coder);
	Size ncodes = (Size) dictionary_size(values) + 1;
	Code *new_codes = memset(budget_resize(counter->budget, NULL, ncodes * sizeof(Code)), 0,
							 ncodes * sizeof(Code));
	Code next = NULL_CODE;

	for (Code tally = 1; tally <= dictionary_size(counter->tally_codes); tally++)
	{
		load_codes(counter, tally, counter->codes);
		if (counter->tallies[tally].rows != 0 && counter->codes[field] != LONER)
			new_codes[counter->codes[field]] = counter->codes[field] != NULL_CODE;
	}
	for (Size code = 1; code < ncodes; code++)
		new_codes[code] = new_codes[code] ? ++next : NULL_CODE;
	dictionary_recode(values, new_codes, ncodes);
	return new_codes;
}

/* Counts the tallies that are not empty into new tables. */
static void
sweep(RuleCounter *counter)
{
	RuleCounter old = *counter;
	Code **new_codes = palloc(counter->nfields * sizeof(Code *));

	for (int field = 0; field < counter->nfields; field++)
		new_codes[field] = recode_field(counter, field);
	start_tables(counter);
	for (Code tally = 1; tally <= dictionary_size(old.tally_codes); tally++)
	{
		budget_poll(counter->budget);
		if (old.tallies[tally].rows == 0)
			continue;
		load_codes(&old, tally, counter->codes);
		for (int field = 0; field < counter->nfields; field++)
			if (counter->codes[field] != LONER)
				counter->codes[field] = new_codes[field][counter->codes[field]];
		count_codes(counter, old.tallies[tally].rows);
	}

	for (int field = 0; field < counter->nfields; field++)
		pfree(new_codes[field]);
	dictionary_free(old.group_codes);
	dictionary_free(old.tally_codes);
	pfree(old.groups);
	pfree(old.tallies);
}

/* Notes which fields have a value, and finds the paths' values.  Returns the first with none. */
static int
read_fields(RuleCounter *counter, Row *row, int64 passed, int64 copies)
{
	int first_null = counter->nfields;

	for (int i = counter->nfields - 1; i >= 0; i--)
	{
		RuleField *field = &counter->fields[i];
		bool present = !row->nulls[field->position];

		if (present && field->column->is_document)
		{
			counter->leaves[i] =
				document_leaf(field->column, row->values[field->position], field->name->steps);
			present = counter->leaves[i] != NULL;
		}
		counter->codes[i] = present;
		field->seen += present ? copies : 0;
		field->passed += present ? passed : 0;
		first_null = present ? first_null : i;
	}
	return first_null;
}

static void
accept_row(void *arg, Row *row, int64 copies)
{
	RuleCounter *counter = arg;
	int position = counter->filter_position;
	bool passes =
		position == NO_FILTER || (!row->nulls[position] && DatumGetBool(row->values[position]));
	int first_null = read_fields(counter, row, passes ? copies : 0, copies);

	counter->counts.rows_seen += copies;
	if (!passes || (counter->nulls == NULLS_IGNORE && first_null < counter->nfields))
		return;
	counter->counts.rows_checked += copies;

	/* A distinct NULL on the left makes a group of its own, which cannot conflict. */
	if (counter->nulls == NULLS_DISTINCT && first_null < counter->nlhs)
		return;
	for (int i = 0; i < counter->nfields; i++)
	{
		const RuleField *field = &counter->fields[i];

		if (counter->codes[i] != NULL_CODE)
			counter->codes[i] = field->column->is_document
									? coder_code_json(field->coder, counter->leaves[i])
									: coder_code_datum(field->coder, row->values[field->position]);
	}
	if (counter->nlhs == counter->nfields ||
		(counter->nulls == NULLS_DISTINCT && first_null == counter->nlhs))
		counter->codes[counter->nlhs] = LONER;

	count_codes(counter, copies);
	if (counter->nempty >
		(dictionary_size(counter->tally_codes) - counter->nempty) / 2 + MIN_GARBAGE)
		sweep(counter);
}

RowSink
counter_sink(RuleCounter *counter)
{
	return (RowSink){accept_row, counter};
}

/* Finds a group's commonest value again.  Another may well have as many rows as it had. */
static void
refresh_group(RuleCounter *counter, Group *group)
{
	int64 most = 0;

	for (Code tally = group->first_tally; tally != NULL_CODE && most < group->most;
		 tally = counter->tallies[tally].next)
		most = Max(most, tally_weight(counter, tally));
	account(counter, group, -1);
	group->most = most;
	group->stale = false;
	account(counter, group, 1);
}

/* Every row that was taken away must have been added by now. */
RuleCounts
counter_counts(RuleCounter *counter)
{
	RuleCounts counts;

	for (; counter->nstale > 0; counter->nstale--)
	{
		CHECK_FOR_INTERRUPTS();
		refresh_group(counter, &counter->groups[counter->stale[counter->nstale - 1]]);
	}
	counts = counter->counts;
	for (int i = counter->nfields - 1; i >= 0; i--)
	{
		const RuleField *field = &counter->fields[i];

		if (field->column->is_document && field->seen == 0)
			counts.unknown_path = field->name;
		if (field->column->is_document && field->passed == 0)
			counts.absent_path = field->name;
	}
	return counts;
}

static void
append_row(StringInfo json, const RuleCounter *counter, Code tally)
{
	load_codes(counter, tally, counter->codes);
	for (int i = 0; i < counter->nfields; i++)
		coder_append_member(json, i == 0, field_name_format(counter->fields[i].name),
							counter->fields[i].coder,
							counter->codes[i] == LONER ? NULL_CODE : counter->codes[i]);
	appendStringInfoChar(json, '}');
}

static bool
conflicts(const Group *group)
{
	return group->rows > group->most;
}

/*
 * Two rows that break the rule, as a JSON array of two objects: one with a group's commonest
 * value, and one without.  It follows counter_counts, and is NULL if the rule holds exactly.
 */
char *
counter_evidence(RuleCounter *counter)
{
	Code commonest = NULL_CODE;
	Code other = NULL_CODE;
	const Group *group;
	StringInfoData json;

	if (counter->counts.removals <= 0)
		return NULL;
	if (counter->last_conflict == NULL_CODE || !conflicts(&counter->groups[counter->last_conflict]))
		for (counter->last_conflict = dictionary_size(counter->group_codes);
			 !conflicts(&counter->groups[counter->last_conflict]);)
			counter->last_conflict--;

	group = &counter->groups[counter->last_conflict];
	for (Code tally = group->first_tally; tally != NULL_CODE; tally = counter->tallies[tally].next)
		if (tally_weight(counter, tally) == group->most)
			commonest = tally;
	for (Code tally = group->first_tally; tally != NULL_CODE && other == NULL_CODE;
		 tally = counter->tallies[tally].next)
		if (tally != commonest && counter->tallies[tally].rows > 0)
			other = tally;

	initStringInfo(&json);
	appendStringInfoChar(&json, '[');
	append_row(&json, counter, commonest);
	appendStringInfoString(&json, ", ");
	append_row(&json, counter, other != NULL_CODE ? other : commonest);
	appendStringInfoChar(&json, ']');
	return json.data;
}
