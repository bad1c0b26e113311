// A small source for a short run of a compiler
#include <map>
#include <vector>

int most_often(const std::vector<int> &values)
{
    std::map<int, std::vector<int>> places;
    int best = 0, place = 0;
    for (int value : values) {
        places[value].push_back(place++);
        if (places[value].size() > places[best].size())
            best = value;
    }
    return best;
}
