/*
 * image.h
 *	  A value as bytes.
 */
#ifndef COD3_IMAGE_H
#define COD3_IMAGE_H

/* It does not own the bytes, and they need not be aligned or terminated. */
typedef struct Image
{
	const char *bytes;
	Size length;
} Image;

static inline Image
cstring_image(const char *text)
{
	return (Image){text, strlen(text)};
}

/* Orders them by their bytes, as the C collation does strings. */
static inline int
compare_images(Image a, Image b)
{
	int order = memcmp(a.bytes, b.bytes, Min(a.length, b.length));

	return order != 0 ? order : (a.length > b.length) - (a.length < b.length);
}

/* The contents of a varlena that is neither compressed nor external. */
static inline Image
varlena_image(const void *varlena)
{
	return (Image){VARDATA_ANY(varlena), VARSIZE_ANY_EXHDR(varlena)};
}

/* An aligned varlena that has a copy of the image as its contents. */
static inline void *
image_varlena(Image image)
{
	void *varlena = palloc(VARHDRSZ + image.length);

	SET_VARSIZE(varlena, VARHDRSZ + image.length);
	memcpy(VARDATA(varlena), image.bytes, image.length);
	return varlena;
}

#endif
