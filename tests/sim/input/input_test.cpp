#include "sim/config/builtin.h"
#include "sim/config/load.h"
#include "sim/config/value.h"
#include "support/text_file.h"
#include "tests/support/catch.h"
#include "tests/support/scratch_folder.h"

using namespace warpsim;
using namespace std::string_literals;

namespace {

Yaml yaml(const std::string& text) { return parse_yaml({"t.yaml", text}); }
std::string decoded(const std::string& bytes) { return decode_text("t", bytes).text; }
Config h100_with(const std::vector<std::string>& overrides) { return load_config("h100", overrides); }

}  // namespace

TEST_CASE("text is the same however it was saved") {
  const std::string clean = "a: 1\nb: \xc3\xa9\n";
  for (const std::string& saved :
       {"a: 1\r\nb: \xc3\xa9\r\n"s, "a: 1\rb: \xc3\xa9\r"s, "\xef\xbb\xbf" + clean, clean + '\0', "a: 1\nb: \xe9\n"s,
        "\xff\xfe"
        "a\0:\0 \0"
        "1\0\r\0\n\0b\0:\0 \0\xe9\0\n\0"s,
        "\0a\0:\0 \0"
        "1\0\n\0b\0:\0 \0\xe9\0\n"s}) {
    CHECK(decoded(saved) == clean);
  }
  CHECK(decoded("\xff\xfe\x3d\xd8\x00\xde"s) == "\xf0\x9f\x98\x80");
  CHECK_THROWS_WITH(decoded("line\nELF\0\0more"s), says("t:2:1: error: this is not a text file"));
}

TEST_CASE("a Latin-1 byte spoils none of the UTF-8 around it") {
  CHECK(decoded("# caf\xe9\nunit: \xc2\xb5s \xe2\x82\n") == "# caf\u00e9\nunit: \u00b5s \u00e2\u0082\n");
}

TEST_CASE("short text that ends in NULs is not taken for UTF-16") {
  for (const std::string& text : {""s, "1"s, "a: 1"s, "a: 1\n"s, "ab: 1\n"s}) {
    for (size_t nuls = 0; nuls < 5; ++nuls) CHECK(decoded(text + std::string(nuls, '\0')) == text);
  }
}

TEST_CASE("a file that cannot be read says why") {
  const ScratchFolder folder;
  const std::string path = folder.write("kernel.ptx", "0123456789");
  CHECK(read_file(path, 10) == "0123456789");
  CHECK_THROWS_WITH(read_file(path, 9), says("larger than the limit"));
  CHECK_THROWS_WITH(read_file("/dev/zero", 1 << 20), says("larger than the limit of 1 MiB"));
  CHECK_THROWS_WITH(read_text_file(folder / "kernal.ptx"), says("did you mean 'kernel.ptx'?"));
  CHECK_THROWS_WITH(read_text_file(folder / "."), says("directory"));
  CHECK(path_beside("study/w.yaml", "data\\kernel.ptx") == "study/data/kernel.ptx");
  CHECK_THROWS_WITH(read_text_file(folder / "data\\kernel.ptx"), says("separate folders with /"));
}

TEST_CASE("numbers are read in every usual spelling, and nothing else is a number") {
  for (const char* text : {"1000", "1_000", "1e3", "1E+3", "+1000", "0x3e8", "0X3E8", "0o1750", "1000.0", "01000"}) {
    CHECK(yaml(text).whole() == 1000);
  }
  CHECK(yaml("18446744073709551615").whole() == ~u64{0});
  CHECK(yaml("-.5").number().real == -0.5);
  for (const char* text : {"4b", "1,000", "1__0", "_1", "1 000", "0x", "1e", "--1", "1.2.3", "1e999", ""}) {
    CHECK_FALSE(parse_number(text));
  }
  CHECK_THROWS_WITH(yaml("n: 1,5").at("n").number(), says("decimals or thousands"));
  CHECK_THROWS_WITH(yaml("2.5").whole(), says("whole number"));
  CHECK_THROWS_WITH(yaml("-1").whole(), says("0 or more"));
}

TEST_CASE("sizes take binary units") {
  for (const char* text : {"50MiB", "50 MB", "50mb", "50M", "51200KiB", "52428800", "0x3200000", "52_428_800 B"}) {
    CHECK(parse_size(text) == u64{50} << 20U);
  }
  CHECK(parse_size("1.5KiB") == 1536U);
  for (const char* text : {"4b", "50Mb", "0.1KiB", "-1KiB", "MiB", "1e30TiB", "5 PB"}) CHECK_FALSE(parse_size(text));
  CHECK(size_text(12800 << 10) == "12800KiB");
}

