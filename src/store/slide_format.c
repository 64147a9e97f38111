/*
 * slide_format.c
 *	  Writes and reads the sections of a slide's record as they are stored in cod3.slide.
 *
 * In format 1 a section is text.  Each of its lines is a JSON array without spaces, followed by a
 * newline.  Times are integers of microseconds, which no setting affects.  A float has the fewest
 * digits that read back exactly, and NaN is a null.
 *
 * Each type of line has one function that lists its values in their stored order.  It serves both
 * directions, so the writer and the reader cannot drift apart.
 */
#include "compat.h"

#include <math.h>

#include "common/jsonapi.h"
#include "common/shortest_dec.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/json.h"

#include "store/slide_format.h"

/* Exactly one of "output" and "lexer" is set. */
typedef struct LineCodec
{
	StringInfo output;
	JsonLexContext *lexer; /* at the first token that has not been read */
	bool needs_comma;	   /* has a value of the present array or object gone before? */
} LineCodec;

static void
require_intact(bool condition)
{
	if (!condition)
		ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED), errmsg("the record of a slide is damaged"),
				errhint("Detach the monitor and attach it again."));
}

/* Passes the present token, which must be of this type. */
static void
read_token(LineCodec *codec, JsonTokenType type)
{
	CHECK_FOR_INTERRUPTS();
	require_intact(codec->lexer->token_type == type && json_lex(codec->lexer) == JSON_SUCCESS);
}

static void
code_token(LineCodec *codec, JsonTokenType type, char spelling)
{
	if (codec->output != NULL)
		appendStringInfoChar(codec->output, spelling);
	else
		read_token(codec, type);
	codec->needs_comma = type == JSON_TOKEN_ARRAY_END || type == JSON_TOKEN_OBJECT_END;
}

static void
begin_value(LineCodec *codec)
{
	if (codec->needs_comma)
		code_token(codec, JSON_TOKEN_COMMA, ',');
	codec->needs_comma = true;
}

/*
 * Begins a value that may be null, and returns whether it is.  If so, that is all there is to do.
 */
static bool
begin_nullable(LineCodec *codec, bool is_null)
{
	begin_value(codec);
	if (codec->output == NULL)
		is_null = codec->lexer->token_type == JSON_TOKEN_NULL;
	if (is_null && codec->output != NULL)
		appendStringInfoString(codec->output, "null");
	else if (is_null)
		read_token(codec, JSON_TOKEN_NULL);
	return is_null;
}

/* Passes a number, of which a conversion has read as far as "end". */
static void
read_number(LineCodec *codec, const char *end)
{
	require_intact(end == codec->lexer->token_terminator);
	read_token(codec, JSON_TOKEN_NUMBER);
}

/* The text from the present token on, which must be a number. */
static const char *
number_text(const LineCodec *codec)
{
	require_intact(codec->lexer->token_type == JSON_TOKEN_NUMBER);
	return codec->lexer->token_start;
}

static void
code_integer(LineCodec *codec, int64 *integer)
{
	char digits[MAXINT8LEN + 1];
	char *end;

	begin_value(codec);
	if (codec->output != NULL)
	{
		appendBinaryStringInfo(codec->output, digits, pg_lltoa(*integer, digits));
		return;
	}
	errno = 0;
	*integer = strtoi64(number_text(codec), &end, 10);
	require_intact(errno == 0);
	read_number(codec, end);
}

static void
code_float(LineCodec *codec, double *number)
{
	char digits[DOUBLE_SHORTEST_DECIMAL_LEN];
	char *end;

	if (begin_nullable(codec, isnan(*number)))
		*number = NAN;
	else if (codec->output != NULL)
		appendBinaryStringInfo(codec->output, digits,
							   double_to_shortest_decimal_buf(*number, digits));
	else
	{
		*number = strtod(number_text(codec), &end);
		require_intact(isfinite(*number));
		read_number(codec, end);
	}
}

static void
code_bool(LineCodec *codec, bool *truth)
{
	begin_value(codec);
	if (codec->output != NULL)
	{
		appendStringInfoString(codec->output, *truth ? "true" : "false");
		return;
	}
	*truth = codec->lexer->token_type == JSON_TOKEN_TRUE;
	read_token(codec, *truth ? JSON_TOKEN_TRUE : JSON_TOKEN_FALSE);
}

