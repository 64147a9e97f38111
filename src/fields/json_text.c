/*
 * json_text.c
 *	  Turns JSON text of any size into jsonb.
 *
 * The server's jsonb_in first builds a tree of some twenty times the text's size, and cannot be
 * cancelled.  This writes the same bytes, as jsonb.h lays them out, straight from the server's
 * lexer.  The children of the containers that are open wait on a stack.  When a container closes it
 * is assembled above them, and then takes their place.
 */
#include "compat.h"

#include "common/jsonapi.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/json.h"
#include "utils/jsonfuncs.h"

#include "fields/json_text.h"

/* The copies that are made of a jsonb result, from its assembly to the executor's tuple. */
#define RESULT_COPIES 4

typedef struct Child
{
	uint32 start; /* on the stack of bytes */
	JEntry entry; /* its type, and its length without padding */
} Child;

typedef struct Member
{
	Child key;
	Child value;
} Member;

typedef struct Converter
{
	JsonLexContext *lexer;
	StringInfoData bytes;
	StringInfoData children;
} Converter;

static void convert_value(Converter *converter);

/* The server's parser meets the same fault, and has the words for it. */
static void
report_fault(const Converter *converter)
{
	const JsonLexContext *lexer = converter->lexer;

	pg_parse_json_or_ereport(make_json_lexer(lexer->input, lexer->input_length), &nullSemAction);
	elog(ERROR, "could not convert valid JSON to jsonb");
}

static void
advance(const Converter *converter)
{
	CHECK_FOR_INTERRUPTS();
	if (json_lex(converter->lexer) != JSON_SUCCESS)
		report_fault(converter);
}

/* Passes the current token if it is of this type. */
static bool
accept_token(const Converter *converter, JsonTokenType type)
{
	if (converter->lexer->token_type != type)
		return false;
	advance(converter);
	return true;
}

static void
expect_token(const Converter *converter, JsonTokenType type)
{
	if (!accept_token(converter, type))
		report_fault(converter);
}

/* Makes a child of the bytes from "start" on. */
static void
push_child(Converter *converter, int start, JEntry type)
{
	Child child = {start, type | (converter->bytes.len - start)};

	if (converter->bytes.len > JENTRY_OFFLENMASK)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("cannot make a jsonb value of more than %d bytes", JENTRY_OFFLENMASK));
	appendBinaryStringInfoNT(&converter->children, (const char *) &child, sizeof(Child));
}

static void
push_scalar(Converter *converter, JEntry type, const void *bytes, int length)
{
	int start = converter->bytes.len;

	appendBinaryStringInfoNT(&converter->bytes, bytes, length);
	push_child(converter, start, type);
	advance(converter);
}

static void
push_number(Converter *converter)
{
	const JsonLexContext *lexer = converter->lexer;
	char *digits = pnstrdup(lexer->token_start, lexer->token_terminator - lexer->token_start);
	Numeric number = DatumGetNumeric(DirectFunctionCall3(
		numeric_in, CStringGetDatum(digits), ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1)));

	push_scalar(converter, JENTRY_ISNUMERIC, number, VARSIZE(number));
	pfree(number);
	pfree(digits);
}

static int
compare_keys(const Child *a, const Child *b, const char *bytes)
{
	int length = JBE_OFFLENFLD(a->entry);

	return a->entry != b->entry ? length - (int) JBE_OFFLENFLD(b->entry)
								: memcmp(bytes + a->start, bytes + b->start, length);
}

/* In jsonb's order of keys, and among equal keys the last first. */
static int
compare_members(const void *a, const void *b, void *bytes)
{
	const Child *left = &((const Member *) a)->key;
	const Child *right = &((const Member *) b)->key;
	int order = compare_keys(left, right, bytes);

	return order != 0 ? order : (int) right->start - (int) left->start;
}

/* Sorts an object's members, and returns how many are left once repeated keys have gone. */
static uint32
arrange_members(Member *members, uint32 count, char *bytes)
{
	uint32 kept = 0;

	qsort_interruptible(members, count, sizeof(Member), compare_members, bytes);
	for (uint32 i = 0; i < count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		if (kept == 0 || compare_keys(&members[kept - 1].key, &members[i].key, bytes) != 0)
			members[kept++] = members[i];
	}
	return kept;
}

/* Appends a child to a container's data, which begin at "data", and returns its JEntry. */
static JEntry
append_child(StringInfo bytes, int data, Child child, uint32 index)
{
	int length = JBE_OFFLENFLD(child.entry);
	int offset = bytes->len - data;
	int padding =
		JBE_ISNUMERIC(child.entry) || JBE_ISCONTAINER(child.entry) ? INTALIGN(offset) - offset : 0;

	CHECK_FOR_INTERRUPTS();
	enlargeStringInfo(bytes, padding + length);
	memset(bytes->data + bytes->len, 0, padding);
	memcpy(bytes->data + bytes->len + padding, bytes->data + child.start, length);
	bytes->len += padding + length;
	if (index % JB_OFFSET_STRIDE == 0)
		return (child.entry & JENTRY_TYPEMASK) | JENTRY_HAS_OFF | (bytes->len - data);
	return child.entry + padding;
}

