/*
 * schema_rule.c
 *	  The rule "schema": no path or type appears that the monitor has never seen.
 *
 * The monitor keeps track of the paths and types in any case, so this kind counts nothing itself.
 * What was new stays as evidence, and keeps the rule broken, until its watch is made anew.
 */
#include "compat.h"

#include "rules/rule_syntax.h"

#define KEYWORD "schema"

extern const RuleKind schema_rule_kind;

static bool
recognizes_schema(const char *text)
{
	const char *rest = rule_after_keyword(text, KEYWORD);

	return rest != NULL && rest[0] == '\0';
}

static Rule *
parse_schema(RuleParser *parser)
{
	return rule_make(&schema_rule_kind, NIL);
}

static char *
format_schema(const Rule *rule)
{
	return pstrdup(KEYWORD);
}

/* Until merge_schema_verdict has run, a verdict's reason is only what stands in the way of one. */
static Verdict
schema_verdict(RuleChecker *checker, const MonitorFacts *facts)
{
	return (Verdict){.reason = facts->rows == 0 ? NO_ROW_TO_CHECK : NULL,
					 .attnums = facts->attnums};
}

static char *
schema_evidence(RuleChecker *checker, const MonitorFacts *facts)
{
	return facts->new_fields;
}

static void
merge_schema_verdict(Verdict *verdict, const Verdict *previous)
{
	verdict->is_news = verdict->evidence != NULL;
	if (!verdict->is_news)
	{
		verdict->evidence = previous != NULL ? previous->evidence : NULL;
		verdict->attnums = previous != NULL ? previous->attnums : NULL;
	}
	verdict->known = verdict->reason == NULL;
	verdict->holds = verdict->evidence == NULL;
	if (verdict->known && !verdict->holds)
		verdict->reason = "a new path or type has appeared";
}

const RuleKind schema_rule_kind = {
	.recognizes = recognizes_schema,
	.parse = parse_schema,
	.format = format_schema,
	.rename_column = rule_rename_in_fields,
	.checker_size = sizeof(RuleChecker),
	.verdict = schema_verdict,
	.evidence = schema_evidence,
	.merge_verdict = merge_schema_verdict,
};
