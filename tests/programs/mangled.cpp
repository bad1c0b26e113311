// Spends equal time in a method and in a template whose name is wider than a terminal.
#include "spin.h"

#include <map>
#include <string>
#include <vector>

namespace geometry
{

struct Mesh {
    FRAME void refine(int, const char *) const
    {
        SPIN_SECONDS(0.2);
    }
};

template <class Table> FRAME void traverse(const Table &)
{
    SPIN_SECONDS(0.2);
}

} // namespace geometry

int main()
{
    geometry::Mesh().refine(1, "");
    geometry::traverse(std::map<std::string, std::vector<std::string>>());
}