/* Appends a container.  An object lists all of its keys, and then all of its values. */
static void
append_container(StringInfo bytes, uint32 flags, const Child *children, uint32 count)
{
	uint32 header = flags | count;
	uint32 width = flags & JB_FOBJECT ? 2 : 1;
	int entries = bytes->len + (int) sizeof(header);
	int data = entries + (int) (count * width * sizeof(JEntry));
	uint32 index = 0;

	appendBinaryStringInfoNT(bytes, (const char *) &header, sizeof(header));
	enlargeStringInfo(bytes, data - entries);
	bytes->len = data;
	for (uint32 part = 0; part < width; part++)
		for (uint32 i = 0; i < count; i++, index++)
		{
			JEntry entry = append_child(bytes, data, children[i * width + part], index);

			memcpy(bytes->data + entries + index * sizeof(JEntry), &entry, sizeof(JEntry));
		}
}

/* Replaces the children from these heights of the two stacks on with one that contains them. */
static void
close_container(Converter *converter, uint32 flags, int first_byte, int first_child)
{
	StringInfo bytes = &converter->bytes;
	Child *children = (Child *) (converter->children.data + first_child);
	uint32 count = (converter->children.len - first_child) / sizeof(Child);
	int top = bytes->len;

	if (flags & JB_FOBJECT)
		count = arrange_members((Member *) children, count / 2, bytes->data);
	append_container(bytes, flags, children, count);
	memmove(bytes->data + first_byte, bytes->data + top, bytes->len - top);
	bytes->len -= top - first_byte;
	converter->children.len = first_child;
	push_child(converter, first_byte, JENTRY_ISCONTAINER);
}

static void
convert_key(Converter *converter)
{
	if (converter->lexer->token_type != JSON_TOKEN_STRING)
		report_fault(converter);
	convert_value(converter);
	expect_token(converter, JSON_TOKEN_COLON);

	/* A spare byte lets even empty keys be ordered by their starts. */
	appendStringInfoCharMacro(&converter->bytes, '\0');
}

static void
convert_container(Converter *converter, uint32 flags, JsonTokenType end)
{
	int first_byte = converter->bytes.len;
	int first_child = converter->children.len;

	check_stack_depth();
	advance(converter);
	if (converter->lexer->token_type != end)
		do
		{
			if (flags & JB_FOBJECT)
				convert_key(converter);
			convert_value(converter);
		} while (accept_token(converter, JSON_TOKEN_COMMA));
	expect_token(converter, end);
	close_container(converter, flags, first_byte, first_child);
}

/* Pushes the value that begins with the current token as one child. */
static void
convert_value(Converter *converter)
{
	const JsonLexContext *lexer = converter->lexer;

	switch (lexer->token_type)
	{
		case JSON_TOKEN_OBJECT_START:
			convert_container(converter, JB_FOBJECT, JSON_TOKEN_OBJECT_END);
			break;
		case JSON_TOKEN_ARRAY_START:
			convert_container(converter, JB_FARRAY, JSON_TOKEN_ARRAY_END);
			break;
		case JSON_TOKEN_STRING:
			push_scalar(converter, JENTRY_ISSTRING, lexer->strval->data, lexer->strval->len);
			break;
		case JSON_TOKEN_NUMBER:
			push_number(converter);
			break;
		case JSON_TOKEN_TRUE:
			push_scalar(converter, JENTRY_ISBOOL_TRUE, "", 0);
			break;
		case JSON_TOKEN_FALSE:
			push_scalar(converter, JENTRY_ISBOOL_FALSE, "", 0);
			break;
		case JSON_TOKEN_NULL:
			push_scalar(converter, JENTRY_ISNULL, "", 0);
			break;
		default:
			report_fault(converter);
	}
}

/* While it works it takes about twice the result's size, in the current memory context. */
Jsonb *
json_text_to_jsonb(const char *json, Size length)
{
	Converter converter = {make_json_lexer(unconstify(char *, json), length)};

	initStringInfo(&converter.children);
	initStringInfo(&converter.bytes);
	appendStringInfoSpaces(&converter.bytes, VARHDRSZ);

	advance(&converter);
	convert_value(&converter);
	if (converter.lexer->token_type != JSON_TOKEN_END)
		report_fault(&converter);
	if (!JBE_ISCONTAINER(((const Child *) converter.children.data)->entry))
		close_container(&converter, JB_FARRAY | JB_FSCALAR, VARHDRSZ, 0);

	pfree(converter.children.data);
	SET_VARSIZE(converter.bytes.data, converter.bytes.len);
	return repalloc(converter.bytes.data, converter.bytes.len);
}

/* Raises an error unless there is room to return so much JSON text as jsonb. */
void
json_text_check_size(const Budget *budget, Size length)
{
	budget_check(budget, length * RESULT_COPIES);
}

/* Begins a member of an object whose opening brace has been written. */
void
append_json_key(StringInfo object, const char *key)
{
	if (object->data[object->len - 1] != '{')
		appendStringInfoChar(object, ',');
	escape_json(object, key);
	appendStringInfoChar(object, ':');
}
