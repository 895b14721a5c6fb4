/* Reading one input line of `polrt eval`. */
#ifndef CLI_EVAL_INPUT_H
#define CLI_EVAL_INPUT_H

#include "base/arena.h"

#include <jansson.h>
#include <polrt.h>

/* Starts zeroed. */
struct eval_input {
    struct polrt_call call;
    const char *error; /* UTF-8 */
    json_t *object;
    struct arena arena;
};

/* Fills in `call`, or returns false and fills in `error`. Either lasts until eval_input_free. */
bool eval_input_read(struct eval_input *input, const char *line, size_t length);
void eval_input_free(struct eval_input *input);

#endif
