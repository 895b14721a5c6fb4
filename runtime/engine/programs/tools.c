/* Programs that have subcommands. Only what changes how a command line is read need be listed. */
#include "engine/programs/programs.h"

#define ROWS(...)                           \
    .subcommands = (const struct program[]) \
    {                                       \
        __VA_ARGS__,                        \
        {                                   \
            0                               \
        }                                   \
    }
#define RUNS .role = ROLE_CARRIER, .operands = "", .flags = RUNNER

static const struct program git_subcommands[] = {
    {.names = "push",
     "f|force d|delete n|dry-run u|set-upstream o|push-option= repo= receive-pack|exec= force-with-lease? "
     "force-if-includes mirror prune",
     ""},
    {.names = "clean", "f|force n|dry-run i|interactive e|exclude=", "n*"},
    {.names = "reset", "hard soft mixed merge keep", ""},
    {.names = "checkout", "f|force b= B= orphan= p|patch m|merge t|track ours theirs", "n*"},
    {.names = "switch", "f|force|discard-changes c|create= C|force-create= orphan=", ""},
    {.names = "restore", "s|source= S|staged W|worktree p|patch ours theirs", "n*"},
    {.names = "branch",
     "d|delete f|force m|move c|copy r|remotes a|all l|list u|set-upstream-to= contains= sort= format=",
     ""},
    {.names = "commit",
     "m|message= F|file=:r C|reuse-message= c|reedit-message= author= date= n|no-verify a|all",
     "n*"},
    {.names = "tag", "m|message= F|file=:r d|delete f|force l|list u=", ""},
    {.names = "stash merge notes", "m|message= s|strategy= X=", ""},
    {.names = "add", "f|force n|dry-run:q", "r*"},
    {.names = "rm", "f|force n|dry-run:q cached:q", "d*"},
    {.names = "mv", "f|force n|dry-run:q", "m*t"},
    {.names = "config", "f|file=:r l|list global system local get get-all get-regexp unset unset-all type=", ""},
    {.names = "rebase",
     "x|exec=:s onto= s|strategy= X=",
     .role = ROLE_CARRIER,
     .operands = "",
     .skip = UINT8_MAX,
     .flags = RUNNER | PERMUTES},
    {.names = "log diff show", "S= G= n|max-count= grep= author= output=:w", "n*"},
    {.names = "hash-object", "t= path=", "r*"},
    {.names = "checkout-index", "f|force a|all prefix=", "n*"},
    {.names = "grep", "e=:p f=:p O|open-files-in-pager?", "-n*"},
    {.names = "worktree", "f|force b= B=", ""},
    {.names = "bisect", .operands = "", ROWS({.names = "run", RUNS})},
    {.names = "submodule",
     "f|force",
     "",
     ROWS({.names = "foreach", .role = ROLE_CARRIER, .operands = "", .flags = RUNNER | JOINS})},
    {0},
};

/* The first operand is the container. */
#define ENTERS .role = ROLE_CARRIER, .operands = "", .skip = 1, .flags = RUNNER | IN_CONTAINER
#define DOCKER_EXEC_OPTIONS "e|env= env-file= w|workdir= u|user= index="

static const struct program compose_subcommands[] = {
    {.names = "exec", DOCKER_EXEC_OPTIONS, ENTERS},
    {0},
};

static const struct program docker_subcommands[] = {
    {.names = "exec", DOCKER_EXEC_OPTIONS, ENTERS},
    {.names = "run create",
     "v|volume= mount= e|env= env-file= name= p|publish= w|workdir= u|user= network|net= pid= entrypoint= platform= "
     "cap-add= device= security-opt= l|label= m|memory= cpus= gpus= h|hostname= restart= add-host= pull=",
     "",
     .flags = OPTIONS_FIRST},
    {.names = "compose",
     "f|file= p|project-name= profile= env-file= project-directory= v|volumes",
     "",
     compose_subcommands},
    {.names = "cp", .operands = "rt", .flags = REMOTE_PATHS},
    {.names = "rm rmi system volume image container", "f|force a|all v|volumes filter=", ""},
    {0},
};

