#include "model/params.h"

#include <gmock/gmock.h>

namespace muster {
namespace {

Params params(std::initializer_list<Param> list) {
  Params all;
  for (const Param& param : list) all.add(param);
  return all;
}

TEST(Identity, IgnoresOrderFormAndDerivedParameters) {
  const Params plain = params({{"lr", "0.1"}, {"seed", "1"}});
  const Params other = params({{"seed", "1", Param::Form::kString, Param::Role::kFixed},
                               {"batch", "64", Param::Form::kPlain, Param::Role::kDerived},
                               {"lr", "0.1"}});
  EXPECT_EQ(identity_of("train", plain), identity_of("train", other));
}

TEST(Identity, TellsStepsAndSpellingsApart) {
  EXPECT_NE(identity_of("a", params({{"x", "1"}})), identity_of("b", params({{"x", "1"}})));
  EXPECT_NE(identity_of("a", params({{"x", "0.1"}})), identity_of("a", params({{"x", "1e-1"}})));
  EXPECT_NE(identity_of("a", params({{"x", "y"}})), identity_of("a", params({{"xy", ""}})));
}

TEST(Folder, IsReadable) {
  EXPECT_EQ(folder_for(12, "train", params({{"model.name", "vit"}, {"lr", "1e-2"}})),
            "train/12_model-vit_lr-1e-2");
  EXPECT_EQ(folder_for(3, "train", params({{"config", "configs/a.yaml", Param::Form::kFile}})),
            "train/3_config-a.yaml");
}

TEST(Folder, IsOneShortPlainNameWhateverTheValues) {
  const std::string long_text(5000, 'x');
  for (const std::string_view text :
       {"../../x", "a b\n$(c)", "", "..", "中文", long_text.c_str()}) {
    const std::string folder = folder_for(7, "s", params({{"a", text}, {"b", text}, {"c", text}}));
    EXPECT_THAT(folder, testing::MatchesRegex("s/7_[A-Za-z0-9_.-]{1,80}"));
    EXPECT_THAT(folder, testing::Not(testing::HasSubstr("..")));
  }
}

TEST(Label, CannotDisturbATerminal) {
  EXPECT_THAT(label_of("s", params({{"a", "x\n\x1b[2J"}})),
              testing::Not(testing::ContainsRegex("[\n\x1b]")));
}

}  // namespace
}  // namespace muster
