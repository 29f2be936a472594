#include "worker/thread_counts.h"

#include <gtest/gtest.h>

namespace muster {
namespace {

constexpr int kAllowedCpus = 16;

// The value of OMP_NUM_THREADS that Muster adds, or "none".
std::string threads_of(Order order, int share, const ThreadCounts::Inherited& inherited = {}) {
  const size_t given = order.command.env.size();
  ThreadCounts(kAllowedCpus, inherited).add_variables(order, share);
  return order.command.env.size() > given ? order.command.env[given].second : "none";
}

Order order_of(Threads threads, const std::string& script, const Request& request = {}) {
  return {.start = {.allocation = {request}},
          .command = {.argv = {"bash", "-c", script}},
          .threads = threads};
}

std::string reserved(const std::string& script, const Request& request = {.cpus = 8}) {
  return threads_of(order_of(Threads::kReserved, script, request), 0);
}

TEST(ThreadCounts, ReservedCpusAreDividedAmongTheProcesses) {
  EXPECT_EQ(reserved("python train.py -n 4"), "8");
  EXPECT_EQ(reserved("srun -n 16 ./a.out", {.cpus = 8, .nodes = 4, .ranks = 4}), "2");
  EXPECT_EQ(reserved("torchrun train.py"), "8");
  EXPECT_EQ(reserved("torchrun --standalone --nproc_per_node=4 train.py"), "2");
  EXPECT_EQ(reserved("python -m torch.distributed.run \\\n --nproc-per-node '2' train.py"), "4");
  EXPECT_EQ(reserved("/opt/mpi/bin/mpirun --bind-to none -np 4 ./a.out -n 1000"), "2");
  EXPECT_EQ(reserved("mpirun --mca btl self -x A=B -n 2 ./a.out"), "4");
  EXPECT_EQ(reserved("mpiexec -genv A=1 -env B 2 --map-by socket:PE=4 -n 2 ./a.out"), "4");
  EXPECT_EQ(reserved("srun --export=ALL,A=1 --ntasks=8 ./a.out"), "1");
  EXPECT_EQ(reserved("# was: mpirun ./old\n./a.out # srun -n 4"), "8");
  EXPECT_EQ(reserved("srun -n2 ./a.out"), "4");
  EXPECT_EQ(reserved("srun ./a.out -n 1000"), "8");
  EXPECT_EQ(reserved("mpiexec -n 64 ./a.out"), "1");
}

TEST(ThreadCounts, AnUnknownNumberOfProcessesIsThatOfTheCardsOrTheCpus) {
  EXPECT_EQ(reserved("torchrun --nproc-per-node gpu t.py", {.cpus = 8, .gpu = {.count = 2}}), "4");
  EXPECT_EQ(reserved("mpirun -np $N ./a.out"), "1");
  EXPECT_EQ(reserved("mpirun ./a.out"), "1");
}

TEST(ThreadCounts, AShareIsSetUnlessItIsTheWholeMachine) {
  Order order = order_of(Threads::kShare, "python train.py");
  EXPECT_EQ(threads_of(order, 8), "8");
  EXPECT_EQ(threads_of(order, kAllowedCpus), "none");
  order.start.allocation.cards = {"a", "b"};
  EXPECT_EQ(threads_of(order, 8), "4");
  EXPECT_EQ(threads_of(order_of(Threads::kShare, "torchrun --nproc_per_node 2 t.py"), 8), "1");
}

TEST(ThreadCounts, TheUsersOwnCountAndOtherFormatsAreLeftAlone) {
  Order order = order_of(Threads::kReserved, "true");
  EXPECT_EQ(threads_of(order, 0, {.count = "3"}), "none");
  EXPECT_EQ(threads_of(order, 0, {.count = "3", .mark = "2"}), "none");
  order.command.env = {{"OMP_NUM_THREADS", "3"}};
  EXPECT_EQ(threads_of(order, 0), "none");
  EXPECT_EQ(threads_of(order_of(Threads::kUntouched, "true"), 0), "none");
}

TEST(ThreadCounts, TheUsersOwnCountReachesAContainer) {
  Order order = order_of(Threads::kReserved, "true");
  order.command.container.image = "python";
  EXPECT_EQ(threads_of(order, 0, {.count = "3"}), "3");
}

TEST(ThreadCounts, TheCountOfAParentTaskBoundsAShareButIsNotTheUsers) {
  const ThreadCounts::Inherited parents{.count = "4", .mark = "4"};
  EXPECT_EQ(threads_of(order_of(Threads::kReserved, "true"), 0, parents), "1");
  EXPECT_EQ(threads_of(order_of(Threads::kShare, "true"), 8, parents), "4");
}

}  // namespace
}  // namespace muster