/* Returns the string that it wrote, or a new copy of the one that it read. */
static char *
code_bare_string(LineCodec *codec, const char *string)
{
	if (codec->output != NULL)
		escape_json(codec->output, string);
	else
	{
		string = pstrdup(codec->lexer->strval->data);
		read_token(codec, JSON_TOKEN_STRING);
	}
	return unconstify(char *, string);
}

static void
code_string(LineCodec *codec, char **string)
{
	begin_value(codec);
	*string = code_bare_string(codec, *string);
}

/* Is there a further element, after "count" of them, in the list or before the closing token? */
static bool
has_element(const LineCodec *codec, const List *list, int count, JsonTokenType closing)
{
	return codec->output != NULL ? count < list_length(list) : codec->lexer->token_type != closing;
}

static void
code_names(LineCodec *codec, List **names)
{
	begin_value(codec);
	code_token(codec, JSON_TOKEN_ARRAY_START, '[');
	for (int i = 0; has_element(codec, *names, i, JSON_TOKEN_ARRAY_END); i++)
	{
		char *name = codec->output != NULL ? list_nth(*names, i) : NULL;

		code_string(codec, &name);
		if (codec->output == NULL)
			*names = lappend(*names, name);
	}
	code_token(codec, JSON_TOKEN_ARRAY_END, ']');
}

/* NamedShares are the members of an object. */
static void
code_shares(LineCodec *codec, List **shares)
{
	begin_value(codec);
	code_token(codec, JSON_TOKEN_OBJECT_START, '{');
	for (int i = 0; has_element(codec, *shares, i, JSON_TOKEN_OBJECT_END); i++)
	{
		NamedShare *given = codec->output != NULL ? list_nth(*shares, i) : NULL;
		char *name = given != NULL ? given->name : NULL;
		double share = given != NULL ? given->share : 0;

		code_string(codec, &name);
		code_token(codec, JSON_TOKEN_COLON, ':');
		code_float(codec, &share);
		if (given != NULL)
			continue;
		require_intact(!isnan(share));
		*shares = lappend(*shares, named_share(name, share));
		pfree(name);
	}
	code_token(codec, JSON_TOKEN_OBJECT_END, '}');
}

/* Returns the length of the container that begins a text, going only by brackets and quotes. */
static Size
container_length(const char *json)
{
	const char *next = json;
	bool in_string = false;
	int depth = 0;

	do
	{
		char c = *next++;

		require_intact(c != '\0');
		if (c == '"')
			in_string = !in_string;
		else if (!in_string)
			depth += (c == '{' || c == '[') - (c == '}' || c == ']');
		else if (c == '\\' && *next != '\0')
			next++;
	} while (depth > 0);
	return next - json;
}

/*
 * An object or an array that is JSON text in memory too.  Whoever parses it finds any fault inside
 * it, so the lexer is spared that work, and passes the whole of it as one token.
 */
static void
code_container(LineCodec *codec, JsonTokenType opening, char **json)
{
	JsonLexContext *lexer = codec->lexer;
	Size length;

	begin_value(codec);
	if (codec->output != NULL)
	{
		appendStringInfoString(codec->output, *json);
		return;
	}
	require_intact(lexer->token_type == opening);
	length = container_length(lexer->token_start);
	*json = pnstrdup(lexer->token_start, length);
	lexer->token_terminator = lexer->token_start + length;
	read_token(codec, opening);
}

static void
code_change(LineCodec *codec, ClusterChange *change)
{
	const char *name = cluster_change_name(*change);

	if (begin_nullable(codec, name == NULL))
		return;
	name = code_bare_string(codec, name);
	for (*change = CLUSTER_NEW; strcmp(name, cluster_change_name(*change)) != 0; ++*change)
		require_intact(*change < CLUSTER_MERGED);
}

static void
code_pane(LineCodec *codec, void *arg)
{
	PaneLine *line = arg;

	code_integer(codec, &line->start);
	code_integer(codec, &line->end);
	code_integer(codec, &line->rows);
	code_bool(codec, &line->in_window);
}

