/*
 * type_rules.h
 *	  Suggests that columns, paths and their types stay as they are.
 */
#ifndef COD3_TYPE_RULES_H
#define COD3_TYPE_RULES_H

#include "suggest/field_series.h"

#define STRICT_SCHEMA_NAME "schema"

extern bool suggest_strict_schema(const History *history);
extern bool suggest_hidden_type(const Series *series);
extern void suggest_json_type(const Series *series);

#endif
