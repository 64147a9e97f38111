/*
 * options.c
 *	  The settings of a monitor's profiler and analyzer.
 */
#include "compat.h"

#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "overseer/options.h"

#define MAX_DAYS (366 * 1000)

/*
 * Returns microseconds, with days of 24 hours, or 0 for an interval with months or of absurd
 * length.
 */
int64
fixed_length(const Interval *interval)
{
	if (interval->month != 0 || llabs(interval->day) > MAX_DAYS ||
		llabs(interval->time / USECS_PER_DAY) > MAX_DAYS)
		return 0;
	return interval->day * USECS_PER_DAY + interval->time;
}

static char *
interval_text(const Interval *interval)
{
	return DatumGetCString(DirectFunctionCall1(interval_out, PointerGetDatum(interval)));
}

static void
check_slide(const Interval *slide, const WindowOptions *window)
{
	int64 length = fixed_length(slide);
	int64 size = window->has_size ? fixed_length(&window->size) : 0;

	if (!window->has_size)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("\"slide\" needs a window by time"),
				errhint("Give \"window_by\" and \"window_size\" too, or reset \"slide\"."));
	if (slide->month != 0 || window->size.month != 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("cannot cut months or years into panes of one length"),
				errhint("Give \"window_size\" and \"slide\" in days or smaller units."));
	if (length <= 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("\"slide\" is out of range"),
				errhint("Give a positive interval that divides \"window_size\"."));
	if (size < length || size % length != 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("a slide of %s does not divide a window of %s", interval_text(slide),
					   interval_text(&window->size)),
				errhint("Make \"window_size\" a whole multiple of \"slide\"."));
	if (size / length > MAX_PANES)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("cannot cut a window into more than %d panes", MAX_PANES),
				errhint("Lengthen \"slide\", or shorten \"window_size\"."));
}

static void
refuse_array_element(const char *name)
{
	FieldName parsed;

	if (field_name_parse(name, &parsed) && list_member_ptr(parsed.steps, NULL))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("cannot make field %s within an array mandatory or hidden", name),
				errhint("An array counts as one value. Name it without [*] and what follows."));
}

/* Settings hold names as the text that is stored. */
static bool
is_within(const char *inner, const char *outer)
{
	List *names =
		field_names_parse(list_make2(unconstify(char *, outer), unconstify(char *, inner)));

	return list_length(names) == 2 && field_name_contains(linitial(names), lsecond(names));
}

static void
check_mandatory_field(const char *name, const List *hidden, const WindowOptions *window)
{
	ListCell *cell;

	refuse_array_element(name);
	foreach(cell, hidden)
		if (is_within(name, lfirst(cell)))
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("field %s cannot be both mandatory and hidden", name),
					errhint("Take it out of \"mandatory\" or of \"hidden\"."));
	if (window->by != NULL && is_within(name, window->by))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("cannot group by field %s, which orders the window", name),
				errhint("Take it out of \"mandatory\". cod3_panes() counts rows by time."));
}

void
overseer_options_check(const OverseerOptions *options, const WindowOptions *window)
{
	List *distinct = NIL;
	ListCell *cell;

	if (options->has_slide)
		check_slide(&options->slide, window);
	if (options->group_size > MAX_GROUP_SIZE)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("cannot group by more than %d fields", MAX_GROUP_SIZE),
				errhint("Lower \"group_size\"."));
	if (fixed_length(&options->time_budget) <= 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("\"time_budget\" is out of range"),
				errhint("Give a positive interval in days or smaller units, such as '1 second'."));

	foreach(cell, options->hidden)
		refuse_array_element(lfirst(cell));
	foreach(cell, options->mandatory)
	{
		check_mandatory_field(lfirst(cell), options->hidden, window);
		distinct = list_append_unique(distinct, makeString(lfirst(cell)));
		if (list_length(distinct) > options->group_size)
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("there are more mandatory fields than the \"group_size\" of %d",
						   options->group_size),
					errhint("Raise \"group_size\", or name fewer fields in \"mandatory\"."));
	}
}

/*
 * Refuses a mandatory field that the scope lacks.  A running monitor merely passes over one that it
 * has lost.
 */
void
overseer_options_check_scope(const OverseerOptions *options, const Scope *scope)
{
	ListCell *cell;

	foreach(cell, options->mandatory)
	{
		FieldName name;

		if (!field_name_parse(lfirst(cell), &name) || scope_find_field(scope, &name) == NULL)
			ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
					errmsg("mandatory field %s is not among the monitor's fields",
						   (const char *) lfirst(cell)),
					errhint("Take it out of \"mandatory\", or change \"fields\" or \"exclude\"."));
	}
}
