#include "view/server/server.h"

#include <httplib.h>
#include <sys/socket.h>

#include <mutex>

#include <fmt/core.h>

#include "base/errors.h"
#include "base/strings.h"
#include "os/events.h"
#include "os/token.h"

namespace muster::http {
namespace {

constexpr const char* kLoopback = "127.0.0.1";
constexpr size_t kThreads = 16;  // A browser keeps up to six connections open.

std::string new_secret() { return os::new_token() + os::new_token(); }

// Takes as long wherever the first difference is.
bool is_same_secret(std::string_view given, std::string_view secret) {
  if (given.size() != secret.size()) return false;
  int difference = 0;
  for (size_t i = 0; i < given.size(); ++i) difference |= given[i] ^ secret[i];
  return difference == 0;
}

// A site that points its own name at 127.0.0.1 still has that name here. Any port will do, since a
// tunnel may begin at another.
bool names_loopback(std::string_view host) {
  if (const size_t colon = host.rfind(':');
      colon != kNowhere && parse_integer(host.substr(colon + 1)))
    host = host.substr(0, colon);
  return host == kLoopback || host == "[::1]" || to_lower(host) == "localhost";
}

}  // namespace

std::string Request::value(const std::string& name) const {
  const auto found = query.find(name);
  return found != query.end() ? found->second : "";
}

std::vector<std::string> Request::values(const std::string& name) const {
  std::vector<std::string> all;
  for (auto [one, end] = query.equal_range(name); one != end; ++one) all.push_back(one->second);
  return all;
}

class Server::Listener {
 public:
  Listener(int wanted_port, Handler handler) : handler_(std::move(handler)) {
    server_.new_task_queue = [] { return new httplib::ThreadPool(kThreads); };
    server_.set_keep_alive_max_count(1);  // Else the body of a refused request would be read next.
    // In place of SO_REUSEPORT, with which a second server would get some of the requests.
    server_.set_socket_options([](int socket) {
      const int yes = 1;
      ::setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
    });
    server_.set_default_headers({{"Cache-Control", "no-store"},
                                 {"Content-Security-Policy", "frame-ancestors 'none'"},
                                 {"Referrer-Policy", "no-referrer"},
                                 {"X-Content-Type-Options", "nosniff"}});
    server_.set_pre_routing_handler([this](const httplib::Request& in, httplib::Response& out) {
      respond(in, out);
      return httplib::Server::HandlerResponse::Handled;
    });
    port = wanted_port == 0                               ? server_.bind_to_any_port(kLoopback)
           : server_.bind_to_port(kLoopback, wanted_port) ? wanted_port
                                                          : -1;
    if (port < 0) {
      throw FatalError(
          fmt::format("cannot listen on port {}: {}", wanted_port, std::strerror(errno)),
          "choose another, or leave --port out");
    }
    thread_ = os::start_thread([this](const std::stop_token&) { server_.listen_after_bind(); });
    while (!server_.is_running()) std::this_thread::yield();  // Until then, stop() does nothing.
  }

  ~Listener() { server_.stop(); }

  const std::string token = new_secret();
  int port = 0;

 private:
  void respond(const httplib::Request& in, httplib::Response& out) {
    Response response;
    if (!names_loopback(in.get_header_value("Host"))) {
      response = Response::refusal(403, "Open this page as 127.0.0.1 or localhost.");
    } else if (!is_same_secret(in.get_param_value("token"), token)) {
      response = Response::refusal(403, "Open the whole address that 'muster serve' has printed.");
    } else if (in.method != "GET") {
      response = Response::refusal(405, "This server only reads.");
    } else {
      response = handle({in.path, in.params});
      // By this a page knows that it is not someone else who has the port by now.
      out.set_header("Muster-Server", identity_);
    }
    // Some builds of the library would use Brotli at its best, which takes seconds.
    const_cast<httplib::Request&>(in).headers.erase("Accept-Encoding");
    const_cast<httplib::Request&>(in).ranges.clear();
    out.status = response.status;
    out.set_content(response.body, response.type + "; charset=utf-8");
  }

  Response handle(const Request& request) {
    const std::scoped_lock lock(handling_);
    try {
      return handler_(request);
    } catch (const std::exception& error) {
      return Response::refusal(500, error.what());
    }
  }

  const std::string identity_ = new_secret();
  Handler handler_;
  std::mutex handling_;
  httplib::Server server_;
  std::jthread thread_;
};

Server::Server(int port, Handler handler)
    : listener_(std::make_unique<Listener>(port, std::move(handler))) {}

Server::~Server() = default;

int Server::port() const { return listener_->port; }

std::string Server::address() const {
  return fmt::format("http://{}:{}/?token={}", kLoopback, port(), listener_->token);
}

}  // namespace muster::http
