#include "places/ray/settings.h"

#include <gmock/gmock.h>

#include "base/errors.h"
#include "places/ray/entrypoint.h"
#include "places/ray/environment.h"

namespace muster::ray {
namespace {

TEST(RaySettings, BecomeOptionsOfTheSubmission) {
  Submission submission;
  submission.name = "r1-2";
  submission.request = {.cpus = 3, .memory = 1_GiB, .gpu = {.count = 2}};
  submission.settings = {{"resources", "b=0.5, a=1"}, {"labels", "c=in(d,e)"}, {"node", "::1"}};
  EXPECT_THAT(submit_arguments(submission, 4),
              testing::IsSupersetOf({"--submission-id=muster-r1-2_4", "--entrypoint-num-cpus=3",
                                     "--entrypoint-num-gpus=2", "--entrypoint-memory=1073741824",
                                     R"(--entrypoint-resources={"a":1,"b":0.5,"node:::1":0.001})",
                                     R"x(--entrypoint-label-selector={"c":"in(d,e)"})x"}));
}

TEST(RaySettings, ThatMakeNoSenseAreRefused) {
  for (const char* value : {"a", "a=0", "a=-1", "a=inf", "=1", "GPU=1"})
    EXPECT_THROW(wishes_in({{"resources", value}}), Error) << value;
  EXPECT_THROW(wishes_in({{"labels", "a"}}), Error);
  EXPECT_THROW(setting_key("partition"), Error);
  EXPECT_TRUE(wishes_in({{"resources", "false"}}).resources.empty());
}

TEST(RayAddress, IsStoredWithoutCredentials) {
  EXPECT_EQ(public_address("https://me:p@ss/w?rd@head:8265/ray/"), "https://head:8265/ray");
  EXPECT_EQ(public_address("cloud://name?token=abc"), "cloud://name");
  EXPECT_EQ(public_address("head:6379"), "head:6379");
}

}  // namespace
}  // namespace muster::ray
