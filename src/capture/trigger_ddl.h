/*
 * trigger_ddl.h
 *	  Creates, drops and enables the capture trigger of a table.
 */
#ifndef COD3_TRIGGER_DDL_H
#define COD3_TRIGGER_DDL_H

#include "capture/layout.h"

extern void capture_trigger_create(Oid relid, Oid function, Oid extension);
extern void capture_trigger_drop(Oid relid, Oid function);
extern bool capture_triggers_enable_always(const Layout *layout);

#endif
