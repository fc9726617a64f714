/* The parts of libibverbs' ABI that the child uses. A test holds them against the real header. */
#include <stdint.h>

enum { QPT_RC = 2, ACCESS_LOCAL_WRITE = 1, DEVICE_XRC = 1 << 20 };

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
