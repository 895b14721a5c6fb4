/* Made-up policies and commands that look like real ones. They are the same on every run. */
#ifndef BENCH_WORKLOAD_H
#define BENCH_WORKLOAD_H

#include <stddef.h>

/* YAML with this many distinct command patterns, in the mix of shapes that large real policies have. */
void workload_policy(const char *path, size_t pattern_count);

/* YAML with this many rules, each with a condition on the same program: its subcommand, an option, an operand or a
 * path. */
void workload_conditions(const char *path, size_t count);

/* JSON Lines for polrt eval: mostly everyday work, and now and then something that the policy names. */
void workload_commands(const char *path, size_t count);

#endif
