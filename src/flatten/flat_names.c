/*
 * flat_names.c
 *	  Names flat relations and their columns.
 *
 * A name is made of words, one for each key on the way to it.  Links keep their names all the way
 * down, so that a child joins its parent with USING.
 */
#include "compat.h"

#include "catalog/heap.h"
#include "catalog/pg_type.h"
#include "commands/defrem.h"
#include "mb/pg_wchar.h"

#include "flatten/flat_names.h"
#include "flatten/path_column.h"

/* A word that is cut shorter than this says nothing, and is left out instead. */
#define SHORTEST_CUT 4

#define UNNAMED "unnamed"

static List *
append_words(const List *words, const List *keys)
{
	List *longer = list_copy(words);
	ListCell *cell;

	foreach(cell, keys)
		longer = lappend(longer, readable_name(lfirst(cell), UNNAMED));
	return longer;
}

/* From word "first" on, with all but the last cut to so many bytes. */
static char *
join_cut_words(const List *words, int first, int longest)
{
	StringInfoData name;

	initStringInfo(&name);
	for (int i = first; i < list_length(words) - 1; i++)
	{
		const char *word = list_nth(words, i);
		int length = pg_mbcliplen(word, (int) strlen(word), longest);

		appendBinaryStringInfo(&name, word, length - (word[length - 1] == '_'));
		appendStringInfoChar(&name, '_');
	}
	appendStringInfoString(&name, llast(words));
	return name.data;
}

/* The end of a path says the most, so a name that is too long loses from the words before it. */
static char *
join_words(const List *words)
{
	int first = 0;
	int longest = NAMEDATALEN;

	for (;;)
	{
		char *name = join_cut_words(words, first, longest);
		char *fitting;
		bool is_done = strlen(name) < NAMEDATALEN || first == list_length(words) - 1;

		fitting = is_done ? makeObjectName(name, NULL, NULL) : NULL;
		pfree(name);
		if (is_done)
			return fitting;
		if (longest > SHORTEST_CUT)
			longest--;
		else
			first++;
	}
}

/* The first word tells whose child it is and the last what it holds, so those between go first. */
static char *
join_relation_words(const List *words)
{
	List *kept = list_copy(words);

	while (list_length(kept) > 2 && strlen(join_cut_words(kept, 0, NAMEDATALEN)) >= NAMEDATALEN)
		kept = list_delete_nth_cell(kept, 1);
	return join_words(kept);
}

/* A set in which those are taken. */
NameSet *
source_column_names(const FlatPlan *plan)
{
	NameSet *names = name_set_for_columns();

	for (int i = 0; i < plan->source->scope->ncolumns; i++)
		name_set_claim(names, plan->source->scope->columns[i].name);
	return names;
}

/* A value such as 7 or true makes no name alone. */
static List *
words_of_kind(const FlatPlan *plan, const Kind *kind)
{
	const char *field =
		path_step_name(path_outside_wrappers(plan->kinds->discriminator->base.path));
	char *label = readable_name(kind->label, "empty");

	if (isdigit((unsigned char) *label) || strcmp(label, "true") == 0 ||
		strcmp(label, "false") == 0)
		return list_make2(readable_name(field, UNNAMED), label);
	return list_make1(label);
}

/* Paths are told apart by their column only if there are several. */
static List *
words_of_document(const FlatRelation *relation, const PathNode *path)
{
	return list_length(relation->documents) > 1
			   ? list_make1(readable_name(path->column->name, UNNAMED))
			   : NIL;
}

/* Is it a path such as dns.answers in the kind "dns", whose first key says nothing more? */
static bool
repeats_kind(const FlatRelation *relation, const List *keys)
{
	return relation->kind != NULL && list_length(relation->documents) == 1 &&
		   list_length(keys) > 1 &&
		   strcmp(readable_name(linitial(keys), UNNAMED), llast(relation->words)) == 0;
}

/* Without that key, unless another child then has the same path. */
static List *
naming_keys_of_child(const FlatRelation *child)
{
	List *shorter;
	ListCell *cell;

	if (!repeats_kind(child->parent, child->keys))
		return child->keys;
	shorter = list_copy_tail(child->keys, 1);
	foreach(cell, ((const FlatDocument *) linitial(child->parent->documents))->children)
		if (same_names(((const FlatRelation *) lfirst(cell))->keys, shorter))
			return child->keys;
	return shorter;
}

static List *
words_of_child(const FlatRelation *child)
{
	List *own =
		append_words(words_of_document(child->parent, child->group), naming_keys_of_child(child));

	if (own == NIL)
		own = list_make1(flat_is_map(child) ? "entry" : "element");
	return list_concat_copy(child->parent->words, own);
}

/* It is a column of the query's FROM list too, beside all of the source's. */
static Link *
create_member_link(const FlatPlan *plan, const FlatRelation *child)
{
	bool is_map = flat_is_map(child);
	NameSet *names = source_column_names(plan);
	Link *link = palloc0(sizeof(Link));
	ListCell *cell;

	foreach(cell, child->parent->links)
		name_set_claim(names, ((const Link *) lfirst(cell))->name);
	link->name = name_set_choose(names, llast(child->words), NULL, is_map ? "key" : "position");
	link->type = is_map ? TEXTOID : INT4OID;
	name_set_free(names);
	return link;
}

