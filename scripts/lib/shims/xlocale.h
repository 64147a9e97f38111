/* A server built against an old glibc asks for this header, which glibc 2.26 dropped. */
#include <locale.h>
