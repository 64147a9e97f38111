/*
 * foreign_key_rule.c
 *	  The rule "foreign key": another table has every value of some fields.
 *
 * Its checker is given the child's rows, as any other is.  Unless the parent's rows are given to
 * its counter too, it reads them for its verdict, with the snapshot that is active.
 */
#include "compat.h"

#include "access/relation.h"
#include "mb/pg_wchar.h"
#include "utils/json.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "references/foreign_key_rule.h"
#include "references/orphan_sql.h"
#include "rows/filter.h"
#include "rows/source.h"

#define SHOWN_VALUES 5
#define MAX_SHOWN_BYTES 200

static void
require_ends(KeyEnd *ends, const Rule *rule, Oid child, NullsReading nulls)
{
	const char *problem = key_ends_resolve(ends, rule_as_foreign_key(rule), child, nulls);

	if (problem != NULL)
		ereport(
			ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
			errmsg("cannot check rule \"%s\": %s", foreign_key_format(rule), problem),
			errhint(
				"Two fields need the same type, or types of numbers or of times. Text and paths can also be compared with numbers, UUIDs and times."));
}

static Rule *
parse(RuleParser *parser)
{
	Rule *rule = foreign_key_parse(parser);
	KeyEnd ends[NUM_SIDES];

	if (parser->rel != NULL)
	{
		require_ends(ends, rule, RelationGetRelid(parser->rel), NULLS_IGNORE);
		require_readable_columns(ends[SIDE_PARENT].relid, key_end_attnums(&ends[SIDE_PARENT]));
	}
	return rule;
}

/* Elements of two arrays would be paired with each other. */
static const char *
refuses_each(const Rule *rule, const Scope *scope)
{
	ListCell *cell;

	foreach(cell, rule_as_foreign_key(rule)->from)
	{
		const FieldName *element = field_element(lfirst(cell));

		if (element != NULL ? !field_name_contains(element, scope->each) &&
								  !field_name_contains(scope->each, element)
							: field_name_contains(lfirst(cell), scope->each))
			return "Leave out \"each\". A foreign key opens an array by itself, as in "
				   "foreign key (doc.items[*].sku).";
	}
	return NULL;
}

static void
require_scope(KeyEnd *end, const Scope *scope)
{
	if (!key_end_use_scope(end, scope))
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
				errmsg("a column of relation \"%s\" was changed during the call",
					   get_rel_name(end->relid)),
				errhint("Try again."));
}

/* A parent's monitor may add to the counter, and must not be polled as if it were the child's. */
static void
start(RuleChecker *base)
{
	ForeignKeyChecker *checker = (ForeignKeyChecker *) base;
	Budget *budget = budget_within(base->budget);
	MemoryContext caller = MemoryContextSwitchTo(budget->context);
	KeyEnd ends[NUM_SIDES];

	budget->poll = NULL;
	require_ends(ends, base->rule, base->scope->relid, base->options.nulls);
	require_scope(&ends[SIDE_CHILD], base->scope);
	ends[SIDE_CHILD].each = base->scope->each;
	checker->counter = orphan_counter_create(budget, ends, base->options.may_spill);
	if (base->options.may_spill)
		checker->spill = orphan_spill_create(checker->counter, base->options.will_list);
	if (base->options.wants_evidence)
		checker->counter->layout = evidence_layout_create(base);
	MemoryContextSwitchTo(caller);
}

static inline void
add_row(ForeignKeyChecker *checker, KeySide side, Row *row, int64 copies)
{
	orphan_counter_add(checker->counter, side, row, copies);
	if (checker->spill != NULL)
		orphan_spill_make_room(checker->spill);
}

static void
accept_child(RuleChecker *base, Row *row, int64 copies)
{
	add_row((ForeignKeyChecker *) base, SIDE_CHILD, row, copies);
}

static void
accept_parent(void *arg, Row *row, int64 copies)
{
	add_row(arg, SIDE_PARENT, row, copies);
}

