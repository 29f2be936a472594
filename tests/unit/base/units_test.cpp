#include "base/units.h"

#include <gtest/gtest.h>

#include "base/errors.h"

namespace muster {
namespace {

using namespace std::chrono_literals;

TEST(Units, SizesArePowersOf1024) {
  EXPECT_EQ(parse_bytes("512M"), 512_MiB);
  EXPECT_EQ(parse_bytes("1.5G"), 1536_MiB);
  EXPECT_EQ(parse_bytes(" 4 GiB"), 4_GiB);
  EXPECT_EQ(parse_bytes("4gb"), 4_GiB);
  EXPECT_EQ((1_MiB + Bytes{1}).mebibytes(), 2);
}

TEST(Units, ASizeNeedsAKnownUnit) {
  for (const char* text : {"", "512", "G", "-1G", "4X", "1G2M", "99999999P"}) {
    EXPECT_THROW(parse_bytes(text), UsageError) << text;
  }
}

TEST(Units, TimesAreWrittenWithUnitsOrAsSlurmDoes) {
  EXPECT_EQ(parse_duration("2h30m"), 150min);
  EXPECT_EQ(parse_duration("1.5 hours"), 90min);
  EXPECT_EQ(parse_duration("200ms"), 200ms);
  EXPECT_EQ(parse_duration("12:00:05"), 12h + 5s);
  EXPECT_EQ(parse_duration("1-12:30"), 36h + 30min);
}

TEST(Units, AnAmbiguousTimeIsRefused) {
  for (const char* text : {"", "90", "10:30", "2h30", "-5s", "inf", "1e-3", "1-2-3", "999999d"}) {
    EXPECT_THROW(parse_duration(text), UsageError) << text;
  }
}

TEST(Units, AreShownWithTheDigitsThatMatter) {
  EXPECT_EQ(format_bytes(512_MiB), "512 MiB");
  EXPECT_EQ(format_bytes(3174_MiB), "3.1 GiB");
  EXPECT_EQ(format_duration(300ms), "0.3s");
  EXPECT_EQ(format_duration(59'600ms), "1m00s");
  EXPECT_EQ(format_duration(150min), "2h30m");
  EXPECT_EQ(format_duration(36h), "1d12h");
}

}  // namespace
}  // namespace muster