const struct program programs_with_subcommands[] = {
    {.names = "git",
     "C=:d c= git-dir= work-tree= namespace= config-env= exec-path? P|no-pager:h no-optional-locks:h "
     "literal-pathspecs:h no-advice:h",
     "",
     git_subcommands,
     ROLE_GIT,
     .flags = GLOBALS_FIRST},
    {.names = "docker podman nerdctl", "H|host= c|context= config= l|log-level=", "", docker_subcommands},
    {.names = "docker-compose podman-compose",
     "f|file= p|project-name= profile= env-file= v|volumes",
     "",
     compose_subcommands},
    {.names = "kubectl oc",
     "n|namespace= context= kubeconfig= cluster= user= s|server= token= as= o|output= f|filename= l|selector= "
     "c|container= k|kustomize= replicas= grace-period= timeout= from-file= A|all-namespaces all",
     "",
     ROWS({.names = "exec", ENTERS | PERMUTES})},
    {.names = "helm", "n|namespace= kube-context= kubeconfig= f|values= set= version=", ""},
    {.names = "terraform tofu terragrunt", "chdir=:d var= var-file= target= out=:w state=", "", .flags = SINGLE_DASH},
    {.names = "aws",
     "profile= region= endpoint-url= output= query= exclude= include=",
     "",
     ROWS({.names = "s3", .operands = "", ROWS({.names = "cp sync mv", .operands = "rt", .flags = REMOTE_PATHS})})},
    {.names = "gcloud az",
     "project= account= configuration= zone= region= format= subscription= g|resource-group= n|name=",
     ""},
    {.names = "gsutil rclone",
     "o= h= u= config=",
     "",
     ROWS({.names = "cp rsync copy sync", .operands = "r*t", .flags = REMOTE_PATHS})},
    {.names = "gh",
     "R|repo= X|method= H|header= f|raw-field= F|field=:@ b|body= body-file=:r t|title= q|jq= input=:r",
     "",
     ROWS({.names = "gist", .operands = "-r*"})},
    {.names = "npm",
     "prefix= w|workspace= registry= tag= loglevel= g|global",
     "",
     ROWS({.names = "exec x", "p|package= c|call=:s", RUNS})},
    {.names = "pnpm yarn", "C|dir|cwd=:d F|filter= g|global", "", ROWS({.names = "exec dlx", RUNS})},
    {.names = "uv poetry pipenv pdm hatch rye pipx",
     "directory=:d project=",
     "",
     ROWS({.names = "run", "with= p|python= extra= group= env-file= package= spec=", RUNS})},
    {.names = "conda mamba micromamba", "n|name= p|prefix= c|channel=", "", ROWS({.names = "run", "cwd=:d", RUNS})},
    {.names = "mise", .operands = "", ROWS({.names = "exec x", "c|command=:s", RUNS})},
    {.names = "deno", "env-file?", "", ROWS({.names = "eval", .operands = "", .flags = CODE_OPERAND})},
    {.names = "tmux",
     "L= S= f=",
     "",
     ROWS({.names = "new new-session new-window neww split-window splitw run-shell run send-keys send",
           "s= n= t= c= e= x= y= F=",
           RUNS | JOINS})},
    {.names = "aws-vault", "d|duration= region=", "", ROWS({.names = "exec", RUNS | PERMUTES, .skip = 1})},
    {.names = "doppler op infisical dotenvx",
     "p|project= c|config= env= f|env-file=",
     "",
     ROWS({.names = "run", "command=:s", RUNS})},
    {.names = "perf", .operands = "", ROWS({.names = "stat record trace", "e= o=:w r= F= p= C=", RUNS})},
    {.names = "nix", .operands = "", ROWS({.names = "develop shell", "c|command", RUNS})},
    {.names = "bundle", .operands = "", ROWS({.names = "exec", RUNS})},
    {.names = "direnv", .operands = "", ROWS({.names = "exec", RUNS, .skip = 1})},
    {.names = "cargo", "manifest-path= p|package= config= color= Z= n|dry-run", ""},
    {.names = "go", "C=:d o=:w", "", .flags = SINGLE_DASH},
    {.names = "make gmake", "C|directory=:d f|file|makefile= j|jobs? n|dry-run|just-print", ""},
    {.names = "systemctl", "H|host= M|machine= t|type= p|property=", ""},
    {.names = "polc polrt", "p|policy|config= o|output=:w explain= explain-path= explain-url= audit-dir= mode=", ""},
    {0},
};
