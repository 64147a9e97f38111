/*
 * compat.h
 *	  Everything that differs between PostgreSQL 15 and 18.
 *
 * Server-side files include this first, in place of postgres.h.
 */
#ifndef COD3_COMPAT_H
#define COD3_COMPAT_H

#include "postgres.h"

#if PG_VERSION_NUM < 150000
#error "cod3 needs PostgreSQL 15 or later"
#endif

#if PG_VERSION_NUM >= 160000
#include "catalog/pg_proc_d.h"
#include "varatt.h"
#else
/* The library hides its symbols, and before 16 this macro does not bring them back. */
#undef PGDLLEXPORT
#define PGDLLEXPORT __attribute__((visibility("default")))
#endif

/* Declares a function that SQL calls.  Before 16, PG_FUNCTION_INFO_V1 does not export it. */
#define SQL_FUNCTION(name) \
	extern PGDLLEXPORT Datum name(PG_FUNCTION_ARGS); \
	PG_FUNCTION_INFO_V1(name)

#if PG_VERSION_NUM >= 160000
#define owns_relation(relid, role) object_ownercheck(RelationRelationId, relid, role)
#define may_use_schema(schema, role) \
	(object_aclcheck(NamespaceRelationId, schema, role, ACL_USAGE) == ACLCHECK_OK)
#define may_execute(function, role) \
	(object_aclcheck(ProcedureRelationId, function, role, ACL_EXECUTE) == ACLCHECK_OK)
#define map_attributes_by_name(from, to) build_attrmap_by_name(from, to, false)
#define next_sorted_datum(sort, value, is_null) \
	tuplesort_getdatum(sort, true, true, value, is_null, NULL)
#define relation_file_number(rel) ((rel)->rd_locator.relNumber)
#define buffer_for_tuple(rel, size, map) \
	RelationGetBufferForTuple(rel, size, InvalidBuffer, 0, NULL, map, NULL, 1)
#define begin_materialized_result(fcinfo, as_expected) \
	InitMaterializedSRF(fcinfo, (as_expected) ? MAT_SRF_USE_EXPECTED_DESC : 0)
#define proclocks_of(process, partition) (&(process)->myProcLocks[partition])
#else
#define owns_relation(relid, role) pg_class_ownercheck(relid, role)
#define may_use_schema(schema, role) (pg_namespace_aclcheck(schema, role, ACL_USAGE) == ACLCHECK_OK)
#define may_execute(function, role) (pg_proc_aclcheck(function, role, ACL_EXECUTE) == ACLCHECK_OK)
#define map_attributes_by_name(from, to) build_attrmap_by_name(from, to)
#define next_sorted_datum(sort, value, is_null) tuplesort_getdatum(sort, true, value, is_null, NULL)
#define relation_file_number(rel) ((rel)->rd_node.relNode)
#define buffer_for_tuple(rel, size, map) \
	RelationGetBufferForTuple(rel, size, InvalidBuffer, 0, NULL, map, NULL)
/* InitMaterializedSRF came only with 15.1. */
#define begin_materialized_result(fcinfo, as_expected) \
	SetSingleFuncCall(fcinfo, (as_expected) ? SRF_SINGLE_USE_EXPECTED : 0)
/* A SHM_QUEUE is laid out as a dlist. */
#define proclocks_of(process, partition) ((dlist_head *) &(process)->myProcLocks[partition])
#endif

#if PG_VERSION_NUM >= 170000
#define HAVE_NAMED_DSM_SEGMENTS
#define lock_instance_holder(lock) ((lock)->vxid)
#define lock_held_by_me(tag, mode) LockHeldByMe(tag, mode, false)
#define process_of(vxid) ProcNumberGetProc((vxid).procNumber)
#define decoded_tuple(buffer) (buffer)
#define create_temporary_slot(name) \
	ReplicationSlotCreate(name, true, RS_TEMPORARY, false, false, false)
#define drop_temporary_slots() ReplicationSlotCleanup(false)
#define make_json_lexer(json, length) \
	makeJsonLexContextCstringLen(NULL, json, length, GetDatabaseEncoding(), true)
#define make_json_checker(json, length) \
	makeJsonLexContextCstringLen(NULL, json, length, GetDatabaseEncoding(), false)
#else
#define lock_instance_holder(lock) ((VirtualTransactionId){(lock)->backend, (lock)->lxid})
#define lock_held_by_me(tag, mode) LockHeldByMe(tag, mode)
#define process_of(vxid) BackendIdGetProc((vxid).backendId)
#define decoded_tuple(buffer) ((buffer) != NULL ? &(buffer)->tuple : NULL)
#define create_temporary_slot(name) ReplicationSlotCreate(name, true, RS_TEMPORARY, false)
#define drop_temporary_slots() ReplicationSlotCleanup()
#define make_json_lexer(json, length) \
	makeJsonLexContextCstringLen(json, length, GetDatabaseEncoding(), true)
#define make_json_checker(json, length) \
	makeJsonLexContextCstringLen(json, length, GetDatabaseEncoding(), false)
#endif

#if PG_VERSION_NUM >= 180000
#define HAVE_EXPLAIN_FORMAT_H
#define expand_virtual_columns(node, rel) expand_generated_columns_in_expr(node, rel, 1)
#define form_minimal_tuple(desc, values, nulls) heap_form_minimal_tuple(desc, values, nulls, 0)
#define begin_index_scan(rel, index, snapshot, nkeys) \
	index_beginscan(rel, index, snapshot, NULL, nkeys, 0)
#define run_executor(query, count) ExecutorRun(query, ForwardScanDirection, count)
#define has_valid_not_null(desc, i) \
	(TupleDescCompactAttr(desc, i)->attnullability == ATTNULLABLE_VALID)
#define constraint_has_period(form) ((form)->conperiod)
#else
#define expand_virtual_columns(node, rel) (node)
#define form_minimal_tuple(desc, values, nulls) heap_form_minimal_tuple(desc, values, nulls)
#define begin_index_scan(rel, index, snapshot, nkeys) \
	index_beginscan(rel, index, snapshot, nkeys, 0)
#define run_executor(query, count) ExecutorRun(query, ForwardScanDirection, count, (count) == 0)
#define has_valid_not_null(desc, i) (TupleDescAttr(desc, i)->attnotnull)
#define constraint_has_period(form) false
#endif

#endif
