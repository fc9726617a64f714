/* A libibverbs with one adapter, which gives out at 100 queue pairs. FAULT names a way to fail,
 * or a provider whose refusals it follows. It stands in for the vendors' providers too, if it is given their soname. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../child/abi.h"

static int thing, queue_pairs;
static void *devices[] = {&thing, NULL};

static int fault(const char *name) { return getenv("FAULT") && !strcmp(getenv("FAULT"), name); }
static void *unless(int fails, int error) { errno = error; return fails ? NULL : &thing; }

void **ibv_get_device_list(int *count) { puts("device chatter"); *count = !fault("provider"); return devices; }
const char *ibv_get_device_name(void *device) { return "fake0"; }
void *ibv_open_device(void *device) { return unless(fault("open"), EINVAL); }
int ibv_close_device(void *context) { return 0; }
void *ibv_alloc_pd(void *context) { return &thing; }
int ibv_dealloc_pd(void *pd) { return 0; }
void *ibv_create_cq(void *context) { return &thing; }
void *ibv_reg_mr(void *pd) { return unless(fault("register"), ENOMEM); }
int ibv_dereg_mr(void *mr) { return 0; }
int ibv_destroy_qp(void *qp) { queue_pairs--; return 0; }

int ibv_destroy_cq(void *cq)
{
	dprintf(4, queue_pairs ? "error leak 16\n" : "");
	return 0;
}

int ibv_query_device(void *context, struct device_attr *attr)
{
	*attr = (struct device_attr){.max_qp = 128, .max_qp_wr = 64, .max_sge = 30, .max_cqe = 512, .device_cap_flags = DEVICE_XRC};
	return 0;
}

static void *queue_pair(void)
{
	if (fault("qp") || queue_pairs == 100)
		return unless(1, ENOMEM);
	queue_pairs++;
	return &thing;
}

void *ibv_create_qp(void *pd, struct qp_init_attr *attr)
{
	int type = attr->qp_type;

	if (fault("crash") || (fault("crash-on-uc") && type == QPT_UC))
		_exit(9);
	if (fault("hang"))
		pause();
	if (fault("raw-only") || (fault("efa") && type != QPT_UD) || (fault("iwarp") && type != QPT_RC))
		return unless(1, EOPNOTSUPP);
	if (fault("full") || (fault("ud-only") && type != QPT_UD))
		return unless(1, EINVAL);
	return fault("memlock") && type == QPT_RC ? unless(1, ENOMEM) : queue_pair();
}

void *efadv_create_driver_qp(void *pd, struct qp_init_attr *attr, uint32_t type)
{
	return fault("efa") && attr->qp_type == QPT_DRIVER && type == EFA_SRD ? queue_pair() : unless(1, EOPNOTSUPP);
}

_Bool mlx5dv_is_supported(void *device) { return fault("mlx5"); }

void *mlx5dv_create_qp(void *context, struct qp_init_attr_ex *attr, struct mlx5_qp_init_attr *own)
{
	if (!fault("mlx5"))
		_exit(9);
	return attr->pd && own->dc.type == MLX5_DC_INITIATOR ? queue_pair() : unless(1, EINVAL);
}
