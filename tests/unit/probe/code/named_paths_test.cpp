#include "probe/code/named_paths.h"

#include <gmock/gmock.h>

namespace muster {
namespace {

using testing::Contains;
using testing::IsSupersetOf;
using testing::Not;
using testing::UnorderedElementsAre;

NamedPaths named_in(const std::string& script) {
  return paths_named_by({.argv = {"bash", "-c", script}, .cwd = "/p"});
}

TEST(NamedPaths, AreFoundHoweverTheCommandSpellsThem) {
  const NamedPaths named = named_in(
      "python 'my dir/a.py' --config=c.yaml data=../d.csv; (cd sub && ./b.sh)\n"
      "bash -c \"python -m pkg.train <in.txt\" # old.py");
  EXPECT_THAT(named.all, IsSupersetOf({"/p/my dir/a.py", "/p/c.yaml", "/d.csv", "/p/sub/b.sh",
                                       "/p/pkg/train.py", "/p/in.txt"}));
  EXPECT_THAT(named.all, Not(Contains("/p/old.py")));
}

TEST(NamedPaths, AreFoundInHydrasListsAndQuotes) {
  EXPECT_THAT(named_in(R"(train "files=[a.csv,'b#.csv']" "more='c#.csv'")").all,
              IsSupersetOf({"/p/a.csv", "/p/b#.csv", "/p/c#.csv"}));
}

TEST(NamedPaths, OutputsAreToldApart) {
  const NamedPaths named = named_in("prog --dropout p --out-file o 2>>err | tee -a log");
  EXPECT_THAT(named.redirected, UnorderedElementsAre("/p/err", "/p/log"));
  EXPECT_THAT(named.likely_outputs, UnorderedElementsAre("/p/err", "/p/log", "/p/o"));
}

}  // namespace
}  // namespace muster
