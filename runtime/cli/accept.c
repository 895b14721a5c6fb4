/* polrt accept: what a launch would ask the user about a project's policy, for hooks and scripts, which cannot. */
#include "base/places.h"
#include "cli/cli.h"
#include "cli/commands.h"
#include "enforce/accepted.h"
#include "enforce/urls.h"

#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <string.h>

static const char help[] = "Usage: polrt accept [-p POLICY] [--yes]\n\n"
                           "Shows what the project's policy lets through that the one you last accepted did\n"
                           "not, and its webhook and notify URLs that are new to you, and asks about each.\n"
                           "Until then polrt wrap does not start, and the URLs are sent nothing.\n\n"
                           "Options:\n"
                           "  -p, --policy POLICY  in place of the project's own\n"
                           "      --yes            accept without asking\n"
                           "  -h, --help           show this help\n";

static int review(const char *policy, bool yes)
{
    AUTO_ARENA struct arena arena = {0};
    const char *cwd = place_cwd(&arena);
    if (!cwd) {
        cli_error("cannot find the current folder: %s", strerror(errno));
        return CLI_FAILURE;
    }
    struct rules rules;
    struct rules_choice choice = rules_choose(&arena, policy, place_project_root(&arena, cwd));
    if (!rules_load(&choice, (struct policy_options){.offer_review = cli_has_user(), .accept = yes}, &rules))
        return CLI_FAILURE;

    bool accepted = accepted_review(&rules, yes);
    if (accepted && !urls_need_review(&rules))
        fputs("polrt: the policy is accepted, and no URL waits to be accepted\n", stderr);
    accepted = accepted && urls_review(&rules, yes);
    rules_unload(&rules);
    return accepted ? 0 : CLI_FAILURE;
}

int accept_main(int argc, char **argv)
{
    static const struct option options[] = {
        {"policy", required_argument, NULL, 'p'},
        {"config", required_argument, NULL, 'p'},
        {"yes", no_argument, NULL, 'y'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    const char *policy = NULL;
    bool yes = false;

    for (int found; (found = getopt_long(argc, argv, ":p:h", options, NULL)) != -1;) {
        if (found == 'h') {
            fputs(help, stdout);
            return 0;
        }
        if (found == 'p')
            policy = optarg;
        else if (found == 'y')
            yes = true;
        else
            return cli_wrong_option("accept", found, argv);
    }
    if (optind < argc)
        return cli_wrong_call("accept", "accept takes a policy with -p, and nothing else");
    return review(policy, yes);
}
