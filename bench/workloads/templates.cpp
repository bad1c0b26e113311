// Template-heavy C++ with deep inlining
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <map>
#include <numeric>
#include <regex>
#include <string>
#include <unordered_map>
#include <variant>
#include <vector>
template <int N> struct Mix {
    static inline __attribute__((always_inline)) uint64_t go(uint64_t x)
    {
        return Mix<N - 1>::go((x ^ (x >> 29)) * 0x9E3779B97F4A7C15ull + N);
    }
};
template <> struct Mix<0> {
    static inline uint64_t go(uint64_t x)
    {
        return x;
    }
};
template <class K> __attribute__((noinline)) uint64_t sorter(uint64_t s)
{
    std::vector<K> v(40000);
    for (auto &e : v)
        e = (K)(s = Mix<24>::go(s));
    std::sort(v.begin(), v.end(), [](K a, K b) { return a > b; });
    return s + (uint64_t)v[7];
}
__attribute__((noinline)) uint64_t maps(uint64_t s)
{
    std::map<std::string, std::vector<int>> m;
    std::unordered_map<uint64_t, std::variant<int, double, std::string>> u;
    for (int i = 0; i < 10000; i++) {
        s = Mix<8>::go(s);
        m[std::to_string(s % 3000)].push_back(i);
        u[s % 5000] = std::to_string(s);
    }
    return s + m.size() + u.size();
}
__attribute__((noinline)) uint64_t rx(uint64_t s)
{
    static std::regex r("([0-9]+)7([0-9]{2,4})3");
    for (int i = 0; i < 200; i++) {
        s = Mix<4>::go(s);
        s += std::regex_search(std::to_string(s), r);
    }
    return s;
}
int main()
{
    uint64_t s = 1;
    for (int i = 0; i < 110; i++) {
        s = sorter<uint32_t>(s);
        s = sorter<double>(s);
        s = maps(s);
        s = rx(s);
    }
    printf("%lu\n", s);
}
