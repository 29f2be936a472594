#include "places/slurm/layout.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace muster::slurm {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;

TEST(SlurmLayout, HasTheCardsAndMemoryOfEachNode) {
  EXPECT_THAT(
      layout_in("   NodeList=n[1-4]\n   NumNodes=4 NumCPUs=9\n   JOB_GRES=gpu:a100:4,gpu:v100:1\n"
                "     Nodes=n[1,3] CPU_IDs=0-2 Mem=3072 GRES=gpu:a100:2(IDX:0,2),shard:4(0/4)\n"
                "     Nodes=n2 CPU_IDs=0,4 Mem=0 GRES=\n"
                "     Nodes=n4 CPU_IDs=0 Mem=8 GRES=gpu:v100:1(IDX:0),gpu:t4:2(IDX:1-2)\n"),
      ElementsAre(FieldsAre("n[1,3]", 2, 3072), FieldsAre("n2", 0, 0), FieldsAre("n4", 3, 8)));
}

}  // namespace
}  // namespace muster::slurm
