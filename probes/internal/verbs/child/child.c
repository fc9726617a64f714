/*
 * The verbs child: a static program cannot load libibverbs' providers, so
 * mpiprobe runs this one. It needs no verbs header, as abi.h has the layouts.
 *
 *     child LIBRARY QPS SECONDS
 *
 * It prints one record a line, as it goes, so that a provider that crashes or
 * hangs costs only what was still to come:
 *
 *     nolibrary TEXT           device NAME
 *     error STEP ERRNO         limits QP WR SGE CQE SRQ XRC
 *     qp TYPE ERRNO            mr
 *     tried (every type)
 *     stress WANTED CREATED STOPPED_BY ERRNO
 *     done
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "abi.h"

#define say(...) dprintf(RECORDS, __VA_ARGS__)

/* Providers print on standard output, so the records have a descriptor of their own. */
enum { RECORDS = 4, REGISTERED_BYTES = 4 << 20 };

static void **(*get_device_list)(int *);
static const char *(*get_device_name)(void *);
static void *(*open_device)(void *);
static int (*close_device)(void *);
static int (*query_device)(void *, struct device_attr *);
static void *(*alloc_pd)(void *);
static int (*dealloc_pd)(void *);
static void *(*create_cq)(void *, int, void *, void *, int);
static int (*destroy_cq)(void *);
static void *(*create_qp)(void *, struct qp_init_attr *);
static int (*destroy_qp)(void *);
static void *(*reg_mr)(void *, void *, size_t, int);
static int (*dereg_mr)(void *);

static int load(const char *path)
{
	void *library = dlopen(path, RTLD_NOW | RTLD_GLOBAL);
#define FIND(name) (*(void **)&name = dlsym(library, "ibv_" #name))
	return library && FIND(get_device_list) && FIND(get_device_name) && FIND(open_device) &&
	       FIND(close_device) && FIND(query_device) && FIND(alloc_pd) && FIND(dealloc_pd) &&
	       FIND(create_cq) && FIND(destroy_cq) && FIND(create_qp) && FIND(destroy_qp) &&
	       FIND(reg_mr) && FIND(dereg_mr);
}

static void *checked(const char *step, void *made)
{
	if (!made)
		say("error %s %d\n", step, errno);
	return made;
}

/* Not strtol, which newer headers rename to a symbol that old systems lack. */
static long number(const char *text)
{
	long value = 0;
	while (*text == ' ')
		text++;
	while (*text >= '0' && *text <= '9')
		value = 10 * value + *text++ - '0';
	return value;
}

/* In KiB, or 0 where it is not known. */
static long available_memory(void)
{
	static const char key[] = "MemAvailable:";
	char text[512] = "";
	int file = open("/proc/meminfo", O_RDONLY);
	const char *line = read(file, text, sizeof text - 1) > 0 ? strstr(text, key) : NULL;
	close(file);
	return line ? number(line + sizeof key - 1) : 0;
}

/* What a queue pair is made on. */
struct adapter {
	void *device, *context, *pd, *cq;
};

static void *small_qp(const struct adapter *on, int type, void *(*create)(void *, struct qp_init_attr *))
{
	struct qp_init_attr attr = {
		.send_cq = on->cq, .recv_cq = on->cq, .qp_type = type,
		.max_send_wr = 1, .max_recv_wr = 1, .max_send_sge = 1, .max_recv_sge = 1,
	};
	return create(on->pd, &attr);
}

static void *rc_qp(const struct adapter *on) { return small_qp(on, QPT_RC, create_qp); }
static void *uc_qp(const struct adapter *on) { return small_qp(on, QPT_UC, create_qp); }
static void *ud_qp(const struct adapter *on) { return small_qp(on, QPT_UD, create_qp); }

/* A vendor's own call is in its provider, which libibverbs has loaded if the node has such an adapter. */
static void *provider_function(const char *provider, const char *name)
{
	void *library = dlopen(provider, RTLD_NOW | RTLD_NOLOAD);
	void *function = library ? dlsym(library, name) : NULL;
	errno = EOPNOTSUPP;
	return function;
}

/* The provider refuses another vendor's adapter. */
static void *create_srd(void *pd, struct qp_init_attr *attr)
{
	void *(*create)(void *, struct qp_init_attr *, uint32_t) = provider_function("libefa.so.1", "efadv_create_driver_qp");
	return create ? create(pd, attr, EFA_SRD) : NULL;
}

static void *srd_qp(const struct adapter *on) { return small_qp(on, QPT_DRIVER, create_srd); }