/* Reads the parent as the current user, with the active snapshot. */
void
foreign_key_read_parent(ForeignKeyChecker *checker)
{
	const ForeignKey *key = rule_as_foreign_key(checker->base.rule);
	Source *source = source_begin_open(key->parent);

	source->scope = scope_create(source->rel, &(ScopeOptions){.resolved = key->to});
	source->budget = checker->base.budget;
	require_readable_columns(key->parent, scope_attnums(source->scope));
	require_scope(&checker->counter->ends[SIDE_PARENT], source->scope);
	if (key->is_stored)
	{
		const char *obstacle = source_confine_owner(source);

		if (obstacle != NULL)
			ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
					errmsg("cannot read table \"%s\" for a stored rule", key->parent_name),
					errdetail_internal("%s", obstacle),
					errhint("Pass the rule to cod3_check() to read the table as yourself."));
	}
	source_scan(source, (RowSink){accept_parent, checker});
	relation_close(source->rel, NoLock);
	checker->has_parent = true;
}

/* A renamed key must not look healthy.  Only a path outside arrays is ever reported as mistyped. */
static Verdict
give_verdict(RuleChecker *base, const MonitorFacts *facts)
{
	ForeignKeyChecker *checker = (ForeignKeyChecker *) base;
	const OrphanCounter *counter = checker->counter;
	const KeyEnd *child = &counter->ends[SIDE_CHILD];
	Verdict verdict = {.rows_checked = counter->checked};

	if (!checker->has_parent)
		foreign_key_read_parent(checker);
	if (checker->spill != NULL)
		orphan_spill_count(checker->spill);
	verdict.violating_rows = counter->orphans;
	for (int i = 0; i < child->size && base->rows_seen > 0; i++)
	{
		const KeyPart *part = &child->parts[i];

		if (!part->column.is_document || counter->present[i] > 0)
			continue;
		verdict.absent_path = part->steps_to_element == 0 ? part->name : NULL;
		verdict.reason = psprintf("no row has a value in %s", field_name_format(part->name));
		return verdict;
	}
	if (counter->checked <= 0)
		return (Verdict){.reason = NO_ROW_TO_CHECK};
	verdict.known = verdict.has_error = true;
	verdict.error = (double) counter->orphans / (double) counter->checked;
	verdict.holds = verdict.error <= base->options.max_error;
	if (counter->orphans > 0)
		verdict.reason =
			psprintf("%lld of %lld %s have no parent", (long long) counter->orphans,
					 (long long) counter->checked, child->in_array != NULL ? "elements" : "rows");
	return verdict;
}

static void
discard(RuleChecker *base)
{
	ForeignKeyChecker *checker = (ForeignKeyChecker *) base;

	if (checker->spill != NULL)
		orphan_spill_close(checker->spill);
}

static char *
value_json(const KeyEnd *end, const ComparedValue *value, int max_bytes)
{
	StringInfoData json;

	initStringInfo(&json);
	for (int i = 0; i < end->size; i++)
	{
		const char *text = value[i].text != NULL ? value[i].text : "null";
		int length = (int) strlen(text);

		appendStringInfoString(&json, i == 0 ? "{" : ", ");
		escape_json(&json, field_name_format(end->parts[i].name));
		appendStringInfoString(&json, ": ");
		if (length > max_bytes)
			escape_json(&json,
						psprintf("%s...", pnstrdup(text, pg_mbcliplen(text, length, max_bytes))));
		else if (value[i].text == NULL || value[i].is_json)
			appendStringInfoString(&json, text);
		else
			escape_json(&json, text);
	}
	appendStringInfoChar(&json, '}');
	return json.data;
}

static ComparedValue *
value_of_code(const OrphanCounter *counter, Code code)
{
	return key_end_split_value(&counter->ends[SIDE_CHILD], dictionary_image(counter->values, code));
}

/* The value and one of its rows, as one object.  In jsonb the row's own spelling wins. */
static char *
orphan_json(const OrphanCounter *counter, Code code)
{
	char *value =
		value_json(&counter->ends[SIDE_CHILD], value_of_code(counter, code), MAX_SHOWN_BYTES);
	const char *row = orphan_counter_example(counter, code);

	if (row == NULL || strcmp(row, "{}") == 0)
		return value;
	return psprintf("%.*s, %s", (int) strlen(value) - 1, value, row + 1);
}

