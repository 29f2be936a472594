#include "base/digest.h"

#include <gtest/gtest.h>

namespace muster {
namespace {

TEST(Digest, StaysXxh3SinceRunFoldersStoreIt) {
  EXPECT_EQ(digest(""), 0x2d06800538d394c2);
  EXPECT_EQ(Key::of("").hex(), "99aa06d3014798d86001c324468d497f");
}

TEST(Digest, TellsWhereFieldsEnd) {
  EXPECT_NE(Digester().add("ab").add("c").value(), Digester().add("a").add("bc").value());
  EXPECT_NE(Digester().add("a").value(), Digester().add("a").add("").value());
}

TEST(Digest, AKeyReadsBackFromHexAndFromNothingElse) {
  const Key key = Key::of("task");
  EXPECT_EQ(Key::from_hex(key.hex()), key);
  EXPECT_EQ(Key::from_hex("abc"), Key{});
  EXPECT_EQ(Key::from_hex(key.hex().replace(20, 1, "x")), Key{});
}

}  // namespace
}  // namespace muster
