#include "support/elf.h"

#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

#include <algorithm>
#include <memory>

#include "support/bytes.h"

namespace warpsim::elf {
namespace {

// libelf answers a null file or section with a null, so malformed input needs no checks of its own.
using File = std::unique_ptr<Elf, int (*)(Elf*)>;

[[maybe_unused]] const unsigned kLibraryVersion = elf_version(EV_CURRENT);  // libelf does nothing before this call

File file_in(std::string_view image) { return {elf_memory(const_cast<char*>(image.data()), image.size()), elf_end}; }

std::string_view text_at(const File& file, size_t table, size_t offset) {
  const char* text = elf_strptr(file.get(), table, offset);
  return text != nullptr ? text : "";
}

struct Section {
  Elf_Data* data = nullptr;
  size_t names = 0;  // the section that holds its strings
  std::string_view name;
};

template <class Test>
std::vector<Section> find_sections(const File& file, Test has_wanted_name) {
  std::vector<Section> found;
  size_t section_names = 0;
  elf_getshdrstrndx(file.get(), &section_names);
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(file.get(), section)) != nullptr;) {
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) == nullptr) continue;
    const std::string_view name = text_at(file, section_names, header.sh_name);
    if (has_wanted_name(name)) found.push_back({elf_getdata(section, nullptr), header.sh_link, name});
  }
  return found;
}

Section find_section(const File& file, std::string_view name) {
  const std::vector<Section> found = find_sections(file, [name](std::string_view own) { return own == name; });
  return found.empty() ? Section{} : found.front();
}

std::string_view bytes_of(const Section& section) {
  if (section.data == nullptr || section.data->d_buf == nullptr) return {};
  return {static_cast<const char*>(section.data->d_buf), section.data->d_size};
}

Linkage linkage_of(const File& file) {
  Linkage linkage;
  const Section dynamic = find_section(file, ".dynamic");
  GElf_Dyn entry;
  for (int index = 0; gelf_getdyn(dynamic.data, index, &entry) != nullptr; ++index) {
    if (entry.d_tag == DT_NEEDED) linkage.needed.emplace_back(text_at(file, dynamic.names, entry.d_un.d_val));
  }
  // A program with no device code registers none, but nvcc still gives it the section, and a call to unregister.
  linkage.has_static_runtime =
      !bytes_of(find_section(file, ".nvFatBinSegment")).empty() &&
      bytes_of(find_section(file, ".dynstr")).find("__cudaUnregisterFatBinary") == std::string_view::npos;
  return linkage;
}

}  // namespace

std::map<std::string, u32> register_counts(std::string_view cubin) {
  // .nv.info is a run of attributes: a format, a name, and two bytes that hold the value or its size.
  constexpr u8 kSizedValue = 4;
  constexpr u8 kRegisterCount = 0x2f;
  const File file = file_in(cubin);
  const std::string_view info = bytes_of(find_section(file, ".nv.info"));
  const Section symbols = find_section(file, ".symtab");
  std::map<std::string, u32> counts;
  for (u64 at = 0; at < info.size(); at += 4) {
    if (read_at<u8>(info, at) != kSizedValue) continue;
    GElf_Sym kernel;
    if (read_at<u8>(info, at + 1) == kRegisterCount &&
        gelf_getsym(symbols.data, read_at<s32>(info, at + 4), &kernel) != nullptr) {
      counts.emplace(text_at(file, symbols.names, kernel.st_name), read_at<u32>(info, at + 8));
    }
    at += read_at<u16>(info, at + 2);
  }
  return counts;
}

std::multimap<std::string, std::string> sections_from(std::string_view image, std::string_view prefix) {
  const File file = file_in(image);
  std::multimap<std::string, std::string> found;
  for (const Section& section : find_sections(file, [prefix](auto name) { return name.starts_with(prefix); })) {
    found.emplace(section.name, bytes_of(section));
  }
  return found;
}

std::map<u64, u64> relocated_symbols(std::string_view image, const std::string& section) {
  const File file = file_in(image);
  std::map<u64, u64> symbols;
  const Section plain = find_section(file, ".rel" + section), with_addends = find_section(file, ".rela" + section);
  GElf_Rel entry;
  for (int i = 0; gelf_getrel(plain.data, i, &entry) != nullptr; ++i)
    symbols[entry.r_offset] = GELF_R_SYM(entry.r_info);
  GElf_Rela full;
  for (int i = 0; gelf_getrela(with_addends.data, i, &full) != nullptr; ++i)
    symbols[full.r_offset] = GELF_R_SYM(full.r_info);
  return symbols;
}

std::vector<std::string> linkable_fatbins(std::string_view object_or_archive) {
  const File file = file_in(object_or_archive);
  std::vector<std::string> fatbins;
  // Of a file that is no archive, the one member is the file itself.
  for (Elf_Cmd next = ELF_C_READ_MMAP; file != nullptr && next != ELF_C_NULL;) {
    const File member(elf_begin(-1, next, file.get()), elf_end);
    const std::string_view fatbin = bytes_of(find_section(member, "__nv_relfatbin"));
    if (!fatbin.empty()) fatbins.emplace_back(fatbin);
    next = elf_next(member.get());
  }
  return fatbins;
}

// A cubin's tables of sections and segments come after all that they describe.
u64 image_bytes(std::string_view header) {
  static_assert(sizeof(Elf64_Ehdr) == kHeaderBytes);
  const auto fields = read_at<Elf64_Ehdr>(header, 0);
  if (fields.e_ident[EI_CLASS] != ELFCLASS64) return kHeaderBytes;
  return std::max<u64>({kHeaderBytes, fields.e_shoff + u64{fields.e_shnum} * fields.e_shentsize,
                        fields.e_phoff + u64{fields.e_phnum} * fields.e_phentsize});
}

Linkage linkage_of(const std::string& program) {
  const int descriptor = open(program.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return {};
  Linkage linkage = linkage_of(File(elf_begin(descriptor, ELF_C_READ_MMAP, nullptr), elf_end));
  close(descriptor);
  return linkage;
}

}  // namespace warpsim::elf