TEST_CASE("a merge key fills in what a map does not say itself") {
  const Yaml root = yaml("x-a: &a {p: 1, q: 2}\nx-b: &b {q: 3, r: 4}\nc: {<<: [*a, *b], p: 5}\n");
  CHECK(root.at("c").flow_text() == "{p: 5, q: 2, r: 4}");
  CHECK_NOTHROW(root.allow_keys({"c"}, "it"));
}

TEST_CASE("YAML errors point at their place") {
  CHECK_THROWS_WITH(yaml("a: 1\nb: 2\na: 3\n"), says("t.yaml:3:1: error: duplicate key 'a'"));
  CHECK_THROWS_WITH(yaml("a: {cuont: 1}").at("a").allow_keys({"count"}, "it"), says("t.yaml:1:5") && says("'count'?"));
  CHECK_THROWS_WITH(yaml("a:\nb: 1").at("a").whole(), says("t.yaml:1:1: error: expected a number, not nothing"));
  CHECK_THROWS_WITH(yaml("a: [1, 2\nb: 3"), says("invalid YAML"));
  CHECK_THROWS_WITH(yaml("a: 1\n---\na: 2\n"), says("second YAML document"));
  CHECK_THROWS_WITH(yaml("format: 2").check_format(), says("newer warpsim"));
  CHECK_THROWS_AS(yaml(","), InputError);
}

TEST_CASE("tabs may indent unless spaces do too") {
  CHECK(yaml("a:\n\t- b: 1\n\t\tc:\t2\n").flow_text() == "{a: [{b: 1, c: 2}]}");
  CHECK_THROWS_WITH(yaml("a:\n\tb: 1\n    c: 2\n"), says("line 2 is indented with a tab and line 3 with spaces"));
}

TEST_CASE("YAML pasted from a web page is read as it looked") {
  CHECK(yaml("```yaml\na:\n\xc2\xa0\xc2\xa0k:\xc2\xa0v\n```\n").flow_text() == "{a: {k: v}}");
}

TEST_CASE("YAML cannot nest or expand without limit") {
  std::string laughs = "a0: &a0 [1, 1, 1, 1]\n", chain = "a0: &a0 [1]\n";
  for (int i = 1; i < 100; ++i) {
    const std::string name = "a" + std::to_string(i), last = "*a" + std::to_string(i - 1);
    laughs.append(name).append(": &").append(name).append(" [").append(last).append(", ").append(last).append("]\n");
    chain.append(name).append(": &").append(name).append(" [").append(last).append("]\n");
  }
  CHECK_THROWS_WITH(yaml(laughs), says("expands to more than"));
  CHECK_THROWS_WITH(yaml(chain), says("nesting is deeper"));
  CHECK_THROWS_WITH(yaml(std::string(1000, '[') + std::string(1000, ']')), says("nesting is deeper"));
  CHECK_THROWS_WITH(yaml("&a [*a]"), says("its own anchor"));
}

TEST_CASE("any text survives being written as a YAML scalar") {
  for (const char* text : {"plain", "", "null", "a: b", "- x", "#", "\"\\", " x", "a\nb", "[1]", "*a"}) {
    CHECK(yaml("k: " + yaml_scalar(text)).at("k").text() == text);
  }
}

TEST_CASE("every built-in config loads, and loads the same from its printed form") {
  const ScratchFolder folder;
  REQUIRE_FALSE(builtin_config_names().empty());
  for (const std::string& name : builtin_config_names()) {
    const std::string text = config_text(load_config(name));
    CHECK(config_text(load_config(folder.write("copy.yaml", text))) == text);
  }
  CHECK(load_config("H100").name == "h100");
  CHECK_THROWS_WITH(load_config("h10"), says("did you mean 'h100'?"));
}

TEST_CASE("a built-in config that was parsed by the build is the one that its text gives") {
  for (const BuiltinConfig& builtin : builtin_configs()) {
    CHECK(unflatten_yaml("a.yaml", builtin.parsed).flow_text() ==
          parse_yaml({"a.yaml", std::string(builtin.text)}).flow_text());
  }
}

