/* refuse EPERM|EACCES|ENOSYS CALL[,CALL] COMMAND...: runs the command under a seccomp filter that
 * fails perf_event_open, ptrace or process_vm_readv, as a container's would. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static int refuse(unsigned call, unsigned code)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | code),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {sizeof steps / sizeof steps[0], steps};
    return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program);
}

int main(int argc, char **argv)
{
    if (argc < 4)
        return 2;
    unsigned code = EPERM;
    if (!strcmp(argv[1], "EACCES"))
        code = EACCES;
    if (!strcmp(argv[1], "ENOSYS"))
        code = ENOSYS;
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
        (strstr(argv[2], "perf_event_open") && refuse(SYS_perf_event_open, code)) ||
        (strstr(argv[2], "ptrace") && refuse(SYS_ptrace, code)) ||
        (strstr(argv[2], "process_vm_readv") && refuse(SYS_process_vm_readv, code))) {
        perror("refuse: seccomp");
        return 2;
    }
    execvp(argv[3], argv + 3);
    perror(argv[3]);
    return 127;
}
