/*
 * profiles.c
 *	  The overseer's functions, from cod3_panes to cod3_summary.
 */
#include "compat.h"

#include <math.h>

#include "access/xact.h"
#include "common/shortest_dec.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "api/arguments.h"
#include "api/former.h"
#include "api/results.h"
#include "fields/json_text.h"
#include "overseer/classifier.h"
#include "readers/slide_reader.h"

SQL_FUNCTION(cod3_panes);
SQL_FUNCTION(cod3_slides);
SQL_FUNCTION(cod3_profile_0_2);
FORMER_SQL_FUNCTION(cod3_profile, cod3_profile_0_2);
SQL_FUNCTION(cod3_cluster_of);
SQL_FUNCTION(cod3_support);
SQL_FUNCTION(cod3_afds);
SQL_FUNCTION(cod3_queries);
SQL_FUNCTION(cod3_summary);

enum
{
	ARG_REL,
	ARG_MONITOR,
	ARG_AS_OF,
	ARG_MIN_STRENGTH
};

#define CLUSTER_OF_DOC 1
#define CLUSTER_OF_MONITOR 2

static void
mention_gaps(const SlideRecord *record, Section section)
{
	if (section == SECTION_SUMMARY && record->lacking_capacity > 0)
		ereport(
			ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
			errmsg("no query fits the state capacity"),
			errdetail("Each has more than the %lld groups that a pane may store.",
					  (long long) record->lacking_capacity),
			errhint(
				"cod3_queries() shows their sizes. Raise a monitor's \"state_capacity\", lower its \"group_size\", or name other \"mandatory\" fields."));
	if (section == SECTION_AFDS && record->omitted_dimensions > 0)
		ereport(NOTICE,
				errmsg_plural("strengths leave out the %d rarest dimension",
							  "strengths leave out the %d rarest dimensions",
							  record->omitted_dimensions, record->omitted_dimensions),
				errhint("To see them, leave out other fields with a monitor's \"exclude\"."));
}

static void
put_float(Results *results, double number)
{
	results_put_nullable(results, Float8GetDatum(number), isnan(number));
}

/* Puts NamedShares as an object, with all the digits that tell a share from its neighbours. */
static void
put_shares(Results *results, const List *shares)
{
	StringInfoData json;
	ListCell *cell;

	initStringInfo(&json);
	appendStringInfoChar(&json, '{');
	foreach(cell, shares)
	{
		const NamedShare *named = lfirst(cell);
		char digits[DOUBLE_SHORTEST_DECIMAL_LEN];

		append_json_key(&json, named->name);
		appendBinaryStringInfo(&json, digits, double_to_shortest_decimal_buf(named->share, digits));
	}
	appendStringInfoChar(&json, '}');
	results_put_json(results, json.data);
}

static void
put_pane(Results *results, const void *arg)
{
	const PaneLine *line = arg;

	results_put(results, TimestampTzGetDatum(line->start));
	results_put(results, TimestampTzGetDatum(line->end));
	results_put(results, Int64GetDatum(line->rows));
	results_put(results, BoolGetDatum(line->in_window));
}

static void
put_slide(Results *results, const void *arg)
{
	const SlideLine *line = arg;

	results_put(results, TimestampTzGetDatum(line->pane_start));
	results_put(results, TimestampTzGetDatum(line->pane_end));
	results_put(results, Int64GetDatum(line->rows));
	results_put(results, TimestampTzGetDatum(line->window_start));
	results_put(results, Int64GetDatum(line->window_rows));
}

static void
put_cluster(Results *results, const void *arg)
{
	const ClusterLine *line = arg;

	results_put(results, Int32GetDatum(line->number));
	results_put(results, Int64GetDatum(line->rows));
	put_float(results, line->share);
	put_shares(results, line->support);
	put_shares(results, line->similarity);
	results_put_text(results, cluster_change_name(line->change));
	results_put_text(results, line->kind_field);
	results_put_json(results, line->kinds);
}

static void
put_support(Results *results, const void *arg)
{
	const SupportLine *line = arg;

	results_put_text(results, line->field);
	put_float(results, line->support);
	put_float(results, line->previous);
}

static void
put_strength(Results *results, const void *arg)
{
	const StrengthLine *line = arg;

	results_put_text(results, line->lhs);
	results_put_text(results, line->rhs);
	put_float(results, line->strength);
}

static void
put_query(Results *results, const void *arg)
{
	const QueryLine *line = arg;

	results_put(results, names_array(line->group_by));
	put_float(results, line->representativeness);
	put_float(results, line->continuity);
	put_float(results, line->score);
	results_put(results, BoolGetDatum(line->stored));
	results_put(results, BoolGetDatum(line->chosen));
	results_put(results, Int64GetDatum(line->pane_groups));
	results_put(results, BoolGetDatum(line->fits));
}

static void
put_summary(Results *results, const void *arg)
{
	const SummaryLine *line = arg;

	results_put_json(results, line->group_values);
	results_put(results, Int64GetDatum(line->rows));
	results_put_json(results, line->measures);
}

