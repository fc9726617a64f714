/* Shared-memory traffic between two ranks that are pinned to each pair of core types.
 *
 * A stack that lacks a barrier lets a reader see a flag before the data or the address that
 * it stands for. Only two real cores can show that, and best those that share no cache.
 */
#include "smoke.h"

#include <sched.h>

enum { MAX_CORE_TYPES = 8 };

struct core_type {
    char name[128];
    /* Two CPUs of the type, as far apart as they come. The last is -1 if there is only one. */
    int first, last;
};

/* Both ranks get the same answer: the CPUs that either may use. */
static void usable_cpus(cpu_set_t *set)
{
    cpu_set_t mine;
    CPU_ZERO(&mine);
    sched_getaffinity(0, sizeof mine, &mine);
    MPI_Request request;
    MPI_Irecv(set, sizeof *set, MPI_BYTE, partner(), TAG_READY, MPI_COMM_WORLD, &request);
    MPI_Send(&mine, sizeof mine, MPI_BYTE, partner(), TAG_READY, MPI_COMM_WORLD);
    await(&request, MPI_STATUS_IGNORE);
    CPU_OR(set, set, &mine);
}

/* Reads the lines of /proc/cpuinfo that the probe tells core types apart by. */
static void read_core_names(char names[][128])
{
    static const char *const keys[] = {"CPU implementer", "CPU part", "model name", "uarch"};
    char line[4096];
    int cpu = -1;
    FILE *cpuinfo = fopen("/proc/cpuinfo", "r");
    while (cpuinfo && fgets(line, sizeof line, cpuinfo)) {
        char *value = strchr(line, ':');
        if (!value || sscanf(line, "processor : %d", &cpu) == 1 || cpu < 0 || cpu >= CPU_SETSIZE)
            continue;
        value[strcspn(value, "\n")] = '\0';
        for (int i = 0; i < COUNT(keys); i++)
            if (!strncmp(line, keys[i], strlen(keys[i])))
                strncat(names[cpu], value + 1, sizeof names[cpu] - strlen(names[cpu]) - 1);
    }
    if (cpuinfo)
        fclose(cpuinfo);
}

/* Threads of one core see each other's stores early, which hides a missing barrier. */
static int core_of(int cpu)
{
    char path[96];
    int lowest_thread = cpu;
    snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu%d/topology/thread_siblings_list", cpu);
    FILE *siblings = fopen(path, "r");
    if (!siblings)
        return cpu;
    if (fscanf(siblings, "%d", &lowest_thread) != 1)
        lowest_thread = cpu;
    fclose(siblings);
    return lowest_thread;
}

static int find_core_types(const cpu_set_t *usable, struct core_type types[])
{
    static char names[CPU_SETSIZE][128];
    int count = 0;
    read_core_names(names);
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        int t = 0;
        if (!CPU_ISSET(cpu, usable))
            continue;
        while (t < count && strcmp(types[t].name, names[cpu]))
            t++;
        if (t < count && core_of(cpu) != core_of(types[t].first)) {
            types[t].last = cpu;
        } else if (t == count && count < MAX_CORE_TYPES) {
            types[count] = (struct core_type){.first = cpu, .last = -1};
            strcpy(types[count++].name, names[cpu]);
        }
    }
    return count;
}

static void pin(int cpu)
{
    cpu_set_t set;
    CPU_ZERO(&set);
    CPU_SET(cpu, &set);
    if (sched_setaffinity(0, sizeof set, &set))
        fail("launch", "it may not be pinned to CPU %d", cpu);
}

/* Returns the number of messages. It goes on for as long as both limits allow. */
static double hammer(int size)
{
    enum { FEWEST_BATCHES = 2, MOST_BATCHES = 1000, ROUNDS_PER_BATCH = 4 };
    const double start = now(), enough_seconds = 0.2;
    const int window = window_for(size);
    int batches = 0;
    do {
        for (int round = 0; round < ROUNDS_PER_BATCH; round++)
            exchange(partner(), partner(), new_messages(2 * window), window, size);
        batches++;
    } while (tell(batches < FEWEST_BATCHES || (batches < MOST_BATCHES && now() - start < enough_seconds)));
    return 2.0 * batches * ROUNDS_PER_BATCH * window;
}

void test_ordering(void)
{
    struct core_type types[MAX_CORE_TYPES];
    int pairs[MAX_CORE_TYPES * MAX_CORE_TYPES][2], pair_count = 0;
    cpu_set_t usable;
    usable_cpus(&usable);
    const int type_count = find_core_types(&usable, types);
    for (int a = 0; a < type_count; a++)
        for (int b = a; b < type_count; b++) {
            int other = a == b ? types[a].last : types[b].first;
            if (other < 0)
                continue;
            pairs[pair_count][0] = types[a].first;
            pairs[pair_count++][1] = other;
            if (job.rank == 0)
                say("cores %d %d %s\t%s", types[a].first, other, types[a].name, types[b].name);
        }
    if (job.rank == 0 && pair_count == 0)
        say("skip the job may use only one core, and ordering needs two");
#if defined __x86_64__ || defined __i386__ || defined __s390__
    if (job.rank == 0)
        say("note this CPU is strongly ordered, so most missing barriers cannot show on it");
#endif

    const double start = now();
    double messages = 0, bytes = 0;
    for (int i = 0; i < job.size_count && pair_count > 0; i++) {
        try_size(job.sizes[i]);
        for (int p = 0; p < pair_count; p++) {
            char what[64];
            snprintf(what, sizeof what, "traffic between CPUs %d and %d", pairs[p][0], pairs[p][1]);
            doing(what);
            pin(pairs[p][job.rank != 0]);
            double sent = hammer(job.sizes[i]);
            messages += sent;
            bytes += sent * job.sizes[i];
        }
        if (job.rank == 0)
            say("traffic %.3f %.0f %.0f", now() - start, messages, bytes);
    }
    sched_setaffinity(0, sizeof usable, &usable);
}
