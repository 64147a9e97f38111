/*
 * safe_sql.c
 *	  Pieces of SQL that call nobody's functions, operators or casts but the intended ones.
 *
 * The parser prefers a function or an operator whose argument types match exactly, wherever it is
 * on the search path.  Whoever can create objects there can thus capture num_nulls(a), the = of a
 * varchar, a domain or an enum, and even doc->'a', whose literal is first taken for a jsonb.  The
 * owner of an enum, composite, range or array type can also give it a cast to text.
 *
 * So the SQL that cod3 writes leaves a name unqualified only if pg_catalog has an exact match for
 * it.  That keeps common statements readable, and their meaning is the same under every search path
 * that does not put another schema before pg_catalog.
 */
#include "compat.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/pg_collation.h"
#include "catalog/pg_namespace.h"
#include "catalog/pg_operator.h"
#include "catalog/pg_type.h"
#include "lib/stringinfo.h"
#include "miscadmin.h"
#include "parser/parse_coerce.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
#include "utils/typcache.h"

#include "fields/safe_sql.h"

static bool
is_built_in(Oid type)
{
	return type < FirstUnpinnedObjectId;
}

/* A type's name for a cast, which then sets no length. */
char *
type_sql(Oid type)
{
	return format_type_extended(
		type, -1, FORMAT_TYPE_TYPEMOD_GIVEN | (is_built_in(type) ? 0 : FORMAT_TYPE_FORCE_QUALIFY));
}

/* Like a type, it is named with its schema unless that is pg_catalog. */
const char *
collation_sql(Oid collation)
{
	HeapTuple tuple = SearchSysCache1(COLLOID, ObjectIdGetDatum(collation));
	Form_pg_collation form;
	const char *name;

	if (tuple == NULL)
		elog(ERROR, "cache lookup failed for collation %u", collation);
	form = (Form_pg_collation) GETSTRUCT(tuple);
	name = quote_qualified_identifier(form->collnamespace == PG_CATALOG_NAMESPACE
										  ? NULL
										  : get_namespace_name(form->collnamespace),
									  NameStr(form->collname));
	ReleaseSysCache(tuple);
	return name;
}

/* The server ignores a user's cast from a domain, so the one to its base type calls nothing. */
Operand
make_operand(const char *sql, Oid base_type, bool has_domain)
{
	return (Operand){has_domain ? psprintf("%s::%s", sql, type_sql(base_type)) : sql, base_type};
}

/* The alias of the column's table may be NULL, here and below. */
const char *
column_sql(const char *name, const char *alias)
{
	return alias != NULL ? psprintf("%s.%s", alias, quote_identifier(name))
						 : quote_identifier(name);
}

Operand
column_operand(const ScopeColumn *column, const char *alias)
{
	return make_operand(column_sql(column->name, alias), column->type, column->has_domain);
}

/* Only for base types, whose casts are a superuser's. */
Operand
cast_operand(Operand operand, Oid type)
{
	return make_operand(operand.sql, type, operand.type != type);
}

/* A value of any type as text, which is NULL if the value is. */
Operand
text_operand(Operand operand)
{
	Oid output;
	bool is_varlena;

	if (is_built_in(operand.type) ||
		(get_typtype(operand.type) == TYPTYPE_BASE && !type_is_array(operand.type)))
		return cast_operand(operand, TEXTOID);
	getTypeOutputInfo(operand.type, &output, &is_varlena);
	return (Operand){
		psprintf("pg_catalog.textin(pg_catalog.%s(%s))", get_func_name(output), operand.sql),
		TEXTOID};
}

/* For where a bare literal would not be taken for text at once, as after ->. */
char *
text_constant_sql(const char *text)
{
	return psprintf("%s::text", quote_literal_cstr(text));
}

