/* The parts of libibverbs' ABI that the child uses. A test holds them against the real header. */
#include <stdint.h>

enum { QPT_RC = 2, QPT_UC = 3, QPT_UD = 4, QPT_DRIVER = 0xff, ACCESS_LOCAL_WRITE = 1, DEVICE_XRC = 1 << 20 };
enum { QP_HAS_PD = 1, EFA_SRD = 0, MLX5_HAS_DC = 1 << 1, MLX5_DC_INITIATOR = 2 };

struct device_attr {
	char firmware[64];
	uint64_t unused_wide[4];
	uint32_t unused_ids[3];
	int max_qp, max_qp_wr;
	unsigned device_cap_flags;
	int max_sge, unused_before_cqe[2];
	int max_cqe, unused_before_srq[19];
	int max_srq, unused_rest[64];
};

struct qp_init_attr {
	void *context, *send_cq, *recv_cq, *srq;
	uint32_t max_send_wr, max_recv_wr, max_send_sge, max_recv_sge, max_inline_data;
	int qp_type, signal_all;
	void *unused_rest[4]; /* some vendors' copies have more members */
};

struct qp_init_attr_ex {
	void *context, *send_cq, *recv_cq, *srq;
	uint32_t max_send_wr, max_recv_wr, max_send_sge, max_recv_sge, max_inline_data;
	int qp_type, signal_all;
	uint32_t comp_mask;
	void *pd;
	uint64_t unused_rest[16];
};

struct mlx5_qp_init_attr {
	uint64_t comp_mask;
	uint32_t unused_flags;
	struct {
		int type;
		uint64_t unused_key;
	} dc;
	uint64_t unused_rest[8];
};
