/*
 * subject.c
 *	  An engine under test, with a host for it and a plain copy of its rows.
 */
#include "subject.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "engine/grouped_list.h"

static void *
plain_resize(void *arg, void *block, size_t size)
{
	if (size == 0)
	{
		free(block);
		return NULL;
	}
	block = realloc(block, size);
	if (block == NULL)
		abort();
	return block;
}

static void *
tracked_resize(void *arg, void *memory, size_t size)
{
	Subject *subject = arg;
	Block *block = memory != NULL ? (Block *) memory - 1 : NULL;

	if (block != NULL)
	{
		block->previous->next = block->next;
		block->next->previous = block->previous;
		subject->bytes -= block->size;
	}
	block = plain_resize(NULL, block, size == 0 ? 0 : sizeof(Block) + size);
	if (block == NULL)
		return NULL;
	*block = (Block){.previous = &subject->blocks, .next = subject->blocks.next, .size = size};
	block->previous->next = block->next->previous = block;
	subject->bytes += size;
	return block + 1;
}

static void
count_poll(void *arg)
{
	Subject *subject = arg;

	if (subject != NULL && subject->polls_left > 0 && --subject->polls_left == 0)
		longjmp(subject->cancelled, 1);
}

/* Its memory is malloc's, so the leak checker sees it. */
Runtime
plain_runtime(void)
{
	return (Runtime){.host = {plain_resize, count_poll, NULL}};
}

EngineHost
subject_host(Subject *subject)
{
	return (EngineHost){tracked_resize, count_poll, subject};
}

Subject *
subject_create(const EngineOptions *options)
{
	Subject *subject = calloc(1, sizeof(Subject));
	EngineHost host = subject_host(subject);

	subject->options = *options;
	subject->table.nfields = options->nfields;
	subject->codes = calloc((size_t) options->nfields * MAX_VALUE + 1, sizeof(Code));
	subject->last_code = calloc(options->nfields + 1, sizeof(Code));
	subject->blocks.previous = subject->blocks.next = &subject->blocks;
	subject->engine = engine_create(&host, options);
	return subject;
}

void
subject_destroy(Subject *subject)
{
	for (Block *block = subject->blocks.next, *next; block != &subject->blocks; block = next)
	{
		next = block->next;
		free(block);
	}
	free(subject->table.values);
	free(subject->codes);
	free(subject->last_code);
	free(subject);
}

/* Tells the engine of a change, but not the copy of the rows. */
void
subject_tell(Subject *subject, const Code *values, int copies)
{
	Code row[MAX_FIELDS];

	for (int field = 0; field < subject->table.nfields; field++)
	{
		Code *code = &subject->codes[(size_t) field * MAX_VALUE + values[field]];

		if (*code == NULL_CODE && values[field] != NULL_CODE)
			*code = ++subject->last_code[field];
		row[field] = *code;
	}
	engine_change(subject->engine, row, copies);
}

void
subject_insert(Subject *subject, const Code *values)
{
	Table *table = &subject->table;
	size_t bytes = table->nfields * sizeof(Code);

	table->values = plain_resize(NULL, table->values, (table->nrows + 1) * bytes + 1);
	memcpy(table_row(table, table->nrows++), values, bytes);
	subject_tell(subject, values, 1);
}

void
subject_delete(Subject *subject, int row)
{
	Table *table = &subject->table;

	subject_tell(subject, table_row(table, row), -1);
	table->nrows--;
	memmove(table_row(table, row), table_row(table, row + 1),
			(size_t) (table->nrows - row) * table->nfields * sizeof(Code));
}

/* See engine_set_fields. */
void
subject_set_fields(Subject *subject, int nfields, const int *sources)
{
	Table old = subject->table;
	Code *codes = calloc((size_t) nfields * MAX_VALUE + 1, sizeof(Code));
	Code *last_code = calloc(nfields + 1, sizeof(Code));

	subject->table.nfields = nfields;
	subject->table.values = calloc((size_t) old.nrows * nfields + 1, sizeof(Code));
	for (int field = 0; field < nfields; field++)
	{
		if (sources[field] < 0)
			continue;
		for (int row = 0; row < old.nrows; row++)
			table_row(&subject->table, row)[field] = table_row(&old, row)[sources[field]];
		memcpy(&codes[(size_t) field * MAX_VALUE],
			   &subject->codes[(size_t) sources[field] * MAX_VALUE], MAX_VALUE * sizeof(Code));
		last_code[field] = subject->last_code[sources[field]];
	}
	free(old.values);
	free(subject->codes);
	free(subject->last_code);
	subject->codes = codes;
	subject->last_code = last_code;
	engine_set_fields(subject->engine, nfields, sources);
}