/* "put_line" puts "width" values for each of the section's lines. */
static Datum
return_section(FunctionCallInfo fcinfo, Section section, int width,
			   void (*put_line)(Results *results, const void *line))
{
	Results *results = results_begin(fcinfo, width);
	double min_strength = section == SECTION_AFDS ? share_argument(fcinfo, ARG_MIN_STRENGTH, 0) : 0;
	bool has_as_of = has_argument(fcinfo, ARG_AS_OF);
	SlideRequest request = {relation_argument(fcinfo, ARG_REL),
							text_argument(fcinfo, ARG_MONITOR, NULL),
							section,
							has_as_of,
							time_argument(fcinfo, ARG_AS_OF, 0),
							section == SECTION_PROFILE};
	Source *source;
	const SlideRecord *record = read_slide_section(&request, &source);
	MemoryContext caller = MemoryContextSwitchTo(results->row_context);
	ListCell *cell;

	mention_gaps(record, section);
	foreach(cell, record->sections[section])
		if (min_strength == 0 || ((const StrengthLine *) lfirst(cell))->strength >= min_strength)
			put_line(results, lfirst(cell));
	MemoryContextSwitchTo(caller);
	source_close(source);
	return (Datum) 0;
}

Datum
cod3_panes(PG_FUNCTION_ARGS)
{
	return return_section(fcinfo, SECTION_PANES, 4, put_pane);
}

Datum
cod3_slides(PG_FUNCTION_ARGS)
{
	return return_section(fcinfo, SECTION_SLIDES, 5, put_slide);
}

Datum
cod3_profile_0_2(PG_FUNCTION_ARGS)
{
	return return_section(fcinfo, SECTION_PROFILE, 8, put_cluster);
}

Datum
cod3_support(PG_FUNCTION_ARGS)
{
	return return_section(fcinfo, SECTION_SUPPORT, 3, put_support);
}

Datum
cod3_afds(PG_FUNCTION_ARGS)
{
	return return_section(fcinfo, SECTION_AFDS, 3, put_strength);
}

Datum
cod3_queries(PG_FUNCTION_ARGS)
{
	return return_section(fcinfo, SECTION_QUERIES, 8, put_query);
}

Datum
cod3_summary(PG_FUNCTION_ARGS)
{
	return return_section(fcinfo, SECTION_SUMMARY, 3, put_summary);
}

typedef struct KeptClassifier
{
	Oid relid;
	char *monitor;
	Classifier *classifier;
} KeptClassifier;

/* The profiles that one call site has met.  PL/pgSQL keeps a call site for a whole transaction. */
typedef struct ClassifierCache
{
	MemoryContext context;
	TimestampTz statement_start;
	Oid user;
	List *kept;
} ClassifierCache;

static ClassifierCache *
current_cache(FmgrInfo *site)
{
	ClassifierCache *cache = site->fn_extra;

	if (cache == NULL)
	{
		cache = MemoryContextAllocZero(site->fn_mcxt, sizeof(ClassifierCache));
		cache->context =
			AllocSetContextCreate(site->fn_mcxt, "cod3 profiles", ALLOCSET_DEFAULT_SIZES);
		site->fn_extra = cache;
	}
	if (cache->statement_start != GetCurrentStatementStartTimestamp() || cache->user != GetUserId())
	{
		MemoryContextReset(cache->context);
		*cache =
			(ClassifierCache){cache->context, GetCurrentStatementStartTimestamp(), GetUserId()};
	}
	return cache;
}

static Classifier *
classifier_for(ClassifierCache *cache, Oid relid, const char *monitor)
{
	const SlideRecord *record;
	KeptClassifier *kept;
	MemoryContext caller;
	Source *source;
	ListCell *cell;

	foreach(cell, cache->kept)
	{
		kept = lfirst(cell);
		if (kept->relid == relid &&
			(kept->monitor == NULL || monitor == NULL ? kept->monitor == monitor
													  : strcmp(kept->monitor, monitor) == 0))
			return kept->classifier;
	}

	record = read_slide_section(&(SlideRequest){relid, monitor, SECTION_PROFILE}, &source);
	caller = MemoryContextSwitchTo(cache->context);
	kept = palloc(sizeof(KeptClassifier));
	*kept = (KeptClassifier){relid, monitor != NULL ? pstrdup(monitor) : NULL,
							 classifier_create(source->scope, record->sections[SECTION_PROFILE])};
	cache->kept = lappend(cache->kept, kept);
	MemoryContextSwitchTo(caller);
	source_close(source);
	return kept->classifier;
}

/* All rows of a statement are compared with the same profile. */
Datum
cod3_cluster_of(PG_FUNCTION_ARGS)
{
	Classifier *classifier;
	int number = 0;

	/* Making the classifier checks the extension's version, so each row need not. */
	require_argument(fcinfo, ARG_REL);
	classifier = classifier_for(current_cache(fcinfo->flinfo), PG_GETARG_OID(ARG_REL),
								text_argument(fcinfo, CLUSTER_OF_MONITOR, NULL));
	if (has_argument(fcinfo, CLUSTER_OF_DOC))
		number = classifier_nearest(classifier, PG_GETARG_JSONB_P(CLUSTER_OF_DOC));
	if (number == 0)
		PG_RETURN_NULL();
	PG_RETURN_INT32(number);
}
