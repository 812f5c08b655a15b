#include "tests/unit/testing.h"

#include "base/array.h"

static ARRAY(struct CMUnitTest) tests;

void test_register(struct CMUnitTest test)
{
    array_push(&tests, test);
}

int main(int argc, char **argv)
{
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return !tests.count || _cmocka_run_group_tests(argv[0], tests.items, tests.count, NULL, NULL);
}
