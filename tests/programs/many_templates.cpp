// Much inlined library code, lambdas and local classes. It is looked at, and never run.
#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

namespace
{

struct Word {
    std::string text;
    long count;
};

template <class Table> std::vector<Word> ranked(const Table &table)
{
    std::vector<Word> words;
    for (const auto &entry : table)
        words.push_back({entry.first, entry.second});
    std::stable_sort(words.begin(), words.end(),
                     [](const Word &a, const Word &b) { return a.count > b.count; });
    return words;
}

} // namespace

int main(int count, char **arguments)
{
    std::map<std::string, long> ordered;
    auto hashed = std::make_shared<std::unordered_map<std::string, long>>();
    std::function<void(const char *)> add = [&](const char *word) {
        ordered[word]++;
        (*hashed)[word]++;
    };
    std::for_each(arguments, arguments + count, add);
    auto words = ranked(ordered);
    std::sort(words.begin(), words.end(),
              [](const Word &a, const Word &b) { return a.text < b.text; });
    return words.at(0).text == ranked(*hashed).at(0).text;
}
