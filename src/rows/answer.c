/*
 * answer.c
 *	  Minimal dependencies and keys, with the names of their fields.
 */
#include "compat.h"

#include "miscadmin.h"

#include "fields/dictionary.h"
#include "rows/answer.h"
#include "rows/engine_host.h"
#include "support/names.h"

/* An answer on these fields with no dependencies and no keys yet. */
Answer *
answer_create(const List *fields)
{
	int nfields = list_length(fields);
	Answer *answer = palloc0(sizeof(Answer));

	answer->nfields = nfields;
	answer->fields = palloc((nfields + 1) * sizeof(char *));
	answer->left_sides = palloc((nfields + 1) * sizeof(SetList));
	answer->omitted = palloc0(nfields + 1);
	for (int field = 0; field < nfields; field++)
		answer->fields[field] = list_nth(fields, field);
	for (int rhs = 0; rhs <= nfields; rhs++)
		answer->left_sides[rhs] = set_list_empty(SET_WORDS(nfields));
	return answer;
}

bool
answers_have_same_fields(const Answer *a, const Answer *b)
{
	if (a->nfields != b->nfields)
		return false;
	for (int field = 0; field < a->nfields; field++)
		if (strcmp(a->fields[field], b->fields[field]) != 0)
			return false;
	return true;
}

/* The names of the fields in a set, or with NULL of all. */
List *
answer_names(const Answer *answer, const FieldWord *set)
{
	List *names = NIL;

	for (int field = 0; field < answer->nfields; field++)
		if (set == NULL || set_has(set, field))
			names = lappend(names, answer->fields[field]);
	return names;
}

/* For each field of the older answer and its keys, the number in the newer one, or else -1. */
static int *
match_fields(Budget *budget, const Answer *older, const Answer *newer)
{
	Dictionary *names = dictionary_create(budget, DICTIONARY_HASHED, NULL, NULL);
	int *numbers = palloc((older->nfields + 1) * sizeof(int));

	for (int field = 0; field < newer->nfields; field++)
		dictionary_code_bytes(names, (Image){newer->fields[field], strlen(newer->fields[field])});
	for (int field = 0; field < older->nfields; field++)
	{
		Code code = dictionary_code_bytes(
			names, (Image){older->fields[field], strlen(older->fields[field])});

		numbers[field] = code <= (Code) newer->nfields ? (int) code - 1 : -1;
	}
	numbers[older->nfields] = newer->nfields;
	dictionary_free(names);
	return numbers;
}

/* Puts the older answer in terms of the newer one's fields, and reports what cannot be as lost. */
static Answer *
translate(Runtime *runtime, const Answer *older, const Answer *newer, const int *numbers,
		  DifferenceVisitor visit, void *arg)
{
	Answer *translated = answer_create(answer_names(newer, NULL));

	for (int rhs = 0; rhs <= older->nfields; rhs++)
	{
		for (size_t i = 0; i < older->left_sides[rhs].count; i++)
		{
			const FieldWord *lhs = set_list_at(&older->left_sides[rhs], i);
			bool survives = numbers[rhs] >= 0;
			FieldSet set;

			CHECK_FOR_INTERRUPTS();
			set_clear(SET_WORDS(newer->nfields), set);
			foreach_field(field, SET_WORDS(older->nfields), lhs)
			{
				survives &= numbers[field] >= 0;
				set_add(set, Max(numbers[field], 0));
			}
			if (survives)
				set_list_append(runtime, &translated->left_sides[numbers[rhs]], set);
			else
				visit(arg, older, lhs, rhs, false);
		}
	}
	for (int rhs = 0; rhs <= newer->nfields; rhs++)
		set_list_sort(runtime, &translated->left_sides[rhs]);
	return translated;
}

/* Visits what was gained and lost.  The newer answer may omit lists unless the fields differ. */
void
answer_compare(Budget *budget, const Answer *older, const Answer *newer, DifferenceVisitor visit,
			   void *arg)
{
	Runtime runtime = {.host = budget_engine_host(budget)};
	Answer *translated = NULL;

	if (!answers_have_same_fields(older, newer))
		older = translated =
			translate(&runtime, older, newer, match_fields(budget, older, newer), visit, arg);
	for (int rhs = 0; rhs <= newer->nfields; rhs++)
	{
		SetListMerge merge = {&newer->left_sides[rhs], &older->left_sides[rhs]};
		const FieldWord *lhs;
		bool gained;

		while (!newer->omitted[rhs] && (lhs = set_list_next_difference(&merge, &gained)) != NULL)
		{
			CHECK_FOR_INTERRUPTS();
			visit(arg, newer, lhs, rhs, gained);
		}
		if (translated != NULL)
			set_list_free(&runtime, &translated->left_sides[rhs]);
	}
}

static void
free_copy(Runtime *runtime, Answer *copy)
{
	for (int field = 0; field < copy->nfields; field++)
		pfree(copy->fields[field]);
	for (int rhs = 0; rhs <= copy->nfields; rhs++)
		set_list_free(runtime, &copy->left_sides[rhs]);
	pfree(copy->fields);
	pfree(copy->left_sides);
	pfree(copy->omitted);
	pfree(copy);
}

/* Makes a copy, which is in the budget, equal to a newer answer.  It may have to move. */
Answer *
answer_update_copy(Budget *budget, Answer *copy, const Answer *newer)
{
	Runtime runtime = {.host = budget_engine_host(budget)};

	if (!answers_have_same_fields(copy, newer))
	{
		List *fields = answer_names(newer, NULL);
		MemoryContext caller = MemoryContextSwitchTo(budget->context);

		free_copy(&runtime, copy);
		fields = copy_names(fields);
		copy = answer_create(fields);
		list_free(fields);
		MemoryContextSwitchTo(caller);
	}
	for (int rhs = 0; rhs <= newer->nfields; rhs++)
	{
		const SetList *list = &newer->left_sides[rhs];

		if (newer->omitted[rhs])
			continue;
		set_list_reserve(&runtime, &copy->left_sides[rhs], list->count);
		copy->left_sides[rhs].count = list->count;
		if (list->count > 0)
			memcpy(copy->left_sides[rhs].sets, list->sets,
				   list->count * list->words * sizeof(FieldWord));
	}
	return copy;
}
