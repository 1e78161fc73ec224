#include "isa/lower/sass.h"

#include <array>

namespace warpsim::ir {
namespace {

// In the order of Sass.
// clang-format off
constexpr auto kNames = std::to_array<std::string_view>({
    "FADD", "FMUL", "FFMA", "FSET", "FSETP", "FSEL", "FMNMX", "FCHK", "HADD2", "HADD2", "HMUL2", "HFMA2", "HSET2",
    "HSETP2", "HMNMX2", "DADD", "DMUL", "DFMA", "DSETP", "MUFU", "FADD2", "FMUL2", "FFMA2", "FMNMX3",
    "F2F", "F2FP", "F2I", "I2F", "I2FP", "I2IP", "FRND",
    "IADD3", "IADD3", "IMAD", "IMAD", "IMAD", "IMAD", "IDP", "IABS", "ISETP", "LEA", "VIMNMX", "VIMNMX3", "VIADDMNMX", "VABSDIFF",
    "LOP3", "PLOP3", "SHF", "SEL", "PRMT", "SGXT", "BMSK", "POPC", "FLO", "BREV", "MOV", "P2R", "S2R", "CS2R", "QSPC",
    "IADD",
    "UIADD3", "UIMAD", "UISETP", "ULEA", "ULOP3", "UPLOP3", "USHF", "USEL", "UPRMT", "USGXT", "UFLO", "UMOV", "ULDC",
    "LDCU",
    "S2UR", "R2UR", "VOTEU",
    "SHFL", "VOTE", "MATCH", "REDUX", "ELECT", "MOVM",
    "LD", "LDG", "LDS", "LDS", "LDL", "LDC", "LDSM", "ST", "STG", "STS", "STL", "STSM", "ATOM", "ATOMG", "ATOMS",
    "REDG", "CCTL", "TEX", "TLD4", "TXQ", "SULD", "SUST",
    "LDGSTS", "LDGDEPBAR", "DEPBAR", "UBLKCP", "UTMALDG", "UTMASTG", "UTMACMDFLUSH", "SYNCS",
    "HMMA", "IMMA", "DMMA", "HGMMA", "IGMMA", "QGMMA", "WARPGROUP", "QMMA", "OMMA",
    "UTCATOMSWS", "LDTM", "STTM", "UTCMMA", "UTCCP", "UTCSHIFT", "UTCBAR",
    "BAR", "B2R", "UCGABAR_ARV", "UCGABAR_WAIT", "WARPSYNC", "BSSY", "BSYNC", "MEMBAR", "FENCE", "ERRBAR", "CGAERRBAR",
    "BRA", "BRA", "BRX", "CALL", "RET", "EXIT", "BPT", "NANOSLEEP", "USETMAXREG", "UGETNEXTWORKID", "NOP",
});
// clang-format on
static_assert(kNames[static_cast<size_t>(Sass::nop)] == "NOP");

}  // namespace

std::string_view name_of(Sass opcode) { return kNames[static_cast<size_t>(opcode)]; }

}  // namespace warpsim::ir
