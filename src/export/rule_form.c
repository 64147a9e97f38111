/*
 * rule_form.c
 *	  Recognizes the rules that other tools have a name for.
 *
 * Those tools write IS NULL, GROUP BY, NOT IN and a join on "=".  A rule has a form only if
 * that SQL blames the same rows as cod3 does.  In doubt it has none, and cod3 itself checks it.
 */
#include "compat.h"

#include "access/transam.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "utils/array.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "export/rule_form.h"
#include "references/foreign_key.h"
#include "rules/not_null_rule.h"
#include "rules/row_count_rule.h"
#include "rules/unique_rule.h"

/* The column, if some FieldNames are just one that has neither paths nor members; or NULL. */
static ModelField *
only_column(const ModelTable *table, const List *names)
{
	ModelField *field;

	if (list_length(names) != 1)
		return NULL;
	field = model_find_field(table, field_name_format(linitial(names)));
	if (field == NULL || ((FieldName *) linitial(names))->steps != NIL)
		return NULL;
	return field->base_type != JSONOID && field->base_type != JSONBOID &&
				   !type_is_rowtype(field->base_type)
			   ? field
			   : NULL;
}

static Oid
equality_of(Oid type)
{
	return lookup_type_cache(type, TYPECACHE_EQ_OPR)->eq_opr;
}

/* The parser relabels a varchar as text, and a domain as its base type. */
static const Node *
without_relabeling(const Node *node)
{
	for (;;)
	{
		if (IsA(node, RelabelType))
			node = (const Node *) ((const RelabelType *) node)->arg;
		else if (IsA(node, ArrayCoerceExpr) &&
				 IsA(without_relabeling((const Node *) ((const ArrayCoerceExpr *) node)->elemexpr),
					 CaseTestExpr))
			node = (const Node *) ((const ArrayCoerceExpr *) node)->arg;
		else
			return node;
	}
}

static char *
constant_text(Oid type, Datum value)
{
	Oid output;
	bool is_varlena;

	getTypeOutputInfo(type, &output, &is_varlena);
	return OidOutputFunctionCall(output, value);
}

/* The texts of a constant, or of the members of an array of them.  NIL if any is NULL or varies. */
static List *
constant_texts(const Node *node)
{
	const Const *constant = (const Const *) (node = without_relabeling(node));
	List *texts = NIL;
	ArrayIterator members;
	Datum value;
	bool is_null = false;
	ListCell *cell;

	if (IsA(node, ArrayExpr))
	{
		foreach(cell, ((const ArrayExpr *) node)->elements)
		{
			List *more = constant_texts(lfirst(cell));

			if (more == NIL)
				return NIL;
			texts = list_concat(texts, more);
		}
		return texts;
	}
	if (!IsA(node, Const) || constant->constisnull)
		return NIL;
	if (!type_is_array(constant->consttype))
		return list_make1(constant_text(constant->consttype, constant->constvalue));
	members = array_create_iterator(DatumGetArrayTypeP(constant->constvalue), 0, NULL);
	while (array_iterate(members, &value, &is_null) && !is_null)
		texts = lappend(texts, constant_text(get_element_type(constant->consttype), value));
	return is_null ? NIL : texts;
}

/* Is a quoted constant read as the same value, and compared in the same way, under all settings? */
static bool
suits_list_of_values(const Node *column, Oid opno, Oid collation)
{
	const Node *bare = without_relabeling(column);
	Oid type = exprType(column);

	return IsA(bare, Var) && exprCollation(bare) == collation && opno == equality_of(type) &&
		   (type == TEXTOID || type == BPCHAROID || type == INT2OID || type == INT4OID ||
			type == INT8OID || type == BOOLOID || type_is_enum(type)) &&
		   (exprType(bare) == type || exprType(bare) == VARCHAROID);
}

/* The values of "column IN (...)" or "column = ...", or NIL for any other predicate. */
static List *
allowed_values(const Expr *predicate)
{
	const ScalarArrayOpExpr *any = (const ScalarArrayOpExpr *) predicate;
	const OpExpr *equal = (const OpExpr *) predicate;

	if (IsA(predicate, ScalarArrayOpExpr) && any->useOr &&
		suits_list_of_values(linitial(any->args), any->opno, any->inputcollid))
		return constant_texts(lsecond(any->args));
	if (IsA(predicate, OpExpr) &&
		suits_list_of_values(linitial(equal->args), equal->opno, equal->inputcollid))
		return constant_texts(lsecond(equal->args));
	return NIL;
}

static Oid
collation_of(const ModelTable *table, const ModelField *column)
{
	Oid type;
	int32 typmod;
	Oid collation;

	get_atttypetypmodcoll(table->relid, get_attnum(table->relid, column->key), &type, &typmod,
						  &collation);
	return collation;
}

static bool
is_string_type(Oid type)
{
	return type == TEXTOID || type == VARCHAROID;
}

/* Does a bare "=" compare the two ends as cod3 does?  That of an extension may be off the path. */
static bool
joins_by_equality(const ModelRule *rule, const ModelField *from)
{
	const ModelReference *reference = rule->reference;
	const ModelField *to = only_column(reference->parent, rule_as_foreign_key(rule->parsed)->to);

	if (to == NULL || collation_of(reference->child, from) != collation_of(reference->parent, to))
		return false;
	if (from->base_type == to->base_type)
		return from->base_type < FirstUnpinnedObjectId && OidIsValid(equality_of(from->base_type));
	return (from->logical_type == LOGICAL_INTEGER && to->logical_type == LOGICAL_INTEGER) ||
		   (is_string_type(from->base_type) && is_string_type(to->base_type));
}

static RuleForm
form_on_column(ModelRule *rule, const ModelField *column)
{
	const RuleKind *kind = rule->parsed->kind;

	if (kind == &not_null_rule_kind)
		return FORM_NOT_NULL;
	if (kind == &unique_rule_kind && rule->nulls != NULLS_EQUAL &&
		OidIsValid(equality_of(column->base_type)))
		return FORM_UNIQUE;
	if (rule->reference != NULL && rule->nulls == NULLS_IGNORE && joins_by_equality(rule, column))
		return FORM_FOREIGN_KEY;
	if (rule->parsed->predicate != NULL)
		rule->values = allowed_values(rule->parsed->predicate);
	return rule->values != NIL ? FORM_VALUES : FORM_OTHER;
}

/* Sets a rule's form, column and values.  A foreign key's reference must have been set. */
void
recognize_rule_form(ModelRule *rule, const ModelTable *table)
{
	const ForeignKey *key = rule_as_foreign_key(rule->parsed);
	int64 least;
	int64 most;

	rule->column = only_column(table, key != NULL ? key->from : rule->parsed->fields);
	if (rule->column != NULL)
		rule->form = form_on_column(rule, rule->column);
	else if (rule_row_bounds(rule->parsed, &least, &most))
		rule->form = FORM_ROW_COUNT;
}
