// libFuzzer's entry points. WARPSIM_FUZZ names the target.
#include <algorithm>
#include <cctype>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <random>
#include <vector>

#include "tests/fuzz/targets.h"

extern "C" __attribute__((weak)) size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t most);

namespace {

const std::string& target_name() {
  static const std::string name = std::getenv("WARPSIM_FUZZ") != nullptr ? std::getenv("WARPSIM_FUZZ") : "parser";
  return name;
}

struct Piece {
  size_t begin = 0;
  size_t size = 0;
};

// The longest run of such characters around a random place.
template <class Belongs>
Piece piece_of(const std::string& text, std::minstd_rand& random, Belongs belongs) {
  size_t begin = random() % text.size(), end = begin;
  while (begin != 0 && belongs(text[begin - 1])) --begin;
  while (end != text.size() && belongs(text[end])) ++end;
  return {begin, end - begin};
}

// Changed bytes seldom parse. Whole words and lines do, and so reach what lies behind the parser.
size_t graft(std::string text, const std::string& donor, unsigned seed, uint8_t* out, size_t most) {
  static const std::vector<std::string> kEdges{
      "0",     "1",          "-1",         "3",          "31",
      "32",    "33",         "255",        "65536",      "2147483647",
      "0x100", "0x80000000", "4294967295", "4294967296", "9223372036854775807"};
  if (text.empty() || donor.empty()) return 0;
  std::minstd_rand random(seed);
  const auto in_line = [](char c) { return c != '\n'; };
  const auto in_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '%' || c == '$'; };
  const auto taken = [&](auto belongs) {
    const Piece piece = piece_of(donor, random, belongs);
    return donor.substr(piece.begin, piece.size);
  };
  const Piece line = piece_of(text, random, in_line), word = piece_of(text, random, in_word);
  const unsigned choice = random() % 8;
  if (choice == 0) {
    text.erase(line.begin, line.size);
  } else if (choice <= 2) {
    text.insert(line.begin, taken(in_line) + '\n');
  } else if (choice == 3 || std::isdigit(static_cast<unsigned char>(text[word.begin])) != 0) {
    text.replace(word.begin, word.size, kEdges[random() % kEdges.size()]);
  } else {
    // A register for a register, and a modifier for a modifier.
    const auto kind = [](const std::string& in, Piece piece) {
      return std::pair(in[piece.begin] == '%', piece.begin != 0 && in[piece.begin - 1] == '.');
    };
    Piece other = piece_of(donor, random, in_word);
    for (int tries = 0; tries < 16 && kind(donor, other) != kind(text, word); ++tries)
      other = piece_of(donor, random, in_word);
    text.replace(word.begin, word.size, donor, other.begin, other.size);
  }
  const size_t size = std::min(text.size(), most);
  std::memcpy(out, text.data(), size);
  return size;
}

std::string text_of(const uint8_t* data, size_t size) { return {reinterpret_cast<const char*>(data), size}; }

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const bool accepted = warpsim::fuzz::feed(warpsim::fuzz::targets().at(target_name()), text_of(data, size));
  // Kernels that are refused would crowd out those that run.
  return accepted || target_name() != "kernel" ? 0 : -1;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t most, unsigned seed) {
  const bool is_binary = target_name() == "npy" || target_name() == "fatbin";
  if (is_binary || size == 0 || seed % (target_name() == "kernel" ? 16 : 2) == 0)
    return LLVMFuzzerMutate(data, size, most);
  return graft(text_of(data, size), text_of(data, size), seed, data, most);
}

extern "C" size_t LLVMFuzzerCustomCrossOver(const uint8_t* data, size_t size, const uint8_t* other, size_t other_size,
                                            uint8_t* out, size_t most, unsigned seed) {
  return graft(text_of(data, size), text_of(other, other_size), seed, out, most);
}