/* The search begins where the last one found the first orphan, which is most often still one. */
static char *
give_evidence(RuleChecker *base, const MonitorFacts *facts)
{
	ForeignKeyChecker *checker = (ForeignKeyChecker *) base;
	const OrphanCounter *counter = checker->counter;
	Code count = dictionary_size(counter->values);
	Size first = checker->first_shown;
	List *shown = NIL;

	for (Code i = 0; i < count && list_length(shown) < Min(counter->lost_values, SHOWN_VALUES); i++)
	{
		Code code = (Code) ((first + i) % count) + 1;

		if (!value_is_lost(&counter->counts[code]))
			continue;
		if (shown == NIL)
			checker->first_shown = code - 1;
		shown = lappend(shown, orphan_json(counter, code));
	}
	return shown != NIL ? psprintf("[%s]", join_names(shown)) : NULL;
}

static char *
offending_rows_sql(const Rule *rule, Relation rel, const CheckOptions *options, const Expr *filter)
{
	KeyEnd ends[NUM_SIDES];

	require_ends(ends, rule, RelationGetRelid(rel), options->nulls);
	ends[SIDE_CHILD].each = options->each;
	return all_orphans_sql(
		ends, filter != NULL ? list_make1(expression_to_portable_sql(rel, filter)) : NIL);
}

/* The value with the most orphans comes first, and then the one that appeared first. */
static int
compare_values(const void *a, const void *b, void *arg)
{
	const ValueCopies *counts = arg;
	Code left = *(const Code *) a;
	Code right = *(const Code *) b;
	int64 difference = counts[right].copies[SIDE_CHILD] - counts[left].copies[SIDE_CHILD];

	return difference != 0 ? (difference > 0) - (difference < 0) : (left > right) - (left < right);
}

typedef struct OrphanListing
{
	const KeyEnd *ends;
	const ViolationListing *listing;
} OrphanListing;

static void
visit_orphans(void *arg, const ComparedValue *value, int64 rows)
{
	const OrphanListing *own = arg;

	own->listing->visit(
		own->listing->arg,
		&(Violation){value_json(&own->ends[SIDE_CHILD], value, PG_INT32_MAX), NULL, rows,
					 orphans_with_value_sql(own->ends, own->listing->conditions, value)});
}

static void
list_counted_orphans(RuleChecker *base, OrphanListing *listing)
{
	const OrphanCounter *counter = ((ForeignKeyChecker *) base)->counter;
	Code *codes = budget_resize(base->budget, NULL, (counter->lost_values + 1) * sizeof(Code));
	MemoryContext value_context =
		AllocSetContextCreate(base->budget->context, "cod3 orphan", ALLOCSET_DEFAULT_SIZES);
	Size count = 0;

	for (Code code = 1; code <= dictionary_size(counter->values); code++)
		if (value_is_lost(&counter->counts[code]))
			codes[count++] = code;
	qsort_interruptible(codes, count, sizeof(Code), compare_values, counter->counts);
	for (Size i = 0; i < count; i++)
	{
		MemoryContext caller = MemoryContextSwitchTo(value_context);

		visit_orphans(listing, value_of_code(counter, codes[i]),
					  counter->counts[codes[i]].copies[SIDE_CHILD]);
		MemoryContextSwitchTo(caller);
		MemoryContextReset(value_context);
		budget_poll(base->budget);
	}
}

static void
list_orphans(RuleChecker *base, const ViolationListing *listing)
{
	ForeignKeyChecker *checker = (ForeignKeyChecker *) base;
	OrphanListing own = {checker->counter->ends, listing};

	if (checker->spill != NULL && has_spilled(checker->spill))
		orphan_spill_list(checker->spill, visit_orphans, &own);
	else
		list_counted_orphans(base, &own);
}

const RuleKind foreign_key_rule_kind = {
	.examples = "\"foreign key (a) references parents (id)\"",
	.recognizes = foreign_key_recognizes,
	.parse = parse,
	.format = foreign_key_format,
	.rename_column = foreign_key_rename_column,
	.refuses_each = refuses_each,
	.checker_size = sizeof(ForeignKeyChecker),
	.start = start,
	.accept = accept_child,
	.verdict = give_verdict,
	.evidence = give_evidence,
	.discard = discard,
	.offending_rows_sql = offending_rows_sql,
	.list_violations = list_orphans,
};
