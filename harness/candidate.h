/* What the harness times. A shared object exports one `struct candidate` for each loop. */

#ifndef ECGEN_CANDIDATE_H
#define ECGEN_CANDIDATE_H

#include <stddef.h>
#include <stdint.h>

struct candidate {
    /* Sets up the inputs, the same on every call. May be NULL. */
    void (*prepare)(void);
    /* The timed loop. It is run many times after one `prepare`. */
    void (*run)(uint64_t iterations);
    /* Passes the results to `report_bytes`, in a form that does not depend on the representation. May be NULL. */
    void (*report)(void);
};

/* The harness supplies these two. */
void report_bytes(const void *bytes, size_t length);
/* Fills `bytes` from the stream whose state is `*seed`. Candidates with equal seeds get equal inputs. */
void random_bytes(uint64_t *seed, void *bytes, size_t length);

#endif
