#include "frontend/debug/channel.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <system_error>

namespace warpsim::debug {
namespace {

Descriptor socket_at(const std::string& path, int (*join)(int, const sockaddr*, socklen_t)) {
  sockaddr_un address{.sun_family = AF_UNIX};
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  Descriptor own(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (path.size() >= sizeof address.sun_path)
    errno = ENAMETOOLONG;
  else if (join(own.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0)
    return own;
  return Descriptor();
}

const json::value* field_in(const json::value& message, std::string_view key) {
  return message.is_object() ? message.get_object().if_contains(key) : nullptr;
}

}  // namespace

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

Descriptor listen_at(const std::string& path) {
  Descriptor own = socket_at(path, bind);
  if (own.get() < 0 || listen(own.get(), 0) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot listen at " + path);
  return own;
}

Descriptor connect_to(const std::string& path) { return socket_at(path, connect); }

bool is_readable(int descriptor) {
  pollfd wanted{descriptor, POLLIN};
  return poll(&wanted, 1, 0) > 0;
}

bool read_more(int descriptor, std::string& text) {
  std::array<char, 65536> bytes;
  const ssize_t count = TEMP_FAILURE_RETRY(read(descriptor, bytes.data(), bytes.size()));
  text.append(bytes.data(), std::max<ssize_t>(count, 0));
  return count > 0;
}

void Channel::send(const json::object& message) const {
  const std::string line = compact_json(message) + '\n';
  for (std::string_view rest = line; !rest.empty();) {
    const ssize_t count = TEMP_FAILURE_RETRY(::send(descriptor(), rest.data(), rest.size(), MSG_NOSIGNAL));
    if (count < 0) return;
    rest.remove_prefix(count);
  }
}

std::optional<json::object> Channel::receive() {
  while (unread_.find('\n') == std::string::npos) {
    if (!read_more(descriptor(), unread_)) return std::nullopt;
  }
  const size_t end = unread_.find('\n');
  const std::string line = std::exchange(unread_, unread_.substr(end + 1)).substr(0, end);
  return parse_json({"the debugger's message", line}).as_object();
}

std::string text_in(const json::value& message, std::string_view key) {
  const json::value* field = field_in(message, key);
  return field != nullptr && field->is_string() ? field->get_string().c_str() : "";
}

u64 whole_in(const json::value& message, std::string_view key) {
  const json::value* field = field_in(message, key);
  if (field != nullptr && field->is_bool()) return field->get_bool() ? 1 : 0;
  json::error_code not_whole;
  return field != nullptr ? field->to_number<u64>(not_whole) : 0;
}

json::array list_in(const json::value& message, std::string_view key) {
  const json::value* field = field_in(message, key);
  return field != nullptr && field->is_array() ? field->get_array() : json::array();
}

}  // namespace warpsim::debug
