#include "recording/secrets.h"

#include "recording/words.h"
#include "tests/unit/unit.h"

/* "|" stands for the end of an argument. */
static char *masked(Secrets *secrets, const char *words)
{
    GString *text = g_string_new(words);
    g_strdelimit(text->str, "|", WORD_END);
    secrets_mask(secrets, text);
    return g_strdelimit(g_string_free(text, false), "\x1f", '|');
}

static void assert_masked(const char *variable, const char *words, const char *expected)
{
    g_autoptr(Secrets) secrets = secrets_new();
    secrets_learn(secrets, variable);
    g_autofree char *result = masked(secrets, words);
    assert_string_equal(result, expected);
}

TEST(each_form_of_secret_is_masked)
{
    static const char *const CASES[][2] = {
        {"sh|-c|x --password \\\n\t abc y|", "sh|-c|x --password \\\n\t *** y|"},
        {"sh|-c|x -u \\\n me:abc y|", "sh|-c|x -u \\\n me:*** y|"},
        {"sh|-c|x 'Authorization: Bearer \\\n abc'|", "sh|-c|x 'Authorization: Bearer \\\n ***'|"},
        {"sh|-c|x '--password' 'abc' y|", "sh|-c|x '--password' *** y|"},
        {"python|-c|run([\"--token\", \"abc\"])|", "python|-c|run([\"--token\", ***)|"},
        {"tool|--password|-abc|", "tool|--password|***|"},
        {"git|https://me:a/b@host/|", "git|https://me:***@host/|"},
        {"aws|set|aws_secret_access_key|abc|", "aws|set|aws_secret_access_key|***|"},
        {"x|Server=a;Pwd=abc;|", "x|Server=a;Pwd=***;|"},
        {"curl|host?sig=abc|", "curl|host?sig=***|"},
        {"echo|<password>abc</password>|", "echo|<password>***</password>|"},
        {"make|TOKEN=abc|all|", "make|TOKEN=***|all|"},
        {"env|DB_PASSWORD=two words|make|", "env|DB_PASSWORD=***|make|"},
        {"tool|--password|abc|x|", "tool|--password|***|x|"},
        {"tool|--api-key=abc|", "tool|--api-key=***|"},
        {"cc|-DAPI_KEY=\"abc\"|a.c|", "cc|-DAPI_KEY=***|a.c|"},
        {"cc|-D|SECRET=abc|a.c|", "cc|-D|SECRET=***|a.c|"},
        {"cmake|-DSIGNING_KEY:STRING=abc|.|", "cmake|-DSIGNING_KEY:STRING=***|.|"},
        {"git|https://me:p@ss@host/a@b|", "git|https://me:***@host/a@b|"},
        {"git|https://0123456789abcdef01234567@host|", "git|https://***@host|"},
        {"curl|https://host/?access_token=abc|", "curl|https://host/?access_token=***|"},
        {"curl|-u|me:a b|url|", "curl|-u|me:***|url|"},
        {"curl|-sSu|me:abc|-ume:abc|", "curl|-sSu|me:***|-ume:***|"},
        {"curl|--user=me:abc|", "curl|--user=me:***|"},
        {"curl|-H|Authorization: Bearer abc|url|", "curl|-H|Authorization: Bearer ***|url|"},
        {"curl|-H|X-Api-Key: abc|", "curl|-H|X-Api-Key: ***|"},
        {"curl|-d|{\"password\": \"abc\"}|", "curl|-d|{\"password\": \"***\"}|"},
        {"npm|--//host/:_authToken=abc|", "npm|--//host/:_authToken=***|"},
        {"sshpass|-p|abc|ssh|", "sshpass|-p|***|ssh|"},
        {"mysql|-pabc|", "mysql|-p***|"},
        {"echo|ghp_0123456789abcdefghij|", "echo|***|"},
        {"sh|-c|TOKEN=abc make; ls|", "sh|-c|TOKEN=*** make; ls|"},
        {"sh|-ec|x --password 'a b' y|", "sh|-ec|x --password *** y|"},
        {"sh|-c|env \"PASSWORD=a b\" x|", "sh|-c|env \"PASSWORD=***\" x|"},
        {"sh|-c|curl -u me:abc url|", "sh|-c|curl -u me:*** url|"},
        {"sh|-c|curl -u 'me:a b' url|", "sh|-c|curl -u 'me:*** url|"},
        {"sh|-c|curl -H 'Authorization: Basic abc' x|",
         "sh|-c|curl -H 'Authorization: Basic ***' x|"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++)
        assert_masked("", CASES[i][0], CASES[i][1]);
}

TEST(ordinary_commands_are_left_alone)
{
    static const char *const CASES[] = {
        "cc|-c|token.c|-o|password.o|-DKBUILD_MODNAME=\"secret\"|",
        "cc|-DUSE_TOKEN|main.c|",
        "cc|-DTOKENIZER=1|-DHAVE_PWD_H=1|-pipe|-fno-gnu|a.c|",
        "cc|-Itoken|a.c|-lsecret|b.o|--no-password|c.o|",
        "curl|https://host:8080/a@b|",
        "make|CACHE_KEY=linux|",
        "sort|--key=2|-u|list|",
        "docker|login|--password-stdin|host|",
        "tool|--token-file|/run/token|",
        "git|ssh://git@host:22/repo|",
        "sh|-c|PWD=/src; mkdir -p out|",
        "cargo|build|-p|login|",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++)
        assert_masked("PWD=/src", CASES[i], CASES[i]);
}

TEST(a_secret_variable_is_masked_wherever_its_value_appears)
{
    assert_masked("NPM_TOKEN=0123abcd", "x|a0123abcdz|", "x|a***z|");
    assert_masked("DB_PASS=root", "x|root|chroot|", "x|***|chroot|");
    assert_masked("DB_PASS=test", "cc|test/a.c|src/test|test.c|", "cc|test/a.c|src/test|test.c|");
    assert_masked("USE_TOKEN=true", "true|", "true|");
    assert_masked("SSH_KEY=/usr", "ls|/usr|", "ls|/usr|");
    assert_masked("", "sh|-c|TOKEN='0123abcd'; x 0123abcd|", "sh|-c|TOKEN=***; x ***|");
}

TEST(no_learnt_value_survives_in_any_surroundings)
{
    static const char *const PIECES[] = {"TOKEN=", "-u", ":",       "'",           "\"",
                                         " ",      "|",  "://",     "@",           "-c",
                                         "word",   "\\", "Bearer ", "S3CR3T:V4LUE"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 2000; round++) {
        g_autoptr(Secrets) secrets = secrets_new();
        secrets_learn(secrets, "SECRET=S3CR3T:V4LUE");
        g_autoptr(GString) words = g_string_new(NULL);
        for (int i = 0; i < 12; i++)
            g_string_append(words, PIECES[g_rand_int_range(random, 0, G_N_ELEMENTS(PIECES))]);
        g_autofree char *result = masked(secrets, words->str);
        assert_null(strstr(result, "S3CR3T"));
        assert_null(strstr(result, "V4LUE"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_form_of_secret_is_masked),
        cmocka_unit_test(ordinary_commands_are_left_alone),
        cmocka_unit_test(a_secret_variable_is_masked_wherever_its_value_appears),
        cmocka_unit_test(no_learnt_value_survives_in_any_surroundings),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
