/*
 * shared_map.c
 *	  Finds or creates a named area of shared memory, with or without preloading.
 */
#include "compat.h"

#include "storage/dsm.h"
#include "storage/lwlock.h"
#include "storage/shmem.h"

#ifdef HAVE_NAMED_DSM_SEGMENTS
#include "storage/dsm_registry.h"
#endif

#include "support/shared_map.h"

#ifdef HAVE_NAMED_DSM_SEGMENTS

void *
shared_map(const char *name, Size size, void (*initialize)(void *area))
{
	bool found;

	return GetNamedDSMSegment(name, size, initialize, &found);
}

#else

/* The main segment has some slack, enough for the handle of a dynamic one. */
void *
shared_map(const char *name, Size size, void (*initialize)(void *area))
{
	dsm_segment *segment;
	dsm_handle *handle;
	bool found;

	LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
	handle = ShmemInitStruct(name, sizeof(dsm_handle), &found);
	if (!found)
		*handle = DSM_HANDLE_INVALID;
	if (*handle == DSM_HANDLE_INVALID)
	{
		segment = dsm_create(size, 0);
		initialize(dsm_segment_address(segment));
		dsm_pin_segment(segment);
		*handle = dsm_segment_handle(segment);
	}
	else if ((segment = dsm_attach(*handle)) == NULL)
		elog(ERROR, "could not attach to the shared memory of cod3");
	dsm_pin_mapping(segment);
	LWLockRelease(AddinShmemInitLock);
	return dsm_segment_address(segment);
}

#endif
