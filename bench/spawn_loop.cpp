// spawn_loop COUNT FOLDER: the least that any runner could do. Two processes each make a task's
// folder and its two logs, start /bin/true there, and wait for it.

#include <fcntl.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <string>

namespace {

bool run_task(const std::string& parent, int task) {
  std::string number = std::to_string(task);
  const std::string folder = parent + "/" + number;
  if (::mkdir(folder.c_str(), 0777) != 0) return false;
  constexpr int kFlags = O_WRONLY | O_CREAT | O_EXCL;
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_addopen(&actions, 1, (folder + "/stdout.log").c_str(), kFlags, 0666);
  ::posix_spawn_file_actions_addopen(&actions, 2, (folder + "/stderr.log").c_str(), kFlags, 0666);
  std::string program = "/bin/true";
  std::string word = "task";
  const std::array<char*, 4> argv = {program.data(), word.data(), number.data(), nullptr};
  pid_t pid = 0;
  int status = ::posix_spawn(&pid, argv[0], &actions, nullptr, argv.data(), environ);
  ::posix_spawn_file_actions_destroy(&actions);
  return status == 0 && ::waitpid(pid, &status, 0) == pid && status == 0;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3 || ::mkdir(argv[2], 0777) != 0) return 2;
  const int count = std::stoi(argv[1]);
  const pid_t other = ::fork();
  for (int task = other == 0 ? 1 : 0; task < count; task += 2) {
    if (!run_task(argv[2], task)) return 1;
  }
  int status = 0;
  if (other != 0) ::waitpid(other, &status, 0);
  return status == 0 ? 0 : 1;
}
