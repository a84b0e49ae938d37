/* Preloaded into a server that has no option for it: makes it listen on loopback alone. */
#include <arpa/inet.h>
#include <sys/syscall.h>
#include <unistd.h>

int bind(int fd, const struct sockaddr *address, socklen_t size)
{
    struct sockaddr_in ipv4;
    struct sockaddr_in6 ipv6;
    if (address->sa_family == AF_INET) {
        ipv4 = *(const struct sockaddr_in *)address;
        ipv4.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
        address = (const struct sockaddr *)&ipv4;
    } else if (address->sa_family == AF_INET6) {
        int is_only_ipv6 = 0;
        getsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &is_only_ipv6, &(socklen_t){sizeof is_only_ipv6});
        ipv6 = *(const struct sockaddr_in6 *)address;
        inet_pton(AF_INET6, is_only_ipv6 ? "::1" : "::ffff:127.0.0.1", &ipv6.sin6_addr);
        address = (const struct sockaddr *)&ipv6;
    }
    return (int)syscall(SYS_bind, fd, address, size);
}
