/*
 * rules.c
 *	  cod3_rules, cod3_relevance and cod3_violations.
 */
#include "compat.h"

#include "api/arguments.h"
#include "api/former.h"
#include "api/results.h"
#include "readers/answer_reader.h"
#include "repairs/coded_reading.h"
#include "repairs/relevance.h"
#include "repairs/rule_ranking.h"
#include "repairs/table_loader.h"
#include "rules/verifier.h"
#include "rules/violations.h"

SQL_FUNCTION(cod3_rules_0_2);
FORMER_SQL_FUNCTION(cod3_rules, cod3_rules_0_2);
SQL_FUNCTION(cod3_relevance);
SQL_FUNCTION(cod3_violations_0_2);
FORMER_SQL_FUNCTION(cod3_violations, cod3_violations_0_2);

#define DEFAULT_MAX_ERROR 0.1
#define DEFAULT_MAX_LHS 2
#define DEFAULT_TOP 50

Datum
cod3_rules_0_2(PG_FUNCTION_ARGS)
{
	Results *results = results_begin(fcinfo, 8);
	SourceRequest request = {
		.relid = relation_argument(fcinfo, 0),
		.monitor = text_argument(fcinfo, 1, NULL),
		.exclude = names_argument(fcinfo, 5),
		.filter = text_argument(fcinfo, 6, NULL),
		.takes_elements = true,
		.each = text_argument(fcinfo, 10, NULL),
	};
	RankingOptions options = {
		.max_error = share_argument(fcinfo, 2, DEFAULT_MAX_ERROR),
		.max_lhs = (int) count_argument(fcinfo, 3, 0, DEFAULT_MAX_LHS),
		.top = (int) count_argument(fcinfo, 4, 1, DEFAULT_TOP),
		.nulls = choice_argument(fcinfo, 7, nulls_readings, NULLS_IGNORE),
		.standings = choices_argument(fcinfo, 9, standing_names),
	};
	int64 sample_rows = count_argument(fcinfo, 8, 1, 0);
	Source *source = source_open_request(&request);
	RuleRanking ranking;
	CodedTable *table;
	CodedReading *reading;

	source->sample_rows = sample_rows;
	table = coded_table_read(source, NULL);
	reading = coded_reading_create(source->budget, table);
	coded_reading_clear(reading, table);
	ranking = rank_rules(table, &options);
	for (const RankedRule *ranked = ranking.rules; ranking.count > 0; ranked++, ranking.count--)
	{
		const CodedRule *rule = &ranked->fit.rule;
		MemoryContext caller = MemoryContextSwitchTo(results->row_context);
		char *filter =
			coded_reading_filter(reading, lappend_int(coded_rule_lhs_numbers(rule), rule->rhs));

		results_put_text(results, coded_rule_text(table->encoder, rule));
		results_put(results, names_array(coded_rule_lhs(table->encoder, rule)));
		results_put_text(results, encoder_field(table->encoder, rule->rhs)->name);
		MemoryContextSwitchTo(caller);
		results_put(results, Float8GetDatum(fit_error(&ranked->fit)));
		results_put(results, Float8GetDatum(fit_support(&ranked->fit)));
		results_put(results, Float8GetDatum(ranked->score));
		results_put_text(results, standing_names[ranked->standing]);
		results_put_text(results, filter);
	}
	source_close(source);
	return (Datum) 0;
}

Datum
cod3_relevance(PG_FUNCTION_ARGS)
{
	Results *results = results_begin(fcinfo, 3);
	AnswerRequest request = {relation_argument(fcinfo, 0), text_argument(fcinfo, 1, NULL),
							 .wait = true};
	Source *source;
	Answer *answer = read_answer(&request, &source);
	Relevance *ranked = palloc((answer->nfields + 1) * sizeof(Relevance));

	for (int rhs = 0; rhs < answer->nfields; rhs++)
	{
		int count =
			rank_by_relevance(source->budget, &answer->left_sides[rhs], answer->nfields, ranked);

		for (int i = 0; i < count; i++)
		{
			results_put_text(results, answer->fields[ranked[i].field]);
			results_put_text(results, answer->fields[rhs]);
			results_put(results, Float8GetDatum(ranked[i].relevance));
		}
	}
	source_close(source);
	return (Datum) 0;
}

static void
put_violation(void *arg, const Violation *violation)
{
	results_put_json(arg, violation->lhs_values);
	results_put_json(arg, violation->rhs_counts);
	results_put(arg, Int64GetDatum(violation->rows));
	results_put_text(arg, violation->query);
}

Datum
cod3_violations_0_2(PG_FUNCTION_ARGS)
{
	Results *results = results_begin(fcinfo, 4);
	SourceRequest request = {
		.relid = relation_argument(fcinfo, 0),
		.monitor = text_argument(fcinfo, 2, NULL),
		.filter = text_argument(fcinfo, 3, NULL),
		.watch = text_argument(fcinfo, 5, NULL),
		.takes_elements = true,
		.each = text_argument(fcinfo, 6, NULL),
	};
	CheckOptions options = {.nulls = choice_argument(fcinfo, 4, nulls_readings, NULLS_IGNORE)};
	Rule *watched =
		request.watch != NULL ? find_watched_rule(&request, text_argument(fcinfo, 1, NULL)) : NULL;
	Rule *rule = watched != NULL
					 ? watched
					 : parse_checkable_rule(request.relid, required_text_argument(fcinfo, 1));
	Source *source;

	request.rules = list_make1(rule);
	source = source_open_request(&request);
	list_violations(source, rule, watched != NULL, &options, put_violation, results);
	source_close(source);
	return (Datum) 0;
}
