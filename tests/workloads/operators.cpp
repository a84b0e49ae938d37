// operators: 30,000 calls of new in three forms, 4,920,000 bytes in all, and one that throws.
#include <cstdint>
#include <new>

struct alignas(256) Aligned {
    char bytes[256];
};

static char *volatile text;
static Aligned *volatile aligned;

extern "C" __attribute__((noinline)) void use_new()
{
    for (int i = 0; i < 10000; i++) {
        delete[](text = new char[200]);
        delete[](text = new (std::nothrow) char[36]);
        delete (aligned = new Aligned);
    }
}

int main(int count, char **)
{
    volatile std::size_t too_much = SIZE_MAX / 4;
    try {
        if (count > 1)
            text = new char[too_much];
    } catch (const std::bad_alloc &) {
        count = 1;
    }
    use_new();
    return count - 1;
}
