/*
 * cod3.c
 *	  What happens when the library is loaded.
 */
#include "compat.h"

#include "fmgr.h"
#include "miscadmin.h"

#include "pool/launcher.h"
#include "settings.h"

PG_MODULE_MAGIC;

PGDLLEXPORT void _PG_init(void);

void
_PG_init(void)
{
	settings_define();
	if (process_shared_preload_libraries_in_progress)
		launcher_register();
}
