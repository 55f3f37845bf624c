/*
 * Preloaded into every benchmark JVM. It counts the calls that make data durable, whoever makes
 * them, and can slow them down: after the real call it sleeps, one caller at a time, as a disk
 * with one head would. SyncHook.java is the other side of the functions at the end.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static _Atomic int64_t syncs;
static _Atomic int64_t delay_micros;
static pthread_mutex_t head = PTHREAD_MUTEX_INITIALIZER;

static int after_sync(long result) {
  if (result != 0) {
    return -1;
  }
  int64_t micros = delay_micros;
  if (micros > 0) {
    struct timespec left = {micros / 1000000, micros % 1000000 * 1000};
    pthread_mutex_lock(&head);
    while (nanosleep(&left, &left) != 0 && errno == EINTR) {
    }
    pthread_mutex_unlock(&head);
  }
  syncs++;
  return 0;
}

int fsync(int fd) { return after_sync(syscall(SYS_fsync, fd)); }

int fdatasync(int fd) { return after_sync(syscall(SYS_fdatasync, fd)); }

int msync(void *address, size_t length, int flags) {
  long result = syscall(SYS_msync, address, length, flags);
  /* MS_ASYNC does nothing on Linux, so it is neither counted nor slowed. */
  return flags & MS_SYNC ? after_sync(result) : (int)result;
}

/* Chronicle asks libc itself for msync, which would get round the function above. */
void *dlsym(void *handle, const char *name) {
  void *(*real)(void *, const char *) = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5");
  return strcmp(name, "msync") == 0 ? (void *)msync : real(handle, name);
}

static struct rusage usage(void) {
  struct rusage self;
  getrusage(RUSAGE_SELF, &self);
  return self;
}

#define NATIVE(name) Java_io_ferrylog_bench_os_SyncHook_##name

int64_t NATIVE(syncs)(void *env, void *type) { return syncs; }

void NATIVE(delayMicros)(void *env, void *type, int64_t micros) { delay_micros = micros; }

int64_t NATIVE(cpuMicros)(void *env, void *type) {
  struct rusage self = usage();
  return (self.ru_utime.tv_sec + self.ru_stime.tv_sec) * INT64_C(1000000) + self.ru_utime.tv_usec +
         self.ru_stime.tv_usec;
}

int64_t NATIVE(wakeUps)(void *env, void *type) { return usage().ru_nvcsw; }
