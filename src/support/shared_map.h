/*
 * shared_map.h
 *	  Finds or creates a named area of shared memory, with or without preloading.
 */
#ifndef COD3_SHARED_MAP_H
#define COD3_SHARED_MAP_H

extern void *shared_map(const char *name, Size size, void (*initialize)(void *area));

#endif
