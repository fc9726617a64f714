/* Compiles only if abi.h agrees with the real header. */
#include <infiniband/efadv.h>
#include <infiniband/mlx5dv.h>
#include <infiniband/verbs.h>
#include <stddef.h>

#include "../child/abi.h"

#define SAME(name, ours, theirs) \
	_Static_assert(offsetof(struct name, ours) == offsetof(struct ibv_##name, theirs), #ours)

SAME(device_attr, max_qp, max_qp);
SAME(device_attr, max_qp_wr, max_qp_wr);
SAME(device_attr, device_cap_flags, device_cap_flags);
SAME(device_attr, max_sge, max_sge);
SAME(device_attr, max_cqe, max_cqe);
SAME(device_attr, max_srq, max_srq);
SAME(qp_init_attr, send_cq, send_cq);
SAME(qp_init_attr, recv_cq, recv_cq);
SAME(qp_init_attr, max_send_wr, cap.max_send_wr);
SAME(qp_init_attr, max_recv_wr, cap.max_recv_wr);
SAME(qp_init_attr, max_send_sge, cap.max_send_sge);
SAME(qp_init_attr, max_recv_sge, cap.max_recv_sge);
SAME(qp_init_attr, qp_type, qp_type);
_Static_assert(sizeof(struct device_attr) >= sizeof(struct ibv_device_attr), "room");
_Static_assert(sizeof(struct qp_init_attr) >= sizeof(struct ibv_qp_init_attr), "room");
_Static_assert(QPT_RC == (int)IBV_QPT_RC, "RC");
_Static_assert(ACCESS_LOCAL_WRITE == (int)IBV_ACCESS_LOCAL_WRITE, "access");
_Static_assert(DEVICE_XRC == (int)IBV_DEVICE_XRC, "XRC");

SAME(qp_init_attr_ex, send_cq, send_cq);
SAME(qp_init_attr_ex, recv_cq, recv_cq);
SAME(qp_init_attr_ex, max_send_wr, cap.max_send_wr);
SAME(qp_init_attr_ex, max_send_sge, cap.max_send_sge);
SAME(qp_init_attr_ex, qp_type, qp_type);
SAME(qp_init_attr_ex, comp_mask, comp_mask);
SAME(qp_init_attr_ex, pd, pd);
_Static_assert(offsetof(struct mlx5_qp_init_attr, dc.type) == offsetof(struct mlx5dv_qp_init_attr, dc_init_attr.dc_type), "DC");
_Static_assert(sizeof(struct qp_init_attr_ex) >= sizeof(struct ibv_qp_init_attr_ex), "room");
_Static_assert(sizeof(struct mlx5_qp_init_attr) >= sizeof(struct mlx5dv_qp_init_attr), "room");
_Static_assert(QPT_UC == (int)IBV_QPT_UC && QPT_UD == (int)IBV_QPT_UD && QPT_DRIVER == (int)IBV_QPT_DRIVER, "types");
_Static_assert(QP_HAS_PD == (int)IBV_QP_INIT_ATTR_PD && EFA_SRD == (int)EFADV_QP_DRIVER_TYPE_SRD, "SRD");
_Static_assert(MLX5_HAS_DC == (int)MLX5DV_QP_INIT_ATTR_MASK_DC && MLX5_DC_INITIATOR == (int)MLX5DV_DCTYPE_DCI, "DC");
