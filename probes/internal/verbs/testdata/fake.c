/* A libibverbs with one adapter, which gives out at 100 queue pairs. FAULT names a way to fail. */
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

void *ibv_create_qp(void *pd)
{
	if (fault("crash"))
		_exit(9);
	if (fault("hang"))
		pause();
	if (fault("qp") || queue_pairs == 100)
		return unless(1, ENOMEM);
	queue_pairs++;
	return &thing;
}
