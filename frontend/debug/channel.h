// How `warpsim debug` and the process that it debugs talk: a JSON object a line, over a socket that the environment
// names.
#pragma once

#include <optional>
#include <string>

#include "support/json.h"

namespace warpsim::debug {

constexpr const char* kSocketVariable = "WARPSIM_DEBUG";

class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();
  int get() const { return number_; }

 private:
  int number_ = -1;
};

Descriptor listen_at(const std::string& path);
// Not open if nothing listens there.
Descriptor connect_to(const std::string& path);
// Whether a read would not wait.
bool is_readable(int descriptor);
// Appends what there is, waiting for at least a byte. False at the end.
bool read_more(int descriptor, std::string& text);

class Channel {
 public:
  explicit Channel(Descriptor socket = Descriptor()) : socket_(std::move(socket)) {}

  int descriptor() const { return socket_.get(); }
  bool has_message() const { return unread_.find('\n') != std::string::npos || is_readable(descriptor()); }
  void send(const json::object& message) const;
  // Nothing once the other end has gone.
  std::optional<json::object> receive();

 private:
  Descriptor socket_;
  std::string unread_;
};

// A field of a message; empty or 0 if it is absent.
std::string text_in(const json::value& message, std::string_view key);
u64 whole_in(const json::value& message, std::string_view key);
json::array list_in(const json::value& message, std::string_view key);

}  // namespace warpsim::debug
