#include "worker/container/runtime.h"

#include <unistd.h>

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "base/digest.h"
#include "base/errors.h"
#include "base/strings.h"
#include "os/call.h"
#include "os/file.h"
#include "os/path.h"
#include "os/process.h"

namespace muster {
namespace {

using Kind = ContainerRuntime::Kind;

constexpr std::array<std::string_view, 4> kNames = {"apptainer", "singularity", "podman", "docker"};
constexpr std::string_view kDockerScheme = "docker://";

bool has_engine(Kind kind) { return kind == Kind::kPodman || kind == Kind::kDocker; }

bool is_for_apptainer_only(const std::string& image) {
  if (image.starts_with(kDockerScheme)) return false;
  return image.starts_with('/') || image.ends_with(".sif") ||
         image.find("://") != std::string::npos;
}

// Docker's client is often installed where there is nothing for it to talk to.
bool docker_has_engine() {
  const std::string config = os::read_file(os::expand_home("~/.docker/config.json")).value_or("");
  return os::variable("DOCKER_HOST") || os::variable("DOCKER_CONTEXT") ||
         os::exists("/var/run/docker.sock") || config.find("currentContext") != std::string::npos;
}

std::string name_for(const std::string& dir) { return fmt::format("muster-{:016x}", digest(dir)); }

// Mounts as HOST:INSIDE[:ro]. They cover the whole run, since a task reads its needs' folders.
std::vector<std::string> mounts_of(const ContainerRequest& request) {
  std::vector<std::string> mounts;
  const auto add = [&](const std::string& host, std::string_view rest) {
    if (host.find_first_of(",:") != std::string::npos) {
      throw Error(
          fmt::format("'{}' cannot be mounted in a container: it holds a comma or a colon", host));
    }
    if (!os::exists(host)) throw Error(fmt::format("the mount '{}' does not exist", host));
    const std::string mount =
        rest.starts_with(":/") ? host + std::string(rest) : fmt::format("{0}:{0}{1}", host, rest);
    if (std::ranges::count(mounts, mount) == 0) mounts.push_back(mount);
  };
  std::string run = request.dir;
  while (run != "/" && !os::exists(run + "/.muster")) run = os::parent_of(run);
  if (run == "/") run = request.dir;
  if (!os::path_inside(request.cwd, run)) add(request.cwd, "");
  if (!os::path_inside(run, request.cwd) || run == request.cwd) add(run, "");
  for (const std::string& mount : request.container.mounts) {
    const size_t colon = std::min(mount.find(':'), mount.size());
    add(os::normal_path(mount.substr(0, colon)), std::string_view(mount).substr(colon));
  }
  return mounts;
}

ContainerCall apptainer_call(const ContainerRuntime& runtime, const ContainerRequest& request) {
  const bool is_old = runtime.kind == Kind::kSingularity;
  ContainerCall call{{runtime.program, "exec", "--pwd", request.cwd}};
  // Without --no-eval, values would be read as shell text.
  if (!is_old) call.prefix.emplace_back("--no-eval");
  if (request.uses_gpus) call.prefix.emplace_back("--nv");
  for (const std::string& mount : mounts_of(request))
    call.prefix.insert(call.prefix.end(), {"--bind", mount});
  const std::string& image = request.container.image;
  const bool is_bare_name = !is_for_apptainer_only(image) && !image.starts_with(kDockerScheme);
  call.prefix.push_back(is_bare_name ? std::string(kDockerScheme) + image : image);

  // Only variables with this prefix win over what the image sets.
  for (const auto& [name, value] : request.env) {
    call.env.emplace_back((is_old ? "SINGULARITYENV_" : "APPTAINERENV_") + name, value);
  }
  return call;
}

ContainerCall engine_call(const ContainerRuntime& runtime, const ContainerRequest& request) {
  std::vector<std::string> words = {runtime.program,
                                    "run",
                                    "--rm",
                                    "--init",
                                    "--name=" + name_for(request.dir),
                                    "--network=host",
                                    "--ipc=host",
                                    "--entrypoint=",
                                    "--workdir=" + request.cwd};
  if (runtime.kind == Kind::kDocker)
    words.push_back(fmt::format("--user={}:{}", ::getuid(), ::getgid()));
  if (request.uses_gpus && runtime.kind == Kind::kDocker) {
    words.push_back(request.devices.empty() ? "--gpus=all"
                                            : fmt::format("--gpus=\"device={}\"", request.devices));
  } else if (request.uses_gpus) {
    for (const std::string_view device : split(request.devices, ',')) {
      words.push_back(fmt::format("--device=nvidia.com/gpu={}", device.empty() ? "all" : device));
    }
  }
  for (const std::string& mount : mounts_of(request)) words.push_back("--volume=" + mount);
  words.emplace_back("--env=PYTHONUNBUFFERED");
  // Variables go by name, so that no value shows in `ps`. Inside, the cards are numbered anew.
  for (const auto& [name, value] : request.env) {
    if (name != "CUDA_VISIBLE_DEVICES") words.push_back("--env=" + name);
  }
  const std::string& image = request.container.image;
  words.emplace_back("--");
  words.push_back(image.starts_with(kDockerScheme) ? image.substr(kDockerScheme.size()) : image);
  return {std::move(words)};
}

}  // namespace

ContainerRuntime find_runtime(const std::string& image) {
  constexpr const char* kHint =
      "install Apptainer, Podman or Docker; --no-container runs the tasks on the host";
  if (image.starts_with('/') && !os::exists(image)) {
    throw Error(fmt::format("the image '{}' does not exist", os::short_path(image)),
                "a relative path starts from the campaign file's folder");
  }
  const auto chosen = os::variable("MUSTER_CONTAINER_RUNTIME");
  std::string remark;
  for (size_t i = 0; i < kNames.size(); ++i) {
    const auto kind = static_cast<Kind>(i);
    if (chosen && *chosen != kNames[i]) continue;
    const auto program = os::find_program(std::string(kNames[i]), os::search_path(), ".");
    if (!program) continue;
    if (has_engine(kind) && is_for_apptainer_only(image)) {
      remark = ": only Apptainer can run such an image";
    } else if (kind == Kind::kDocker && !docker_has_engine()) {
      remark = ": Docker's client is there, but no engine";
    } else {
      return {kind, *program};
    }
  }
  if (chosen && remark.empty()) remark = fmt::format(": MUSTER_CONTAINER_RUNTIME is '{}'", *chosen);
  throw Error(fmt::format("there is no container runtime for the image '{}'{}", image, remark),
              kHint);
}

ContainerCall container_call(const ContainerRuntime& runtime, const ContainerRequest& request) {
  return has_engine(runtime.kind) ? engine_call(runtime, request)
                                  : apptainer_call(runtime, request);
}

void remove_container(const ContainerRuntime& runtime, const std::string& dir) {
  if (has_engine(runtime.kind)) os::call({{runtime.program, "rm", "--force", name_for(dir)}});
}

}  // namespace muster
