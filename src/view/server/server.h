// A web server for one person on a machine that others share.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace muster::http {

struct Request {
  std::string path;
  std::multimap<std::string, std::string> query;

  std::string value(const std::string& name) const;  // Empty if there is none.
  std::vector<std::string> values(const std::string& name) const;
};

struct Response {
  static Response html(std::string body) { return {200, "text/html", std::move(body)}; }
  static Response json(std::string body) { return {200, "application/json", std::move(body)}; }
  static Response refusal(int status, const std::string& why) {
    return {status, "text/plain", why + "\n"};
  }

  int status = 200;
  std::string type;
  std::string body;
};

// Listens on 127.0.0.1 from its construction to its destruction, and sleeps between requests.
//
// The handler sees only GET requests that have the token and name this machine's loopback as their
// host. It gets one at a time, on other threads. What it throws is sent to the browser as text.
class Server {
 public:
  using Handler = std::function<Response(const Request&)>;

  // Port 0 is any that is free. Throws FatalError.
  Server(int port, Handler handler);
  ~Server();

  int port() const;
  std::string address() const;  // With the token.

 private:
  class Listener;
  std::unique_ptr<Listener> listener_;
};

}  // namespace muster::http
