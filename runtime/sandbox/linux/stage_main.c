/* polrt-stage is the first program inside bubblewrap. */
#include "base/process.h"
#include "sandbox/linux/stage.h"

#include "sandbox/render/render.h"

#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], "--version") == 0)
        return puts(STAGE_NAME " " POLC_VERSION) < 0;
    if (argc != 2 || strcmp(argv[1], STAGE_OPTION) != 0) {
        fputs(STAGE_NAME " is a part of `polrt wrap`, and does nothing by itself\n", stderr);
        return STAGE_FAILURE;
    }

    /* Until here stderr was a pipe, from which polrt reads bubblewrap's errors. */
    if (dup2(STAGE_STDERR_FD, STDERR_FILENO) < 0)
        return STAGE_FAILURE;
    process_close_from(STAGE_STDERR_FD);
    stage_run((struct stage){.channel = STAGE_CHANNEL_FD, .mounted = true, .walls = true});
}
