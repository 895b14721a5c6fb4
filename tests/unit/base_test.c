#include "base/display.h"
#include "unit.h"

static void text_cannot_drive_a_terminal(void **state)
{
    (void)state;
    AUTO_ARENA struct arena arena = {0};

    assert_string_equal(display_text(&arena, "a\x1b[2J\n\x7f"), "a\\x1b[2J\\n\\x7f");
    assert_string_equal(display_text(&arena, "\xc2\x9b \xe2\x80\xae \xff"), "\\u009b \\u202e \\xff");
    assert_string_equal(display_text(&arena, "na\xc3\xafve"), "na\xc3\xafve");
}

static void json_text_is_always_utf8(void **state)
{
    (void)state;
    AUTO_ARENA struct arena arena = {0};

    assert_string_equal(display_utf8(&arena, "\xc3\xaf\xc3", 3), "\xc3\xaf\xef\xbf\xbd");
    assert_string_equal(display_utf8(&arena, "\xc0\xaf", 2), "\xef\xbf\xbd\xef\xbf\xbd");
}

static void shell_words_are_quoted_only_when_needed(void **state)
{
    (void)state;
    AUTO_ARENA struct arena arena = {0};

    assert_string_equal(display_shell_word(&arena, "--bind=/a"), "--bind=/a");
    assert_string_equal(display_shell_word(&arena, ""), "''");
    assert_string_equal(display_shell_word(&arena, "it's $x"), "'it'\\''s $x'");
    assert_string_equal(display_shell_word(&arena, "a\n'\\"), "$'a\\n\\'\\\\'");
}

static void lists_keep_their_items_as_they_grow(void **state)
{
    (void)state;
    AUTO_ARENA struct arena arena = {0};
    LIST(size_t) list = {0};

    for (size_t i = 0; i < 10000; i++)
        LIST_PUSH(&arena, &list, i * 3);
    for (size_t i = 0; i < 10000; i++)
        assert_int_equal(list.items[i], i * 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_cannot_drive_a_terminal),
        cmocka_unit_test(json_text_is_always_utf8),
        cmocka_unit_test(shell_words_are_quoted_only_when_needed),
        cmocka_unit_test(lists_keep_their_items_as_they_grow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
