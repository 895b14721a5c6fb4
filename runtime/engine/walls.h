#ifndef ENGINE_WALLS_H
#define ENGINE_WALLS_H

#include <polrt.h>
#include <polrt_blob.h>

/* The index that holds the entries of a list. */
enum blob_subject walls_subject(enum polrt_list list);

#endif
