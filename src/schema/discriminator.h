/*
 * discriminator.h
 *	  Chooses the field that tells kinds of row apart.
 */
#ifndef COD3_DISCRIMINATOR_H
#define COD3_DISCRIMINATOR_H

#include "schema/shape.h"

extern Field *find_discriminator(Shape *shape);

#endif
