/* Stand-ins for ibv_create_qp that treat inline data as two real adapters do, and Soft-RoCE does not. */
#include <infiniband/verbs.h>

static struct ibv_qp made;

/* It accepts any size, and grants none. */
struct ibv_qp *hfi1(struct ibv_pd *domain, struct ibv_qp_init_attr *attr) {
    (void)domain;
    attr->cap.max_inline_data = 0;
    return &made;
}

/* It refuses more than its limit, and leaves errno alone. */
struct ibv_qp *bnxt_re(struct ibv_pd *domain, struct ibv_qp_init_attr *attr) {
    (void)domain;
    return attr->cap.max_inline_data > 96 ? NULL : &made;
}
