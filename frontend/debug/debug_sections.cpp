#include "frontend/debug/debug_sections.h"

#include <elf.h>

#include <cstring>
#include <map>

#include "isa/syntax/lexer.h"

namespace warpsim::debug {
namespace {

using ptx::Token;
using SymbolAddress = std::function<u64(std::string_view)>;

// A section's name stands for its start, which is 0.
u64 read_datum(ptx::Lexer& lexer, const SymbolAddress& address_of) {
  u64 sum = 0;
  for (bool subtracts = lexer.accept("-");; subtracts = lexer.next().text == "-") {
    const Token term = lexer.next();
    const u64 value = term.kind == Token::Kind::name      ? address_of(term.text)
                      : term.kind == Token::Kind::integer ? term.value
                                                          : 0;
    sum += subtracts ? -value : value;
    if (!lexer.at("+") && !lexer.at("-")) return sum;
  }
}

void read_section(ptx::Lexer& lexer, const SymbolAddress& address_of, std::string& bytes) {
  lexer.expect("{");
  while (!lexer.accept("}") && !lexer.at(Token::Kind::end)) {
    const Token word = lexer.next();
    const std::optional<ptx::Type> type =
        word.kind == Token::Kind::dotted ? ptx::type_named(word.text.substr(1)) : std::nullopt;
    if (!type) continue;  // a label
    do {
      const u64 datum = read_datum(lexer, address_of);
      bytes.append(reinterpret_cast<const char*>(&datum), std::min<size_t>(bytes_of(*type), sizeof datum));
    } while (lexer.accept(","));
  }
}

std::string elf_image(std::map<std::string, std::string> sections) {
  const std::string names_name = ".shstrtab";
  std::string& names = sections[names_name] = std::string(1, '\0');
  for (const auto& [name, bytes] : sections) names += name + '\0';
  std::string image(sizeof(Elf64_Ehdr), '\0');
  std::vector<Elf64_Shdr> headers(1);
  Elf64_Ehdr header{.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                    .e_type = ET_EXEC,
                    .e_machine = EM_CUDA,
                    .e_version = EV_CURRENT,
                    .e_ehsize = sizeof(Elf64_Ehdr),
                    .e_shentsize = sizeof(Elf64_Shdr)};
  for (const auto& [name, bytes] : sections) {
    if (name == names_name) header.e_shstrndx = headers.size();
    headers.push_back({.sh_name = static_cast<u32>(names.find(name + '\0')),
                       .sh_type = name == names_name ? u32{SHT_STRTAB} : SHT_PROGBITS,
                       .sh_offset = image.size(),
                       .sh_size = bytes.size(),
                       .sh_addralign = 1});
    image += bytes;
  }
  image.resize(round_up(image.size(), alignof(Elf64_Shdr)));
  header.e_shoff = image.size();
  header.e_shnum = headers.size();
  std::memcpy(image.data(), &header, sizeof header);
  return image.append(reinterpret_cast<const char*>(headers.data()), headers.size() * sizeof(Elf64_Shdr));
}

}  // namespace

std::string assemble_debug_sections(const ptx::Module& module, const ptx::Function& function,
                                    const SymbolAddress& address_of) {
  std::map<std::string, std::string> sections;
  ptx::Lexer lexer(module.source, {function.text.begin, module.source.text.size(), function.text.where});
  while (!lexer.at(Token::Kind::end) && !lexer.at(".version")) {
    if (lexer.next().text == ".section") read_section(lexer, address_of, sections[std::string(lexer.next().text)]);
  }
  std::erase_if(sections, [](const auto& section) { return section.second.empty(); });
  return sections.contains(".debug_info") ? elf_image(std::move(sections)) : "";
}

}  // namespace warpsim::debug
