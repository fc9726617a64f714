/* Shows that the test is of what it claims: which library, on which CPUs, through what. */
#include "smoke.h"
#include "mixed.h"

#include <dirent.h>
#include <fnmatch.h>
#include <glob.h>
#include <limits.h>
#include <link.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sched.h>
#include <stdint.h>
#include <sys/socket.h>
#include <unistd.h>

static int is_under(const char *file, const char *directory)
{
    char real_file[PATH_MAX], real_directory[PATH_MAX];
    if (!realpath(file, real_file) || !realpath(directory, real_directory))
        return 0;
    size_t length = strlen(real_directory);
    return !strncmp(real_file, real_directory, length) && (real_file[length] == '/' || length == 1);
}

static int find_stranger(struct dl_phdr_info *object, size_t size, void *stranger)
{
    const char *slash = strrchr(object->dlpi_name, '/');
    (void)size;
    for (int i = 0; slash && i < job.library_count; i++)
        if (!fnmatch(job.libraries[i], slash + 1, 0) && !is_under(object->dlpi_name, job.prefix)) {
            *(const char **)stranger = object->dlpi_name;
            return 1;
        }
    return 0;
}

void check_libraries(void)
{
    const char *stranger;
    check_side();
    if (job.prefix && dl_iterate_phdr(find_stranger, &stranger))
        fail("launch", "it loaded %s, which is not of the install in %s; look at LD_LIBRARY_PATH and LD_PRELOAD", stranger,
             job.prefix);
}

/* Writes the CPUs that this rank may use as ranges: 0-3,8. */
static void list_cpus(char *text, size_t room)
{
    cpu_set_t set;
    size_t used = 0;
    snprintf(text, room, "unknown");
    if (sched_getaffinity(0, sizeof set, &set))
        return;
    for (int cpu = 0; cpu < CPU_SETSIZE && used < room; cpu++) {
        if (!CPU_ISSET(cpu, &set))
            continue;
        int first = cpu;
        while (cpu + 1 < CPU_SETSIZE && CPU_ISSET(cpu + 1, &set))
            cpu++;
        used += snprintf(text + used, room - used, "%s%d", used ? "," : "", first);
        if (cpu > first && used < room)
            used += snprintf(text + used, room - used, "-%d", cpu);
    }
}

void say_placement(void)
{
    char cpus[1024], host[MPI_MAX_PROCESSOR_NAME];
    int length;
    list_cpus(cpus, sizeof cpus);
    MPI_Get_processor_name(host, &length);
    say("rank %d %s %s", job.rank, cpus, host);
}

/* Sums the bytes that peers have acknowledged on this process's TCP sockets.
 * It says nothing where the kernel, or an emulator, does not count them. */
static void say_tcp_bytes(const char *moment)
{
    /* tcpi_bytes_acked, which the headers of Linux before 4.1 lack. */
    struct {
        unsigned char earlier[120];
        uint64_t bytes_acked;
    } info;
    unsigned long long total = 0;
    int counted = 1;
    DIR *descriptors = opendir("/proc/self/fd");
    if (!descriptors)
        return;
    for (struct dirent *entry; (entry = readdir(descriptors));) {
        socklen_t length = sizeof info;
        if (entry->d_name[0] == '.' || getsockopt(atoi(entry->d_name), IPPROTO_TCP, TCP_INFO, &info, &length))
            continue;
        if (length < sizeof info)
            counted = 0;
        else
            total += info.bytes_acked;
    }
    closedir(descriptors);
    if (counted)
        say("counter %s tcp_bytes %llu", moment, total);
}

/* Adapters count words sent in counters/; Soft-RoCE counts packets in hw_counters/. */
static void say_device_counters(const char *moment)
{
    static const char *const names[] = {"counters/port_xmit_data", "hw_counters/sent_pkts", "hw_counters/rcvd_pkts"};
    static const char directory[] = "/sys/class/infiniband/";
    /* The kernel caches hw_counters for 10 ms. */
    usleep(20 * 1000);
    for (int i = 0; i < COUNT(names); i++) {
        char wildcard[PATH_MAX];
        glob_t files;
        snprintf(wildcard, sizeof wildcard, "%s%s/ports/*/%s", directory, job.device, names[i]);
        if (glob(wildcard, 0, NULL, &files))
            continue;
        for (size_t f = 0; f < files.gl_pathc; f++) {
            unsigned long long value;
            FILE *stream = fopen(files.gl_pathv[f], "r");
            if (!stream)
                continue;
            if (fscanf(stream, "%llu", &value) == 1)
                say("counter %s %s %llu", moment, files.gl_pathv[f] + strlen(directory), value);
            fclose(stream);
        }
        globfree(&files);
    }
}

void say_counters(const char *moment)
{
    say_tcp_bytes(moment);
    if (job.device)
        say_device_counters(moment);
}
