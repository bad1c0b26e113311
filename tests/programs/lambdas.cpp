// Spends equal time in two lambdas of one function, and in two instances of one template.
#include "spin.h"

#define INLINED __attribute__((always_inline))

template <int variant> inline INLINED void instance()
{
    SPIN_SECONDS(0.1);
}

int main()
{
    auto first = []() INLINED { SPIN_SECONDS(0.1); };
    auto second = []() INLINED { SPIN_SECONDS(0.1); };
    first();
    second();
    instance<1>();
    instance<2>();
}