static void *dc_qp(const struct adapter *on)
{
	_Bool (*is_mlx5)(void *) = provider_function("libmlx5.so.1", "mlx5dv_is_supported");
	void *(*create)(void *, struct qp_init_attr_ex *, struct mlx5_qp_init_attr *) = provider_function("libmlx5.so.1", "mlx5dv_create_qp");
	struct qp_init_attr_ex attr = {
		.send_cq = on->cq, .recv_cq = on->cq, .qp_type = QPT_DRIVER,
		.max_send_wr = 1, .max_send_sge = 1, .comp_mask = QP_HAS_PD, .pd = on->pd,
	};
	struct mlx5_qp_init_attr own = {.comp_mask = MLX5_HAS_DC, .dc.type = MLX5_DC_INITIATOR};
	return is_mlx5 && create && is_mlx5(on->device) ? create(on->context, &attr, &own) : NULL;
}

/* The first of these that an adapter has is the one that MPI would use most of. */
static const struct qp_type {
	const char *name;
	void *(*make)(const struct adapter *);
} qp_types[] = {{"rc", rc_qp}, {"srd", srd_qp}, {"ud", ud_qp}, {"uc", uc_qp}, {"dc", dc_qp}};

/* A queue pair takes kernel memory, so this stops when half of what was free is gone. */
static void stress(const struct adapter *on, const struct qp_type *type, long wanted, long seconds)
{
	void **qps = calloc(wanted, sizeof *qps);
	const char *stop = qps ? NULL : "memory";
	long made = 0, floor = available_memory() / 2;
	time_t end = time(NULL) + seconds;
	int error = 0;

	while (!stop) {
		if (made == wanted)
			stop = "request";
		else if (time(NULL) >= end)
			stop = "time";
		else if (made % 64 == 0 && available_memory() < floor)
			stop = "memory";
		else if ((qps[made] = type->make(on)))
			made++;
		else
			stop = "adapter", error = errno;
	}
	say("stress %ld %ld %s %d\n", wanted, made, stop, error);
	while (made > 0)
		destroy_qp(qps[--made]);
	free(qps);
}

static void try_qps(struct adapter *on, long qps, long seconds)
{
	const struct qp_type *first = NULL;

	if (!(on->cq = checked("ibv_create_cq", create_cq(on->context, 2, NULL, NULL, 0))))
		return;
	for (size_t i = 0; i < sizeof qp_types / sizeof *qp_types; i++) {
		errno = 0;
		void *qp = qp_types[i].make(on);
		/* Not every provider sets errno. */
		say("qp %s %d\n", qp_types[i].name, qp ? 0 : errno ? errno : EINVAL);
		if (qp) {
			destroy_qp(qp);
			first = first ? first : &qp_types[i];
		}
	}
	say("tried\n");
	if (first && qps > 0)
		stress(on, first, qps, seconds);
	destroy_cq(on->cq);
}

static void try_registering(void *pd)
{
	static char buffer[REGISTERED_BYTES];
	void *mr = checked("ibv_reg_mr", reg_mr(pd, buffer, sizeof buffer, ACCESS_LOCAL_WRITE));
	if (mr) {
		say("mr\n");
		dereg_mr(mr);
	}
}

static void try_device(void *device, long qps, long seconds)
{
	struct device_attr attr;
	void *context, *pd;
	int error;

	say("device %s\n", get_device_name(device));
	if (!(context = checked("ibv_open_device", open_device(device))))
		return;
	if ((error = query_device(context, &attr))) {
		say("error ibv_query_device %d\n", error > 0 ? error : errno);
	} else {
		say("limits %d %d %d %d %d %d\n", attr.max_qp, attr.max_qp_wr, attr.max_sge, attr.max_cqe,
		    attr.max_srq > 0, (attr.device_cap_flags & DEVICE_XRC) != 0);
		if ((pd = checked("ibv_alloc_pd", alloc_pd(context)))) {
			try_registering(pd);
			try_qps(&(struct adapter){.device = device, .context = context, .pd = pd}, qps, seconds);
			dealloc_pd(pd);
		}
	}
	close_device(context);
}

int main(int argc, char **argv)
{
	void **devices;
	int count = 0;

	if (argc != 4)
		return 2;
	if (!load(argv[1])) {
		say("nolibrary %s\n", dlerror());
	} else if ((devices = checked("ibv_get_device_list", get_device_list(&count)))) {
		for (int i = 0; i < count; i++)
			try_device(devices[i], number(argv[2]), number(argv[3]) / count + 1);
	}
	say("done\n");
	return 0;
}
