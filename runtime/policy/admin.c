#include "policy/admin.h"

#include "audit/record.h"
#include "base/account.h"
#include "base/console.h"
#include "base/display.h"
#include "base/places.h"
#include "base/real_paths.h"
#include "base/stamp.h"
#include "engine/blob/blob.h"

#include <errno.h>
#include <syslog.h>
#include <unistd.h>

bool admin_is_present(void)
{
    return path_may_exist(ADMIN_POLICY);
}

/* Why the policy would not hold as it is written, or NULL. */
static const char *find_flaw(struct arena *arena, const struct loaded_policy *loaded)
{
    const polrt_policy *policy = loaded->policy;

    for (size_t i = 0; i < loaded->inputs.count; i++) {
        const char *path = loaded->inputs.items[i].path, *open = path_open_to_users(arena, path);
        if (open)
            return arena_printf(arena, "it takes text from %s, and %s can be changed by a user other than root", path,
                                strcmp(open, path) == 0 ? "that" : open);
    }
    for (uint32_t i = 0; polrt_policy_features(policy) & POLRT_HAS_ONCE && i < blob_count(policy, BLOB_RULES); i++)
        if (policy->rules[i].flags & BLOB_RULE_ONCE)
            return arena_printf(arena, "%s:%u has `once`, and a user can erase the note that it is spent",
                                policy->strings + policy->rules[i].file, policy->rules[i].line);
    for (uint32_t i = 0; i < blob_count(policy, BLOB_PATTERNS); i++) {
        const struct blob_pattern *pattern = &policy->patterns[i];
        bool names_session = pattern->field == BLOB_SESSION_MATCHES || pattern->field == BLOB_SESSION_NOT_MATCHES ||
                             pattern->field == BLOB_MATCH_SESSION;
        if (names_session && strcmp(policy->strings + pattern->written, "*") != 0)
            return arena_printf(arena, "it goes by the session '%s', and users choose their sessions' names",
                                policy->strings + pattern->written);
    }
    return NULL;
}

bool admin_load(struct policy_options options, struct loaded_policy *out)
{
    *out = (struct loaded_policy){0};
    if (!admin_is_present())
        return true;

    AUTO_ARENA struct arena arena = {0};
    struct policy_options how = {.yaml_only = true,
                                 .of_admin = true,
                                 .private_copy = options.private_copy,
                                 .quiet = options.quiet,
                                 .limit_ms = options.limit_ms};
    bool loaded = policy_load(ADMIN_POLICY, how, out);
    const char *flaw = loaded ? find_flaw(&arena, out) : "only they can fix that";
    if (!flaw)
        return true;
    if (!options.quiet)
        console_error("the administrator's policy " ADMIN_POLICY " cannot be used: %s", display_text(&arena, flaw));
    policy_unload(out);
    return false;
}

bool admin_is_on_trial(const polrt_policy *admin)
{
    return admin && admin->admin && admin->admin->monitor;
}

const polrt_policy *admin_in_force(const polrt_policy *admin)
{
    return admin_is_on_trial(admin) ? NULL : admin;
}

/* Root is the administrator, and an account whose home is not there has nothing in it to protect. */
const char *admin_objection_to_home(struct arena *arena, const polrt_policy *admin)
{
    const struct account user = admin && getuid() != 0 ? account_of_user(arena) : (struct account){0};
    struct stamp own = user.home ? stamp_of(user.home) : (struct stamp){0};
    const char *home = place_home(arena);

    if (user.is_unknown)
        return "your account cannot be looked up, and the administrator's policy " ADMIN_POLICY " needs its home";
    if (!own.inode || (home && stamp_same_file(own, stamp_of(home))))
        return NULL;
    return arena_printf(arena, "under the administrator's policy " ADMIN_POLICY ", HOME must be your account's own, %s",
                        display_text(arena, user.home));
}

const char *admin_audit_folder(struct arena *arena, const polrt_policy *admin)
{
    if (!admin || !admin->admin || !admin->admin->audit_folder)
        return NULL;
    return arena_printf(arena, "%s/%s@%s", admin->strings + admin->admin->audit_folder, audit_user(arena),
                        audit_host(arena));
}

void admin_direct_audit(struct audit *audit, const polrt_policy *admin)
{
    AUTO_ARENA struct arena arena = {0};
    audit_set_copies(audit, (struct audit_copies){
                                .folder = admin_audit_folder(&arena, admin),
                                .syslog = admin && admin->admin && admin->admin->syslog,
                                .required = !admin_is_on_trial(admin),
                            });
}

const char *admin_check_audit(struct arena *arena, const polrt_policy *admin)
{
    const char *folder = admin_audit_folder(arena, admin);

    if (folder && access(path_trace(arena, folder).reached, W_OK) != 0)
        return arena_printf(arena, "admin.audit_dir: cannot write %s: %s", display_text(arena, folder),
                            strerror(errno));
    if (admin && admin->admin && admin->admin->syslog && access(_PATH_LOG, W_OK) != 0)
        return arena_printf(arena, "admin.syslog: cannot reach " _PATH_LOG ": %s", strerror(errno));
    return NULL;
}
