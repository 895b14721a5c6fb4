/* Stands in for libFuzzer in other builds: gives a harness each file of a folder, once. */
#include "base/files.h"
#include "fuzz.h"

#include <glob.h>
#include <string.h>
#include <unistd.h>

enum { INPUT_LIMIT = 1 << 24 };

static bool replay_file(const char *path)
{
    AUTO_ARENA struct arena arena = {0};
    size_t size;
    const char *bytes = file_read(&arena, path, INPUT_LIMIT, &size);

    /* A block of just this size, so that AddressSanitizer sees a read past its end. */
    uint8_t *input = bytes ? malloc(size ? size : 1) : NULL;
    if (!input) {
        perror(path);
        return false;
    }
    memcpy(input, bytes, size);
    LLVMFuzzerTestOneInput(input, size);
    free(input);
    return true;
}

static bool replay_folder(const char *folder)
{
    glob_t found;

    if (chdir(folder) != 0 || glob("*", 0, NULL, &found) != 0) {
        fprintf(stderr, "%s: no inputs\n", folder);
        return false;
    }
    bool replayed = true;
    for (size_t i = 0; replayed && i < found.gl_pathc; i++) {
        fprintf(stderr, "%s\n", found.gl_pathv[i]);
        replayed = replay_file(found.gl_pathv[i]);
    }
    globfree(&found);
    return replayed;
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fprintf(stderr, "usage: %s FOLDER\n", argv[0]);
        return 2;
    }
    return replay_folder(argv[1]) ? 0 : 1;
}
