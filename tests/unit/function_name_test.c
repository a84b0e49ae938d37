#include "unit.h"

#include "base/demangle.h"
#include "base/function_name.h"
#include "base/text.h"

struct example {
    const char *given;
    const char *wanted; /* null: unchanged */
};

static void tidying_removes_only_what_varies(void **state)
{
    static const struct example examples[] = {
        {"f(int)", "f"},
        {"A::f(void (*)(int)) const &&", "A::f"},
        {"f(int) [clone .isra.0] [clone .cold]", "f"},
        {"A::operator()(int) const", "A::operator()"},
        {"A::operator<(A const&)", "A::operator<"},
        {"A::operator->()", "A::operator->"},
        {"cooperator()", "cooperator"},
        {"f(int)::{lambda(long)#1}::operator()(long) const",
         "f(int)::{lambda(long)#1}::operator()"},
        {"paint<(Colour)1>(std::function<void (int)>)", "paint<(Colour)1>"},
        {"(anonymous namespace)::f()", "(anonymous namespace)::f"},
        {"Ljava/lang/String;::charAt(I)C", "Ljava/lang/String;::charAt"},
        {"A.name()Ljava/lang/String;", "A.name"},
        {"sort.constprop.0.isra.0", "sort"},
        {"sort.part.12.cold", "sort"},
        {"sort.__uniq.123.llvm.456", "sort"},
        {"app::run::h0123456789abcdef", "app::run"},
        {"app::run::h0123456789abcdef.llvm.7", "app::run"},
        {"_$LT$a..B$u20$as$u20$c..D$GT$::f::_$u7b$$u7b$closure$u7d$$u7d$::h0123456789abcdef",
         "<a::B as c::D>::f::{{closure}}"},
        {"drop_in_place$LT$$LP$u8$C$$RF$str$RP$$GT$", "drop_in_place<(u8,&str)>"},
        {"A::operator()"},
        {"(anonymous namespace)::f"},
        {"f(int) const::{lambda()#1}"},
        {"std::function<void (int)>::swap"},
        {"call<void (int) const>"},
        {"main.(*Server).Run"},
        {"main.init.0"},
        {"main.part"},
        {"main._omp_fn.0"},
        {"work (app.py:12)"},
        {"app::hash::h0123"},
        {"(unbalanced))"},
        {".cold"},
        {"()"},
        {""},
    };
    for (size_t i = 0; i < LENGTH_OF(examples); i++) {
        AUTO_FREE char *name = xstrdup(examples[i].given);
        const char *wanted = examples[i].wanted ?: examples[i].given;
        assert_string_equal(function_name_tidy(name), wanted);
        assert_string_equal(function_name_tidy(name), wanted);
    }
}

static void symbols_of_each_language_are_demangled(void **state)
{
    static const struct example examples[] = {
        {"_ZNK1A1fEPFviE", "A::f"},
        {"_Z5paintIL6Colour1EEvi.constprop.0", "paint<(Colour)1>"},
        {"_ZZ4mainENKUliE_clEi", "main::{lambda(int)#1}::operator()"},
        {"_ZThn8_N1B1fEi", "non-virtual thunk to B::f"},
        {"_ZNSo5flushEv@@GLIBCXX_3.4", "std::ostream::flush"},
        {"_ZN3app3run17h0123456789abcdefE.llvm.42", "app::run"},
        {"_RINvCs1234_3app4hashAhj20_EB2_", "app::hash::<[u8; 32]>"},
        {"_D3app6Parser5parseMFAyaZi", "app.Parser.parse"},
        {"memcpy@GLIBC_2.2.5", "memcpy"},
        {"_Zbroken"},
        {"_start"},
    };
    AUTO_BUFFER name = {0};
    for (size_t i = 0; i < LENGTH_OF(examples); i++) {
        demangle(examples[i].given, &name);
        assert_string_equal(buffer_text(&name), examples[i].wanted ?: examples[i].given);
    }
}

static void a_symbol_of_several_kibibytes_is_demangled(void **state)
{
    AUTO_BUFFER symbol = {0};
    AUTO_BUFFER name = {0};
    buffer_append_text(&symbol, "_Z1f");
    for (int i = 0; i < 400; i++)
        buffer_printf(&symbol, "4T%03d", i);
    assert_true(demangle(buffer_text(&symbol), &name));
    assert_string_equal(buffer_text(&name), "f");
}

static void a_name_that_doubles_thirty_times_is_cut(void **state)
{
    AUTO_BUFFER symbol = {0};
    AUTO_BUFFER name = {0};
    buffer_append_text(&symbol, "_Z1fI1PIiiE");
    for (const char *last = "123456789ABCDEFGHIJKLMNOPQRSTU"; *last; last++)
        buffer_printf(&symbol, "S0_IS%c_S%c_E", *last, *last);
    buffer_append_text(&symbol, "Evv");
    assert_true(demangle(buffer_text(&symbol), &name));
    assert_int_equal(name.size, MAX_NAME_LENGTH + strlen("..."));
    assert_true(text_starts_with(buffer_text(&name), "f<P<int, int>, P<P<int, int>, "));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tidying_removes_only_what_varies),
        cmocka_unit_test(symbols_of_each_language_are_demangled),
        cmocka_unit_test(a_symbol_of_several_kibibytes_is_demangled),
        cmocka_unit_test(a_name_that_doubles_thirty_times_is_cut),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