/* Is the text of a value the same under all settings, and the same for equal values? */
static bool
has_one_text(Oid type, Oid collation)
{
	if (type == TEXTOID || type == VARCHAROID)
		return !OidIsValid(collation) || get_collation_isdeterministic(collation);
	return type == BOOLOID || type == INT2OID || type == INT4OID || type == INT8OID ||
		   type == UUIDOID || type_is_enum(type);
}

static void
inspect_type(Oid type, Oid collation, TypeTraits *traits)
{
	Oid base = getBaseType(type);

	check_stack_depth();
	traits->has_domain |= base != type;
	if (type_is_array(base))
		inspect_type(get_element_type(base), collation, traits);
	else if (type_is_range(base))
		inspect_type(get_range_subtype(base), get_range_collation(base), traits);
	else if (type_is_multirange(base))
		inspect_type(get_multirange_range(base), collation, traits);
	else if (type_is_rowtype(base))
	{
		TupleDesc members = lookup_rowtype_tupdesc(base, -1);

		for (int i = 0; i < members->natts; i++)
		{
			Form_pg_attribute member = TupleDescAttr(members, i);

			if (!member->attisdropped)
				inspect_type(member->atttypid, member->attcollation, traits);
		}
		ReleaseTupleDesc(members);
	}
	else
		traits->text_varies |= !has_one_text(base, collation);
}

/* This leaves a domain's checks alone, since to load them is to fold the calls in them. */
TypeTraits
type_traits(Oid type, Oid collation)
{
	TypeTraits traits = {0};

	inspect_type(type, collation, &traits);
	return traits;
}

static bool
has_built_in_equality(Oid left, Oid right)
{
	return SearchSysCacheExists4(OPERNAMENSP, CStringGetDatum("="), ObjectIdGetDatum(left),
								 ObjectIdGetDatum(right == UNKNOWNOID ? left : right),
								 ObjectIdGetDatum(PG_CATALOG_NAMESPACE));
}

/* A type may borrow the equality of another, as varchar does that of text.  Any number can. */
static Operand
as_input_of(Operand operand, Oid input)
{
	if (operand.type == UNKNOWNOID || get_typtype(input) == TYPTYPE_PSEUDO ||
		(input != NUMERICOID && !IsBinaryCoercible(operand.type, input)))
		return operand;
	return cast_operand(operand, input);
}

/*
 * Compares by the equality of the left type, which must have one.  The right type is the same, or
 * both are strings or numbers.  The collation may be InvalidOid.
 */
char *
equality_sql(Operand left, Operand right, Oid collation)
{
	Oid equality = lookup_type_cache(left.type, TYPECACHE_EQ_OPR)->eq_opr;
	HeapTuple tuple = SearchSysCache1(OPEROID, ObjectIdGetDatum(equality));
	Form_pg_operator form;
	const char *name = "=";

	if (tuple == NULL)
		elog(ERROR, "cache lookup failed for the equality of type %u", left.type);
	form = (Form_pg_operator) GETSTRUCT(tuple);
	left = as_input_of(left, right.type == NUMERICOID ? NUMERICOID : form->oprleft);
	right = as_input_of(right, form->oprright);
	if (!has_built_in_equality(left.type, right.type))
		name = psprintf("OPERATOR(%s.%s)", quote_identifier(get_namespace_name(form->oprnamespace)),
						NameStr(form->oprname));
	ReleaseSysCache(tuple);

	if (OidIsValid(collation))
		left.sql = psprintf("%s COLLATE %s", left.sql, collation_sql(collation));
	return psprintf("%s %s %s", left.sql, name, right.sql);
}

/* The conjunction of some conditions, which is "true" for none. */
char *
join_conditions(const List *conditions)
{
	StringInfoData sql;
	ListCell *cell;

	initStringInfo(&sql);
	foreach(cell, conditions)
		appendStringInfo(&sql, "%s%s", sql.len > 0 ? " AND " : "", (const char *) lfirst(cell));
	return conditions != NIL ? sql.data : "true";
}
