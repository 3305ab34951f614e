/* What the audit's driver, its trampoline and a library's table of cases share. */

#ifndef ECGEN_AUDIT_HARNESS
#define ECGEN_AUDIT_HARNESS

#include <stddef.h>
#include <stdint.h>

typedef void (*audit_function)(void);

enum audit_role { AUDIT_INPUT, AUDIT_OUTPUT, AUDIT_BOTH, AUDIT_VALUE, AUDIT_COUNT };

struct audit_argument {
    const char *name;
    enum audit_role role;
    size_t size;           /* of one element, in bytes */
    int is_array;          /* of as many elements as the count says */
    int is_bytes;          /* so that any contents are allowed */
    void (*make)(void *);  /* writes one valid element; NULL where random bytes are one */
    size_t (*sizer)(size_t); /* of scratch: its bytes for the count */
    size_t elements;       /* in all, or for each of the count if it is such an array */
};

struct audit_case {
    const char *name;
    audit_function function;
    int is_kernel, is_constant_time;
    size_t count;
    const struct audit_argument *arguments;
    size_t rounds; /* 0 unless an argument is a count */
    const size_t *counts;
};

/* From the table. The cases end with a NULL name. */
extern const struct audit_case audit_cases[];
extern const unsigned audit_reserved; /* a bit for each of rbx, rbp and r12 to r15 that no kernel may touch */
const char *audit_path_in_use(void);

/* For the table's `make` functions. */
void audit_random(void *bytes, size_t size);
void audit_invoke(audit_function function, void *first, const void *second);

enum { AUDIT_SAVED = 6, AUDIT_IN_REGISTERS = 6, AUDIT_CANARIES = 8 };

/* trampoline.S knows these offsets. */
struct audit_state {
    uint64_t saved[AUDIT_SAVED]; /* rbx, rbp, r12 to r15 */
    uint64_t rsp, flags;
    uint64_t canaries[AUDIT_CANARIES]; /* the caller's words just above the arguments */
};
extern struct audit_state audit_before, audit_after;

/* Calls with the registers, flags and canaries of audit_before, sets its rsp, and fills audit_after.
 * `arguments` holds six words for the registers, then `on_stack` more, an even number. */
void audit_call(audit_function function, const uint64_t *arguments, size_t on_stack);

#endif
