/* A real git repository under the starter policy, as `polc --init claude` wrote it, for the topics that launch in one.
 */
#ifndef BENCH_CHECKOUT_H
#define BENCH_CHECKOUT_H

#include "bench.h"

enum { CHECKOUT_FILES = 300 /* of a small one */ };

/* A copy of bench/repeat, which a sandbox shows. */
#define CHECKOUT_REPEAT "./build/repeat"

/* Whether bubblewrap works here. If not, it skips the row of that name. */
bool checkout_has_sandbox(const struct bench *bench, const char *name);

/* Makes one beside the scratch project, and makes it the current folder. It tracks `files` files, ten to a folder on
 * average, and `sources` C files with a Makefile. It has an untracked .env, and ignores build/ and a node_modules of a
 * tenth as many files. */
void checkout_enter(const struct bench *bench, const char *name, int files, int sources);

/* Goes back to the scratch project, and removes the repository. */
void checkout_leave(const struct bench *bench, const char *name);

/* Fills a new folder with small files, which lie directly in it. */
void checkout_add_untracked(const char *folder, int files);

/* A launch of `true`, under the project's own policy if `policy` is NULL. */
struct process checkout_launch(const struct bench *bench, const char *policy);

#endif
