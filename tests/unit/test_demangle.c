#include "support_test.h"
#include "symbols/demangle.h"

TEST(names_are_demangled_whole)
{
    static const char *const cases[][2] = {
        {"_ZNK8geometry4Mesh6refineEiPKc", "geometry::Mesh::refine(int, char const*) const"},
        {"_Z3maxIiET_S0_S0_", "int max<int>(int, int)"},
        {"_Z4workv.cold", "work() [clone .cold]"},
        {"_Znwm@plt", "operator new(unsigned long)@plt"},
        {"_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write"},
        {"_ZN3app4main28_$u7b$$u7b$closure$u7d$$u7d$17h0123456789abcdefE",
         "app::main::{{closure}}"},
        {"_RNvCs1234_7mycrate3foo", "mycrate::foo"},
    };
    FOR_EACH_IN_ARRAY (pair, cases)
        assert_text(demangle((*pair)[0]), (*pair)[1]);
}

TEST(other_names_stay_as_they_are)
{
    static const char *const names[] = {"",       "main", "i",       "_Z",
                                        "_Zebra", "_Run", "_ZN3foo", "f@plt"};
    FOR_EACH_IN_ARRAY (name, names)
        assert_text(demangle(*name), *name);
}

static char *nested_pointers(size_t depth)
{
    struct buffer name = {0};
    buffer_print(&name, "_Z1f");
    while (depth--)
        buffer_u8(&name, 'P');
    buffer_u8(&name, 'i');
    return buffer_take_text(&name);
}

TEST(a_long_name_is_demangled_and_an_endless_one_is_copied)
{
    SCOPED(buffer) struct buffer mangled = {0}, plain = {0};
    buffer_print(&mangled, "_Z1fi");
    buffer_print(&plain, "f(int");
    while (mangled.size < 4000) {
        buffer_print(&mangled, "4Mesh");
        buffer_print(&plain, ", Mesh");
    }
    buffer_u8(&plain, ')');
    assert_text(demangle(buffer_text(&mangled)), buffer_text(&plain));
    SCOPED(heap) char *endless = nested_pointers(1000000);
    assert_text(demangle(endless), endless);
}

TEST(parameters_and_return_types_are_dropped)
{
    static const char *const cases[][2] = {
        {"main", "main"},
        {"ns::f<int>(char) const", "ns::f<int>"},
        {"unsigned long ns::f<void (*)(int)>(char)", "ns::f<void (*)(int)>"},
        {"(anonymous namespace)::f(int)", "(anonymous namespace)::f"},
        {"void (anonymous namespace)::f<int>(int)", "(anonymous namespace)::f<int>"},
        {"f(int)::{lambda(char)#1}::operator()(char) const",
         "f(int)::{lambda(char)#1}::operator()"},
        {"A::f() const::{lambda()#1}::operator()() const",
         "A::f() const::{lambda()#1}::operator()"},
        {"decltype ({parm#1}.x) f<A>(A) [clone .cold]", "f<A>"},
        {"A::operator<(A const&)", "A::operator<"},
        {"A::operator->() const", "A::operator->"},
        {"A::operator[](int)", "A::operator[]"},
        {"A::operator unsigned long() const", "A::operator unsigned long"},
        {"B& operator<< <int>(B&, int)", "operator<< <int>"},
        {"operator new(unsigned long)", "operator new"},
        {"operator new(unsigned long)@plt", "operator new@plt"},
        {"void run_operator<int>(int)", "run_operator<int>"},
        {"<T as core::ops::Fn(u8) -> u8>::call", "<T as core::ops::Fn(u8) -> u8>::call"},
        {"runtime.(*mheap).alloc", "runtime.(*mheap).alloc"},
    };
    FOR_EACH_IN_ARRAY (pair, cases)
        assert_text(name_without_parameters((*pair)[0]), (*pair)[1]);
}

#define LONG_NAME "void std::vector<std::pair<int, std::less<long> > >::push<Item>(Item const&)"

TEST(a_name_loses_no_more_than_it_must)
{
    assert_text(name_shorten(LONG_NAME, 80), LONG_NAME);
    assert_text(name_shorten(LONG_NAME, 60),
                "std::vector<std::pair<int, std::less<long> > >::push<Item>");
    assert_text(name_shorten(LONG_NAME, 57),
                "std::vector<std::pair<int, std::less<...> > >::push<Item>");
    assert_text(name_shorten(LONG_NAME, 50), "std::vector<std::pair<...> >::push<Item>");
    assert_text(name_shorten(LONG_NAME, 30), "std::vector<...>::push<...>");
    assert_text(name_shorten(LONG_NAME, 12), "...push<...>");
    assert_text(name_shorten("<a::Map<Key, Value> as b::Drop>::drop", 32),
                "<a::Map<...> as b::Drop>::drop");
}

TEST(a_name_in_brackets_keeps_its_text)
{
    assert_text(name_shorten("[libvery-long-name.so.1]", 14), "...-name.so.1]");
}

TEST(any_name_fits_any_width_in_whole_characters)
{
    static const char *const pieces[] = {"<",  ">",        "(",  ")", "::", " ",   "operator",
                                         "->", "\xc3\xa9", "ab", "[", "}",  "@plt"};
    uint64_t seed = 1;
    for (int round = 0; round < 20000; round++) {
        SCOPED(buffer) struct buffer name = {0};
        for (uint64_t left = random_below(&seed, 20); left; left--)
            buffer_print(&name, pieces[random_below(&seed, COUNT_OF(pieces))]);
        size_t width = 4 + random_below(&seed, 30);
        SCOPED(heap) char *shorter = name_shorten(buffer_text(&name), width);
        assert_in_range(strlen(shorter), name.size > 0, width);
        for (const char *at = shorter; *at; at += utf8_length(at))
            assert_true(utf8_length(at));
    }
}

RUN_TESTS(cmocka_unit_test(names_are_demangled_whole),
          cmocka_unit_test(other_names_stay_as_they_are),
          cmocka_unit_test(a_long_name_is_demangled_and_an_endless_one_is_copied),
          cmocka_unit_test(parameters_and_return_types_are_dropped),
          cmocka_unit_test(a_name_loses_no_more_than_it_must),
          cmocka_unit_test(a_name_in_brackets_keeps_its_text),
          cmocka_unit_test(any_name_fits_any_width_in_whole_characters))
