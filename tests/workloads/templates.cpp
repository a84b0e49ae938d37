// templates: one call chain through the C++ constructs whose names hold brackets.
#include <functional>

#include "burn.h"

enum class Colour { red, green };

namespace
{
struct Hidden {
    KEEP void operator()(long units) const
    {
        burn(units);
        NO_TAIL_CALL();
    }

    __attribute__((always_inline)) void relay(long units) const
    {
        (*this)(units);
        NO_TAIL_CALL();
    }
};
} // namespace

namespace art
{
template <Colour colour> KEEP long paint(long units)
{
    Hidden().relay(units);
    return units;
}

struct Canvas {
    __attribute__((always_inline)) static void fill(const std::function<void(long)> &brush)
    {
        brush(200);
        NO_TAIL_CALL();
    }
};

template <typename Signature> KEEP void apply(const std::function<Signature> &brush)
{
    Canvas::fill(brush);
}
} // namespace art

int main()
{
    art::apply<void(long)>([](long units) KEEP {
        art::paint<Colour::green>(units);
        NO_TAIL_CALL();
    });
    return 0;
}
