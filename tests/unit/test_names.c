#include "base/array.h"
#include "base/demangle.h"
#include "tests/unit/testing.h"

TEST(symbols_become_short_names)
{
    static const char *const cases[][2] = {
        {"_Z4workj", "work"},
        {"_ZN8geometry5scaleIfEEvPT_S1_", "scale<float>"},
        {"_ZN12_GLOBAL__N_14fillEPf", "fill"},
        {"triton_poi_fused_add_0", "triton_poi_fused_add_0"},
        {"f", "f"}, /* the code for float, were it a type */
        {"_Znonsense", "_Znonsense"},
        {"void ns::scale<ns::half, 4>(float*)", "scale<half, 4>"},
        {"_ZN7cutlass6KernelINS_4conv", "Kernel<...>"},
        {"std::enable_if<!(false), void>::type ns::gemv<int>(ns::Params)", "gemv<int>"},
        {"std::vector<int, std::allocator<int> > run_all<double>(int)", "run_all<double>"},
        {"(anonymous namespace)::add<unsigned int>(int)", "add<unsigned int>"},
        {"bool ns::operator< <int>(int)", "bool operator< <int>"},
        {"cudapy::evolve[abi:v1][abi:cw51](double)", "evolve"},
        {"_Z99short", "_Z99short"},
        {"", ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *signature = demangle(cases[i][0]);
        char *name = signature_shorten(signature);
        assert_string_equal(name, cases[i][1]);
        free(signature);
        free(name);
    }
}
