/* gfortran and Intel's compiler call the same symbols, each with its own descriptor. */
#include "descriptor.h"

/* From gfortran 8 on. */
struct gnu_descriptor {
    void *address;
    int64_t offset, element;
    int32_t version;
    int8_t rank, type;
    int16_t attribute;
    int64_t span; /* the bytes of a stride of 1 */
    struct {
        int64_t stride, lower, upper;
    } dims[];
};

struct intel_descriptor {
    void *address;
    int64_t element, offset, flags, rank, reserved;
    struct {
        int64_t count, stride, lower;
    } dims[];
};

/* Intel's flags, of which the first says that the array exists, lie over gfortran's version, rank and type.
 */
static bool is_intels(const struct gnu_descriptor *gnu) { return gnu->type == 0 && (gnu->version & 1); }

void *f08_address(const void *descriptor) {
    void *address = *(void *const *)descriptor;
    return address == &MPIR_F08_MPI_BOTTOM              ? MPI_BOTTOM
           : address == &MPIR_F08_MPI_IN_PLACE          ? MPI_IN_PLACE
           : IS_F08_SENTINEL(address, buffer_automatic) ? MPI_BUFFER_AUTOMATIC
                                                        : address;
}

intptr_t f08_buffer(const void *descriptor, struct frame_section *section) {
    const struct gnu_descriptor *gnu = descriptor;
    const struct intel_descriptor *intel = is_intels(gnu) ? descriptor : NULL;
    int64_t rank = intel ? intel->rank : gnu->rank, element = intel ? intel->element : gnu->element;
    int64_t size = element;
    bool gaps = false;
    for (int64_t i = 0; i < rank; i++) {
        int64_t count = intel ? intel->dims[i].count : gnu->dims[i].upper - gnu->dims[i].lower + 1;
        int64_t stride = intel ? intel->dims[i].stride : gnu->dims[i].stride * gnu->span;
        gaps |= count > 1 && stride != size;
        size *= count > 0 ? count : 0; /* an assumed-size array has no last bound, and no gaps */
        section->counts[i] = count;
        section->strides[i] = stride;
    }
    if (!gaps || size == 0)
        return (intptr_t)f08_address(descriptor);
    section->addr = (uintptr_t)gnu->address;
    section->element = element;
    section->rank = rank;
    return (intptr_t)section + FRAME_SECTION_TAG;
}
