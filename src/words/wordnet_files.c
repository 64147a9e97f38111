/*
 * wordnet_files.c
 *	  Reads WordNet from the directory that cod3.wordnet_directory names.
 */
#include "compat.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "storage/fd.h"

#include "settings.h"
#include "words/wordnet_files.h"

/* Four times the largest of them. */
#define MAX_FILE_SIZE (64 * 1024 * 1024)

/* Returns false, with errno set, if it cannot. */
static bool
read_file(const char *path, TextSpan *contents)
{
	int file = OpenTransientFile(path, O_RDONLY | PG_BINARY);
	struct stat status;
	int problem = 0;

	if (file < 0)
		return false;
	if (fstat(file, &status) < 0)
		problem = errno;
	else if (!S_ISREG(status.st_mode) || status.st_size > MAX_FILE_SIZE)
		problem = S_ISREG(status.st_mode) ? EFBIG : EINVAL;
	else
	{
		char *bytes = palloc(status.st_size + 1);
		ssize_t length = read(file, bytes, status.st_size);

		if (length != status.st_size)
			problem = length < 0 ? errno : EIO;
		*contents = (TextSpan){bytes, bytes + status.st_size};
	}
	CloseTransientFile(file);
	errno = problem;
	return problem == 0;
}

/* Returns NULL if WordNet is turned off or cannot be read.  A session hears of the latter once. */
WordNet *
wordnet_read(bool report_absence)
{
	static const char *const names[NUM_WORDNET_FILES] = {"index.noun", "data.noun", "noun.exc",
														 "index.verb", "index.adj"};
	static bool reported = false;
	WordNet *wordnet = palloc(sizeof(WordNet));

	if (cod3_wordnet_directory[0] == '\0')
		return NULL;
	for (int i = 0; i < NUM_WORDNET_FILES; i++)
	{
		if (read_file(psprintf("%s/%s", cod3_wordnet_directory, names[i]), &wordnet->files[i]))
			continue;
		if (report_absence && !reported)
			ereport(
				NOTICE, errmsg("synonyms are off, because WordNet is not available"),
				errdetail("Could not read its file \"%s\": %m.", names[i]),
				errhint(
					"Install WordNet (on Debian, wordnet-base), and if need be set \"cod3.wordnet_directory\"."));
		reported |= report_absence;
		return NULL;
	}
	return wordnet;
}
