/* The body of an entry point. It writes the arguments once, on the diagnosis page, where Go reads them:
 *
 *     struct resident *resident = begin_call();
 *     struct frame_call *call = resident->call;
 *     call->args[0] = ...;
 *     return RUN_CALL(resident, call, function, binding);
 */
#pragma once

#include "page.h"
#include "resident.h"

#define RUN_CALL(resident, call, function, binding)                                                          \
    run_call(resident, call, function, binding, (uintptr_t)__builtin_return_address(0))

/* Ends a call that has failed, runs any error handler, and returns the error code. */
INTERNAL __attribute__((cold)) int end_with_error(struct resident *resident, struct frame_call *call);

static inline __attribute__((always_inline)) int run_call(struct resident *resident, struct frame_call *call,
                                                          int function, int binding, uintptr_t caller) {
    note_call(call, function, binding, caller);
    resident->run(resident, call, core.run);
    note_return(call);
    if (__builtin_expect(((uint32_t)call->result | call->handler) != 0, 0))
        return end_with_error(resident, call);
    set_state(resident, FRAME_RESIDENT_IDLE);
    return MPI_SUCCESS;
}