static void
code_cluster(LineCodec *codec, void *arg)
{
	ClusterLine *line = arg;
	int64 number = line->number;

	code_integer(codec, &number);
	require_intact(number > 0 && number <= PG_INT32_MAX);
	line->number = (int) number;
	code_integer(codec, &line->rows);
	code_float(codec, &line->share);
	code_shares(codec, &line->support);
	code_shares(codec, &line->similarity);
	code_change(codec, &line->change);

	/* A line without kinds ends here, as all did in release 0.1.0. */
	if (codec->output != NULL ? line->kind_field == NULL
							  : codec->lexer->token_type == JSON_TOKEN_ARRAY_END)
		return;
	code_string(codec, &line->kind_field);
	code_container(codec, JSON_TOKEN_ARRAY_START, &line->kinds);
}

static void
code_support(LineCodec *codec, void *arg)
{
	SupportLine *line = arg;

	code_string(codec, &line->field);
	code_float(codec, &line->support);
	code_float(codec, &line->previous);
}

static void
code_strength(LineCodec *codec, void *arg)
{
	StrengthLine *line = arg;

	code_string(codec, &line->lhs);
	code_string(codec, &line->rhs);
	code_float(codec, &line->strength);
}

static void
code_query(LineCodec *codec, void *arg)
{
	QueryLine *line = arg;

	code_names(codec, &line->group_by);
	code_float(codec, &line->representativeness);
	code_float(codec, &line->continuity);
	code_float(codec, &line->score);
	code_bool(codec, &line->stored);
	code_bool(codec, &line->chosen);
	code_integer(codec, &line->pane_groups);
	code_bool(codec, &line->fits);
}

static void
code_summary(LineCodec *codec, void *arg)
{
	SummaryLine *line = arg;

	code_container(codec, JSON_TOKEN_OBJECT_START, &line->group_values);
	code_integer(codec, &line->rows);
	code_container(codec, JSON_TOKEN_OBJECT_START, &line->measures);
}

static void
code_slide(LineCodec *codec, void *arg)
{
	SlideLine *line = arg;

	code_integer(codec, &line->pane_start);
	code_integer(codec, &line->pane_end);
	code_integer(codec, &line->rows);
	code_integer(codec, &line->window_start);
	code_integer(codec, &line->window_rows);
}

static const struct
{
	Size size;
	void (*code)(LineCodec *codec, void *line);
} line_types[NUM_SECTIONS] = {
	[SECTION_PANES] = {sizeof(PaneLine), code_pane},
	[SECTION_PROFILE] = {sizeof(ClusterLine), code_cluster},
	[SECTION_SUPPORT] = {sizeof(SupportLine), code_support},
	[SECTION_AFDS] = {sizeof(StrengthLine), code_strength},
	[SECTION_QUERIES] = {sizeof(QueryLine), code_query},
	[SECTION_SUMMARY] = {sizeof(SummaryLine), code_summary},
	[SECTION_SLIDES] = {sizeof(SlideLine), code_slide},
};

static void
code_line(LineCodec *codec, Section section, void *line)
{
	code_token(codec, JSON_TOKEN_ARRAY_START, '[');
	line_types[section].code(codec, line);
	code_token(codec, JSON_TOKEN_ARRAY_END, ']');
}

text *
section_write(Section section, const List *lines)
{
	StringInfoData output;
	ListCell *cell;

	initStringInfo(&output);
	appendStringInfoSpaces(&output, VARHDRSZ);
	foreach(cell, lines)
	{
		CHECK_FOR_INTERRUPTS();
		code_line(&(LineCodec){.output = &output}, section, lfirst(cell));
		appendStringInfoChar(&output, '\n');
	}
	SET_VARSIZE(output.data, output.len);
	return (text *) output.data;
}

/*
 * Appends a stored section's lines to a list, in the current memory context.  That must be within
 * the budget, unless the budget is NULL.
 */
List *
section_read(Section section, char *stored, Budget *budget, List *lines)
{
	LineCodec codec = {.lexer = make_json_lexer(stored, strlen(stored))};

	require_intact(json_lex(codec.lexer) == JSON_SUCCESS);
	while (codec.lexer->token_type != JSON_TOKEN_END)
	{
		lines = lappend(lines, palloc0(line_types[section].size));
		code_line(&codec, section, llast(lines));
		if (budget != NULL)
			budget_check(budget, 0);
	}
	pfree(codec.lexer->strval->data);
	pfree(codec.lexer->strval);
	pfree(codec.lexer);
	return lines;
}
