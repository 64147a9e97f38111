/*
 * stand_in.c
 *	  What a long string is counted as: its beginning and its SHA-256 digest.
 *
 * A column of articles then takes no more memory than one of titles.  A NUL byte, which no string
 * has, ends the stand-in.
 */
#include "compat.h"

#include "common/cryptohash.h"
#include "common/sha2.h"
#include "mb/pg_wchar.h"

#include "schema/stand_in.h"

#define SUFFIX_LENGTH (PG_SHA256_DIGEST_LENGTH + 1)

text *
stand_in_for(Image string)
{
	int kept = pg_mbcharcliplen(string.bytes, (int) string.length, SHOWN_LENGTH);
	text *stand_in = palloc0(VARHDRSZ + kept + SUFFIX_LENGTH);
	uint8 *digest = (uint8 *) VARDATA(stand_in) + kept;
	pg_cryptohash_ctx *context = pg_cryptohash_create(PG_SHA256);

	SET_VARSIZE(stand_in, VARHDRSZ + kept + SUFFIX_LENGTH);
	memcpy(VARDATA(stand_in), string.bytes, kept);
	if (pg_cryptohash_init(context) < 0 ||
		pg_cryptohash_update(context, (const uint8 *) string.bytes, string.length) < 0 ||
		pg_cryptohash_final(context, digest, PG_SHA256_DIGEST_LENGTH) < 0)
		elog(ERROR, "could not compute a SHA-256 digest: %s", pg_cryptohash_error(context));
	pg_cryptohash_free(context);
	return stand_in;
}

/* If a string is a stand-in, leaves only its beginning and returns true. */
bool
cut_stand_in(Image *string)
{
	if (string->length == 0 || string->bytes[string->length - 1] != '\0')
		return false;
	string->length -= SUFFIX_LENGTH;
	return true;
}
