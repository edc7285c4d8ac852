// How the HYLA_ variables are read.
#include "runtime/settings.hpp"

#include <map>

#include "support/support.hpp"

namespace hyla::test {
namespace {

struct Parsed {
  runtime::Settings settings;
  std::vector<std::string> complaints;
};

Parsed parse(const std::map<std::string, std::string>& variables) {
  Parsed parsed;
  parsed.settings = runtime::parse_settings(
      [&](const char* name) {
        return variables.contains(name) ? variables.at(name).c_str() : nullptr;
      },
      [&](const std::string& complaint) { parsed.complaints.push_back(complaint); });
  return parsed;
}

TEST(Settings, UnsetOrBlankMeansTheDefault) {
  const auto [settings, complaints] = parse({{"HYLA_MATH", ""}, {"HYLA_DEVICE", " "}});
  EXPECT_EQ(settings.offload, Offload::automatic);
  EXPECT_EQ(settings.math, Math::accurate);
  EXPECT_EQ(settings.double_math, DoubleMath::ieee);
  EXPECT_EQ(settings.log, runtime::Log::off);
  EXPECT_FALSE(settings.device || settings.gpu_memory);
  EXPECT_TRUE(complaints.empty());
}

TEST(Settings, CaseAndBlanksDoNotMatterExceptInPaths) {
  const auto [settings, complaints] = parse({{"HYLA_OFFLOAD", " Always\n"},
                                             {"HYLA_MATH", "IEEE"},
                                             {"HYLA_LOG", "\tcalls"},
                                             {"HYLA_DEVICE", " 2 "},
                                             {"HYLA_HOST_BLAS", " /Opt/libBlas.so "}});
  EXPECT_EQ(settings.offload, Offload::always);
  EXPECT_EQ(settings.math, Math::ieee);
  EXPECT_EQ(settings.log, runtime::Log::calls);
  EXPECT_EQ(settings.device, 2);
  EXPECT_EQ(settings.host_blas, "/Opt/libBlas.so");
  EXPECT_TRUE(complaints.empty());
}

TEST(Settings, OnlyItsOwnVariableEmulatesDouble) {
  const runtime::Settings emulated = parse({{"HYLA_DOUBLE_MATH", " Emulated"}}).settings;
  EXPECT_EQ(emulated.double_math, DoubleMath::emulated);
  EXPECT_EQ(emulated.math, Math::accurate);
  for (const char* math : {"fast", "emulated"}) {
    EXPECT_EQ(parse({{"HYLA_MATH", math}}).settings.double_math, DoubleMath::ieee);
  }
  for (const char* math : {"ieee", "fast", "1"}) {
    EXPECT_EQ(parse({{"HYLA_DOUBLE_MATH", math}}).settings.double_math, DoubleMath::ieee);
  }
}

TEST(Settings, SizesTakeBinaryUnits) {
  const std::map<std::string, std::size_t> sizes{
      {"0", 0},           {"4096", 4096},       {"3k", 3 << 10},  {"512M", 512 << 20},
      {"4G", 4ULL << 30}, {"1.5 GiB", 3 << 29}, {"2mb", 2 << 20}, {"1T", 1ULL << 40}};
  for (const auto& [text, bytes] : sizes) {
    EXPECT_EQ(parse({{"HYLA_GPU_MEMORY", text}}).settings.gpu_memory, bytes) << text;
  }
}

TEST(Settings, ABadValueGetsOneComplaintThatListsGoodOnes) {
  const auto check = [](const char* name, const char* value, const char* hint) {
    const auto [settings, complaints] = parse({{name, value}});
    ASSERT_EQ(complaints.size(), 1U) << name << '=' << value;
    EXPECT_NE(complaints[0].find(name + ('=' + std::string(value))), std::string::npos);
    EXPECT_NE(complaints[0].find(hint), std::string::npos) << complaints[0];
    EXPECT_FALSE(settings.device || settings.gpu_memory);
  };
  check("HYLA_OFFLOAD", "yes", "auto, always or never");
  check("HYLA_MATH", "tf32", "ieee, accurate or fast");
  check("HYLA_DOUBLE_MATH", "fast", "ieee or emulated");
  check("HYLA_LOG", "1", "summary or calls");
  for (const char* index : {"-1", "0,1", "gpu", "99999999999"}) {
    check("HYLA_DEVICE", index, "GPU index");
  }
  for (const char* size : {"-1G", "G", "4X", "4GG", "nan", "inf", "1e30", "50%"}) {
    check("HYLA_GPU_MEMORY", size, "512M");
  }
}

TEST(Settings, TheLocalRankComesFromMpiBeforeSlurm) {
  EXPECT_EQ(parse({{"SLURM_LOCALID", "3"}}).settings.local_rank, 3);
  EXPECT_EQ(
      parse({{"SLURM_LOCALID", "0"}, {"OMPI_COMM_WORLD_LOCAL_RANK", "5"}}).settings.local_rank, 5);
  EXPECT_EQ(parse({{"SLURM_LOCALID", "0"}, {"MVP_COMM_WORLD_LOCAL_RANK", "2"}}).settings.local_rank,
            2);
}

}  // namespace
}  // namespace hyla::test
