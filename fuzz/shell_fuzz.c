/* Any bytes as a command line, under a policy that stops and one that grants. With NULs, as an execve's arguments. */
#include "base/arena.h"
#include "fuzz.h"
#include "judge.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const polrt_policy *stopping, *granting;
    if (!stopping) {
        stopping = fuzz_policy("stopping.yml");
        granting = fuzz_policy("granting.yml");
    }

    /* Not in an arena, so that AddressSanitizer sees a read past the NUL. */
    char *text = calloc(size + 1, 1);
    FUZZ_CHECK(text);
    memcpy(text, data, size);

    if (strlen(text) == size) {
        fuzz_judge(stopping, (struct polrt_call){.tool = "exec", .command = text});
        fuzz_judge(granting, (struct polrt_call){.tool = "exec", .command = text});
        fuzz_judge(stopping, (struct polrt_call){.tool = "read", .path = text});
        fuzz_judge(stopping, (struct polrt_call){.tool = "fetch", .url = text});
    } else {
        AUTO_ARENA struct arena arena = {0};
        LIST(const char *) argv = {0};
        for (const char *word = text; word < text + size; word += strlen(word) + 1)
            LIST_PUSH(&arena, &argv, word);
        LIST_PUSH(&arena, &argv, NULL);
        fuzz_judge(stopping, (struct polrt_call){.tool = "exec", .argv = argv.items});
    }
    free(text);
    return 0;
}