static void
recode(void *arg, int field, const Code *new_codes, size_t ncodes)
{
	Subject *subject = arg;
	Code *codes = &subject->codes[(size_t) field * MAX_VALUE];

	subject->last_code[field] = NULL_CODE;
	for (int value = 0; value < MAX_VALUE; value++)
	{
		codes[value] = codes[value] < ncodes ? new_codes[codes[value]] : NULL_CODE;
		subject->last_code[field] = GREATER(subject->last_code[field], codes[value]);
	}
}

void
subject_tidy(Subject *subject)
{
	engine_tidy(subject->engine, recode, subject);
}

static bool
same_lists(const SetList *found, const SetList *expected, int rhs)
{
	if (found->count == expected->count &&
		(found->count == 0 ||
		 memcmp(found->sets, expected->sets, found->count * found->words * sizeof(FieldWord)) == 0))
		return true;
	printf("# right side %d: the %zu left sides are not the %zu expected\n", rhs, found->count,
		   expected->count);
	return false;
}

/* Settles the engine, and compares its answer, in order, with brute force. */
bool
subject_is_right(Subject *subject)
{
	Runtime runtime = plain_runtime();
	int nfields = subject->table.nfields;
	SetList *expected = runtime_resize(&runtime, NULL, nfields + 1, sizeof(SetList));
	EngineStatus status = engine_settle(subject->engine);
	bool right = engine_stats(subject->engine).rows == subject->table.nrows;
	size_t total = 0;

	for (int rhs = 0; rhs <= nfields; rhs++)
		expected[rhs] = set_list_empty(SET_WORDS(nfields));
	oracle_solve(&runtime, &subject->table, &subject->options, expected);
	for (int rhs = 0; rhs <= nfields; rhs++)
	{
		total += expected[rhs].count;
		if (right && status == ENGINE_SETTLED)
			right = same_lists(engine_left_sides(subject->engine, rhs), &expected[rhs], rhs);
		set_list_free(&runtime, &expected[rhs]);
	}
	runtime_free(&runtime, expected);
	return right && status == (total > subject->options.max_results ? ENGINE_TOO_MANY_RESULTS
																	: ENGINE_SETTLED);
}

/* Is a fresh engine's grouped answer the same as that of the subject, which has settled? */
bool
subject_is_right_grouped(Subject *subject)
{
	Subject *fresh = subject_create(&subject->options);
	Runtime runtime = plain_runtime();
	const SetList *grouped;
	EngineStatus status;
	bool right;

	for (int row = 0; row < subject->table.nrows; row++)
		subject_tell(fresh, table_row(&subject->table, row), 1);
	status = engine_settle_grouped(fresh->engine, &grouped);
	right = status == engine_settle(subject->engine);
	for (int rhs = 0; right && status == ENGINE_SETTLED && rhs <= subject->table.nfields; rhs++)
	{
		SetList found = set_list_empty(grouped->words / 2);

		for (size_t i = 0; i < grouped->count; i++)
		{
			if (set_has(grouped_right_sides(grouped, i), rhs))
				set_list_append(&runtime, &found, set_list_at(grouped, i));
			right &= i == 0 ||
					 !set_equals(found.words, set_list_at(grouped, i - 1), set_list_at(grouped, i));
		}
		right &= same_lists(&found, engine_left_sides(subject->engine, rhs), rhs);
		set_list_free(&runtime, &found);
	}
	subject_destroy(fresh);
	return right;
}

/* Settles two engines and compares their answers, for tables too large for brute force. */
bool
subjects_agree(Subject *a, Subject *b)
{
	bool same =
		engine_settle(a->engine) == ENGINE_SETTLED && engine_settle(b->engine) == ENGINE_SETTLED;

	for (int rhs = 0; same && rhs <= a->table.nfields; rhs++)
		same =
			same_lists(engine_left_sides(a->engine, rhs), engine_left_sides(b->engine, rhs), rhs);
	return same;
}
