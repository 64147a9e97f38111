/*
 * flat_copy.h
 *	  Copies a struct, but not what it points to, into the current memory context.
 */
#ifndef COD3_FLAT_COPY_H
#define COD3_FLAT_COPY_H

#define flat_copy(pointer) memcpy(palloc(sizeof(*(pointer))), pointer, sizeof(*(pointer)))

#endif
