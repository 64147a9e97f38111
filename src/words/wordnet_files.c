/*
 * wordnet_files.c
 *	  Reads WordNet from the directory that cod3.wordnet_directory names.
 *
 * Reading it takes longer than judging a small table, and one statement may judge many.  So a copy
 * is kept until the transaction ends.  An idle session holds none.  A worker judges in every round,
 * and keeps its copy.
 */
#include "compat.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "miscadmin.h"
#include "postmaster/bgworker.h"
#include "storage/fd.h"
#include "utils/memutils.h"

#include "settings.h"
#include "words/wordnet_files.h"

/* Four times the largest of them. */
#define MAX_FILE_SIZE (64 * 1024 * 1024)

typedef struct WordNetCopy
{
	WordNet wordnet;
	char *directory;
	MemoryContextCallback callback;
} WordNetCopy;

/* The latest that this transaction or worker has read, or NULL. */
static WordNetCopy *kept = NULL;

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

/* A session hears once that it cannot. */
static bool
read_files(WordNet *wordnet, bool report_absence)
{
	static const char *const names[NUM_WORDNET_FILES] = {"index.noun", "data.noun", "noun.exc",
														 "index.verb", "index.adj"};
	static bool reported = false;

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
		return false;
	}
	return true;
}

static void
forget_copy(void *arg)
{
	kept = NULL;
}

/*
 * Returns NULL if WordNet is turned off or cannot be read.  The result lasts until the end of the
 * transaction.
 */
const WordNet *
wordnet_read(bool report_absence)
{
	MemoryContext context;
	MemoryContext caller;
	WordNetCopy *copy;
	bool is_read;

	if (cod3_wordnet_directory[0] == '\0')
		return NULL;
	if (kept != NULL && strcmp(kept->directory, cod3_wordnet_directory) == 0)
		return &kept->wordnet;

	/* It stays the caller's until it is whole, so that an error frees it. */
	context = AllocSetContextCreate(CurrentMemoryContext, "cod3 WordNet", ALLOCSET_SMALL_SIZES);
	caller = MemoryContextSwitchTo(context);
	copy = palloc(sizeof(WordNetCopy));
	*copy = (WordNetCopy){.directory = pstrdup(cod3_wordnet_directory), .callback = {forget_copy}};
	is_read = read_files(&copy->wordnet, report_absence);
	MemoryContextSwitchTo(caller);
	if (!is_read)
	{
		MemoryContextDelete(context);
		return NULL;
	}

	/* A worker's setting changes only between its transactions. */
	if (MyBgworkerEntry != NULL && kept != NULL)
		MemoryContextDelete(GetMemoryChunkContext(kept));
	MemoryContextSetParent(context,
						   MyBgworkerEntry != NULL ? TopMemoryContext : TopTransactionContext);
	MemoryContextRegisterResetCallback(context, &copy->callback);
	kept = copy;
	return &copy->wordnet;
}
