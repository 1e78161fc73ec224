#include "support/output_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <random>
#include <utility>

#include "support/diagnostic.h"

namespace warpsim {
namespace {

namespace fs = std::filesystem;

constexpr size_t kBufferBytes = 1U << 16U;

// A signal handler reads these, so they are a fixed table with no lock.
std::array<std::atomic<const char*>, 256> unfinished_paths;

void replace_unfinished(const char* old_path, const char* new_path) {
  for (auto& slot : unfinished_paths) {
    const char* expected = old_path;
    if (slot.compare_exchange_strong(expected, new_path)) return;
  }
}

// The file that a rename should replace: a link is followed, not overwritten.
std::string rename_target(const std::string& path) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (is_standard_stream(path) || (fs::exists(status) && !fs::is_regular_file(status))) return {};
  return resolved_path(path);
}

// Gives a draft the owner, group and access rights of the file that it will replace. False if it cannot.
bool copy_permissions(const std::string& old_path, const struct stat& old, int draft) {
  constexpr const char* kAccessList = "system.posix_acl_access";
  // Only root can give a file away. If the group is lost too, ours must not gain that group's rights.
  const bool kept_group =
      ::fchown(draft, old.st_uid, old.st_gid) == 0 || ::fchown(draft, static_cast<uid_t>(-1), old.st_gid) == 0;
  std::string list(XATTR_SIZE_MAX, '\0');
  if (const ssize_t size = ::getxattr(old_path.c_str(), kAccessList, list.data(), list.size()); size > 0) {
    if (::fsetxattr(draft, kAccessList, list.data(), static_cast<size_t>(size), 0) != 0) return false;
  } else {
    ::fremovexattr(draft, kAccessList);  // one that the folder handed down
  }
  const mode_t rights = old.st_mode & (kept_group ? 0777U : 0707U);
  struct stat now{};
  return ::fchmod(draft, rights) == 0 || (::fstat(draft, &now) == 0 && (now.st_mode & 0777U & ~rights) == 0);
}

// Random, because hosts that share a folder do not share process ids.
std::string draft_beside(const fs::path& target) {
  if (target.empty()) return {};
  std::random_device random;
  return target.parent_path() / fmt::format(".warpsim-{:08x}{:08x}.part", random(), random());
}

}  // namespace

TemporaryPath::TemporaryPath(std::string path) : path_(std::move(path)) {
  if (!path_.empty()) replace_unfinished(nullptr, path_.c_str());
}

TemporaryPath::~TemporaryPath() {
  if (path_.empty()) return;
  ::unlink(path_.c_str());
  replace_unfinished(path_.c_str(), nullptr);
}

TemporaryPath make_scratch_file(const std::string& suffix) {
  std::error_code error;
  const fs::path folder = fs::temp_directory_path(error);
  std::string path = (error ? fs::path("/tmp") : folder) / ("warpsim-XXXXXX" + suffix);
  const int descriptor = ::mkstemps(path.data(), static_cast<int>(suffix.size()));
  if (descriptor < 0) throw InputError(fmt::format("cannot create '{}': {}", path, std::strerror(errno)));
  ::close(descriptor);
  return TemporaryPath(std::move(path));
}

void remove_unfinished_files() {
  for (const auto& slot : unfinished_paths) {
    if (const char* path = slot.load()) ::unlink(path);
  }
}

OutputFile::OutputFile(const std::string& path)
    : shown_(path), target_(rename_target(path)), draft_(draft_beside(target_)) {
  if (is_standard_stream(path)) {
    descriptor_ = ::dup(path == "/dev/stderr" ? STDERR_FILENO : STDOUT_FILENO);
  } else if (target_.empty()) {
    descriptor_ = ::open(path.c_str(), O_WRONLY | O_CLOEXEC);
  } else {
    open_draft();
  }
  if (descriptor_ < 0) fail(errno);
}

void OutputFile::open_draft() {
  make_folder(fs::path(target_).parent_path());
  struct stat old{};
  const bool replaces = ::stat(target_.c_str(), &old) == 0;
  // A rename would replace a read-only file, which writing to it would not.
  if (replaces && ::access(target_.c_str(), W_OK) != 0) fail(errno);
  descriptor_ = ::open(draft_.path().c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, replaces ? 0600 : 0666);
  if (descriptor_ < 0 || !replaces || copy_permissions(target_, old, descriptor_)) return;
  ::close(descriptor_);
  fail(EPERM);
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

void OutputFile::write(std::string_view text) {
  if (buffer_.size() + text.size() > kBufferBytes) {
    write_through(buffer_);
    buffer_.clear();
  }
  if (text.size() > kBufferBytes) return write_through(text);
  buffer_ += text;
}

void OutputFile::commit() {
  write_through(std::exchange(buffer_, {}));
  if (::close(std::exchange(descriptor_, -1)) != 0) fail(errno);
  if (!target_.empty() && std::rename(draft_.path().c_str(), target_.c_str()) != 0) fail(errno);
}

void OutputFile::write_through(std::string_view text) {
  if (target_.empty()) std::fflush(stdout);
  while (!text.empty()) {
    const ssize_t written = ::write(descriptor_, text.data(), text.size());
    if (written < 0 && errno != EINTR) fail(errno);
    if (written > 0) text.remove_prefix(static_cast<size_t>(written));
  }
}

void OutputFile::fail(int error) const {
  throw InputError(fmt::format("cannot write '{}': {}", shown_, std::strerror(error)));
}

bool is_standard_stream(const std::string& path) {
  return path == "-" || path == "/dev/stdout" || path == "/dev/stderr";
}

std::string resolved_path(const std::string& path) {
  constexpr int kMostLinks = 40;  // as in Linux
  std::error_code error;
  fs::path resolved = fs::absolute(path, error);
  // One pass stops at a link to a file that is not there yet, and at a folder that is not.
  for (int pass = 0; pass < kMostLinks; ++pass) {
    fs::path next = fs::weakly_canonical(resolved, error);
    if (error) break;
    if (const fs::path link = fs::read_symlink(next, error); !error) next = next.parent_path() / link;
    if (next == resolved) break;
    resolved = std::move(next);
  }
  return resolved;
}

void write_file(const std::string& path, std::string_view text) {
  OutputFile file(path);
  file.write(text);
  file.commit();
}

void check_writable(const std::string& path) {
  std::error_code ignored;
  if (fs::is_fifo(path, ignored)) return;  // closing a pipe would end its reader
  // If folders are missing, the first of them is tried as a file, so that none is left behind.
  fs::path first_missing = rename_target(path);
  while (first_missing.has_relative_path() && !fs::exists(first_missing.parent_path(), ignored)) {
    first_missing = first_missing.parent_path();
  }
  const bool lacks_folder = first_missing != rename_target(path);
  try {
    const OutputFile abandoned(lacks_folder ? first_missing.string() : path);
  } catch (const InputError&) {
    if (!lacks_folder || !fs::is_directory(first_missing, ignored)) throw;
    check_writable(path);  // another run, as of a sweep, has made the folder meanwhile
  }
}

void make_folder(const std::string& path) {
  std::error_code error;
  if (!path.empty()) fs::create_directories(path, error);
  if (error) throw InputError(fmt::format("cannot make the folder '{}': {}", path, error.message()));
}

}  // namespace warpsim