/* A child's parent has been named, and the child also gets its links. */
void
name_relation(const FlatPlan *plan, FlatRelation *relation)
{
	char *table = readable_name(RelationGetRelationName(plan->source->rel), UNNAMED);

	if (relation->parent != NULL)
	{
		relation->words = words_of_child(relation);
		relation->links =
			lappend(list_copy(relation->parent->links), create_member_link(plan, relation));
	}
	else if (relation->kind != NULL)
		relation->words = words_of_kind(plan, relation->kind);
	else
		relation->words = plan->kinds != NULL ? list_make2("other", table) : list_make1(table);
	relation->name =
		name_set_choose(plan->relation_names, join_relation_words(relation->words), NULL, NULL);

	/* The server gives this name to the table's index, before a later table could take it. */
	name_set_claim(plan->relation_names, makeObjectName(relation->name, NULL, "pkey"));
}

/* Where user_id, userId and user.id all want one name, they get it in that order. */
static int
compare_claims(const ListCell *a, const ListCell *b)
{
	const FlatColumn *left = lfirst(a);
	const FlatColumn *right = lfirst(b);
	int order = list_length(left->keys) - list_length(right->keys);

	if (order == 0 && left->keys != NIL)
		order = (strcmp(right->name, llast(right->keys)) == 0) -
				(strcmp(left->name, llast(left->keys)) == 0);
	for (int i = 0; order == 0 && i < list_length(left->keys); i++)
		order = strcmp(list_nth(right->keys, i), list_nth(left->keys, i));
	return order;
}

static bool
is_reserved(const List *reserved, const char *name)
{
	return names_include(reserved, name) || SystemAttributeByName(name) != NULL;
}

/* The id in a document becomes doc_id beside the table's own id, and items_id in a child. */
static void
name_paths(const FlatRelation *relation, const FlatDocument *document, NameSet *names,
		   const List *reserved)
{
	List *prefix = words_of_document(relation, document->root);
	List *columns = list_copy(document->columns);
	const char *holder = relation->parent != NULL
							 ? llast(relation->words)
							 : readable_name(document->root->column->name, UNNAMED);
	ListCell *cell;

	foreach(cell, columns)
	{
		FlatColumn *column = lfirst(cell);
		List *words = append_words(prefix, column->keys);

		column->name = words != NIL ? join_words(words) : "value";
	}
	list_sort(columns, compare_claims);
	foreach(cell, columns)
	{
		FlatColumn *column = lfirst(cell);

		column->name = is_reserved(reserved, column->name)
						   ? name_set_choose(names, holder, column->name, NULL)
						   : name_set_choose(names, column->name, NULL, NULL);
	}
}

/* All paths have their whole names by now, so a shorter one is taken only where it is free. */
static void
shorten_repeating_names(const FlatRelation *relation, const FlatDocument *document, NameSet *names)
{
	ListCell *cell;

	foreach(cell, document->columns)
	{
		FlatColumn *column = lfirst(cell);
		char *shorter;

		if (!repeats_kind(relation, column->keys))
			continue;
		shorter = join_words(append_words(NIL, list_copy_tail(column->keys, 1)));
		if (name_set_claim(names, shorter))
			column->name = shorter;
	}
}

/* The names of the links, and of the source's ordinary columns. */
static List *
given_names(const FlatPlan *plan, const FlatRelation *relation)
{
	const Scope *scope = plan->source->scope;
	List *names = NIL;
	ListCell *cell;

	foreach(cell, relation->links)
		names = lappend(names, unconstify(char *, ((const Link *) lfirst(cell))->name));
	for (int i = 0; relation->parent == NULL && i < scope->ncolumns; i++)
		if (!scope->columns[i].is_document)
			names = lappend(names, scope->columns[i].name);
	return names;
}

void
name_columns(const FlatPlan *plan, const FlatRelation *relation)
{
	NameSet *names = name_set_for_columns();
	List *reserved = given_names(plan, relation);
	ListCell *cell;
	ListCell *inner;

	foreach(cell, reserved)
		name_set_claim(names, lfirst(cell));
	foreach(cell, relation->documents)
	{
		FlatDocument *document = lfirst(cell);
		List *words = lappend(words_of_document(relation, document->root), "remainder");

		reserved = lappend(reserved, name_set_choose(names, join_words(words), NULL, NULL));
		document->remainder_name = llast(reserved);
	}
	foreach(cell, relation->documents)
		name_paths(relation, lfirst(cell), names, reserved);
	foreach(cell, relation->documents)
		shorten_repeating_names(relation, lfirst(cell), names);
	foreach(cell, relation->documents)
		foreach(inner, ((FlatDocument *) lfirst(cell))->columns)
		{
			FlatColumn *column = lfirst(inner);

			if (column->has_misfits)
				column->misfits_name = name_set_choose(names, column->name, NULL, "text");
		}
	name_set_free(names);
}

/* For a column that is added to a relation after name_columns. */
char *
name_key_column(const FlatPlan *plan, const FlatRelation *relation, const FlatColumn *text)
{
	NameSet *names = name_set_for_columns();
	char *name;
	ListCell *cell;
	ListCell *inner;

	foreach(cell, given_names(plan, relation))
		name_set_claim(names, lfirst(cell));
	foreach(cell, relation->key_columns)
		name_set_claim(names, ((const KeyColumn *) lfirst(cell))->name);

	/* The names of remainders and of the columns for misfits have other endings. */
	foreach(cell, relation->documents)
		foreach(inner, ((const FlatDocument *) lfirst(cell))->columns)
			name_set_claim(names, ((const FlatColumn *) lfirst(inner))->name);
	name = name_set_choose(names, text->name, NULL, "id");
	name_set_free(names);
	return name;
}