TEST_CASE("configs have the same values until a number, a name or a policy's parameter differs") {
  const Config plain = h100_with({});
  CHECK(have_same_values(plain, h100_with({"l2.size=50MiB"})));
  for (const char* change : {"l2.size=25MiB", "sm.divergence=stack", "l2.replacement=srrip"})
    CHECK_FALSE(have_same_values(plain, h100_with({change})));
  const Config srrip = h100_with({"l2.replacement=srrip"});
  CHECK(have_same_values(srrip, h100_with({"l2.replacement={name: srrip, bits: 2}"})));
  CHECK_FALSE(have_same_values(srrip, h100_with({"l2.replacement={name: srrip, bits: 3}"})));
}

TEST_CASE("overrides take units, and are checked") {
  const Config config =
      h100_with({"l2.size=25 MB", "sm.clock_mhz=1.5GHz", "dram={clock_mhz: 1e3}", "sm.divergence=Stack"});
  CHECK(config.l2.size.count == 25U << 20U);
  CHECK(config.sm.clock_mhz == 1500);
  CHECK(config.dram.clock_mhz == 1000);
  CHECK(config.sm.divergence == "stack");
  CHECK_THROWS_WITH(h100_with({"l2.szie=4MiB"}), says("did you mean 'l2.size'?"));
  CHECK_THROWS_WITH(h100_with({"clock_mhz=1"}), says("sm.clock_mhz"));
  CHECK_THROWS_WITH(h100_with({"l2=4MiB"}), says("group of keys"));
  CHECK_THROWS_WITH(h100_with({"l2.size"}), says("KEY=VALUE"));
  CHECK_THROWS_WITH(h100_with({"l2.size="}), says("has no value"));
  CHECK_THROWS_WITH(h100_with({"sm.schedulers=0"}), says("sm.schedulers must be a whole number from 1"));
  CHECK_THROWS_WITH(h100_with({"sm.clock_mhz=nan"}), says("must be from"));
  CHECK_THROWS_WITH(h100_with({"l2.size=1MiB", "l2.slices_per_partition=256", "l2.ways=32"}), says("too small"));
}

TEST_CASE("a policy is a name or a map, and its parameters may come in any order") {
  const PolicyChoice wanted{"stride", {{"degree", 3}}};
  CHECK(h100_with({"l1.prefetcher={name: stride, degree: 3}"}).l1.prefetcher == wanted);
  CHECK(h100_with({"l1.prefetcher.degree=3", "l1.prefetcher=stride"}).l1.prefetcher == wanted);
  CHECK_THROWS_WITH(h100_with({"l1.prefetcher=stride", "l1.prefetcher.degre=3"}), says("did you mean 'degree'?"));
  CHECK_THROWS_WITH(h100_with({"l1.prefetcher=stride", "l1.prefetcher.degree=1e9"}), says("whole number from"));
  CHECK_THROWS_WITH(h100_with({"l1.prefetcher.degree=3"}), says("has no parameter"));
  CHECK_THROWS_WITH(h100_with({"sm.scheduler=lr"}), says("did you mean 'lrr'?"));
}

TEST_CASE("a config extends a built-in one or a file beside it") {
  const ScratchFolder folder;
  folder.write("base.yaml", "extends: h100\nl2: {size: 25MiB}\nsm.clock_mhz: 1000\n");
  const Config config = load_config(folder.write("mine.yaml", "extends: base.yaml\nsm:\n  clock_mhz: 1200\n"));
  CHECK(config.name == "mine");
  CHECK(config.l2.size.count == 25U << 20U);
  CHECK(config.sm.clock_mhz == 1200);
  CHECK(config.layout.sm_count() == 132);

  const auto load = [&](const std::string& text) { return load_config(folder.write("a.yaml", text)); };
  folder.write("b.yaml", "extends: ./a.yaml\n");
  CHECK_THROWS_WITH(load("extends: b.yaml\n"), says("cycle"));
  CHECK_THROWS_WITH(load("sm: {clock_mhz: 1000}\n"), says("keys are missing") && says("extends: h100"));
  CHECK_THROWS_WITH(load("extends: h100\nl2.size: 25MiB\nl2: {size: 50MiB}\n"),
                    says("a.yaml:3:6: error: duplicate key"));
  CHECK_THROWS_WITH(load("extends: h100\nl2:\n  wayz: 4\n"), says("a.yaml:3:3") && says("'l2.ways'?"));
}
