/* Code in another language that a line spells out, as for python -c. It is not parsed: only calls that plainly run a
 * command, or touch a file whose name is written out, are recognised. */
#ifndef PROGRAMS_CODE_H
#define PROGRAMS_CODE_H

#include "engine/shell/syntax.h"

/* For each such call, a line of shell that does the same: rm -r '/srv' for shutil.rmtree("/srv"). */
text_list code_as_shell(polrt_scratch *scratch, struct command *command);

#endif
