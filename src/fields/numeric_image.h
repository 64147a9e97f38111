/*
 * numeric_image.h
 *	  Reads a numeric from the contents of its varlena, without copying or unpacking it.
 */
#ifndef COD3_NUMERIC_IMAGE_H
#define COD3_NUMERIC_IMAGE_H

#include "fields/image.h"

extern bool numeric_image_to_integer(Image image, int64 *integer);
extern bool numeric_image_is_whole(Image image);
extern bool numeric_image_is_nan(Image image);
extern int64 numeric_image_whole_part(Image image);
extern double numeric_image_to_double(Image image, bool *is_rounded);
extern bool numeric_images_equal(Image a, Image b);
extern uint32 numeric_image_hash(Image image);
extern uint32 numeric_image_lookup_hash(Image image);

#endif
