#include "recording/write/secrets/secrets.h"

#include <string.h>

#include "recording/model/words.h"
#include "tests/unit/unit.h"

#define BASE36 G_CSET_a_2_z G_CSET_DIGITS
#define BASE62 BASE36 G_CSET_A_2_Z
#define HEX G_CSET_DIGITS "abcdef"

static char *drawn(GRand *random, const char *alphabet, int length)
{
    char *text = g_malloc0((size_t)length + 1);
    for (int i = 0; i < length; i++)
        text[i] = alphabet[g_rand_int_range(random, 0, (int)strlen(alphabet))];
    return text;
}

/* In the cases below, "|" ends an argument, and these stand for random text. */
static GString *filled(const char *text)
{
    static const struct {
        const char *name, *alphabet;
        int length;
    } PLACEHOLDERS[] = {{"<token>", BASE62, 28}, {"<8>", HEX, 8},   {"<4>", HEX, 4},
                        {"<12>", HEX, 12},       {"<16>", HEX, 16}, {"<32>", HEX, 32},
                        {"<40>", HEX, 40},       {"<64>", HEX, 64}, {"<base36>", BASE36, 32}};
    GString *result = g_string_new(text);
    g_string_replace(result, "<uuid>", "<8>-<4>-<4>-<4>-<12>", 0);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t i = 0; i < G_N_ELEMENTS(PLACEHOLDERS); i++) {
        g_autofree char *value = drawn(random, PLACEHOLDERS[i].alphabet, PLACEHOLDERS[i].length);
        g_string_replace(result, PLACEHOLDERS[i].name, value, 0);
    }
    return result;
}

static char *masked(Secrets *secrets, const char *words)
{
    GString *text = filled(words);
    g_strdelimit(text->str, "|", WORD_END);
    secrets_mask_command(secrets, text);
    return g_strdelimit(g_string_free(text, false), "\x1f", '|');
}

static void assert_masked(const char *variable, const char *words, const char *expected)
{
    g_autoptr(Secrets) secrets = secrets_new();
    g_autoptr(GString) assignment = filled(variable);
    g_autoptr(GString) wanted = filled(expected);
    secrets_learn(secrets, assignment->str);
    g_autofree char *result = masked(secrets, words);
    assert_string_equal(result, wanted->str);
}

/* In each case, what must be masked stands between "«" and "»". */
static void assert_cases(const char *variable, const char *const *cases)
{
    g_autoptr(GRegex) secret = g_regex_new("«.*?»", G_REGEX_DOTALL, 0, nullptr);
    for (; *cases != nullptr; cases++) {
        g_autoptr(GString) words = g_string_new(*cases);
        g_string_replace(words, "«", "", 0);
        g_string_replace(words, "»", "", 0);
        g_autofree char *expected =
            g_regex_replace_literal(secret, *cases, -1, 0, "***", 0, nullptr);
        assert_masked(variable, words->str, expected);
    }
}

#define CASES(variable, ...) assert_cases(variable, (const char *const[]){__VA_ARGS__, nullptr})

// clang-format off
TEST(a_value_under_a_secret_name_is_masked_whatever_it_looks_like)
{
    CASES("",
          "make|TOKEN=«abc»|all|",
          "make|GH_TOKEN2=«abc»|PGPASSWORD=«1»|PASSWORD_STAGING=«abc»|STRIPE_KEY=«abc»|",
          "env|DB_PASSWORD=«two words»|make|",
          "tool|--password|«abc»|x|--password|«-abc»|--password|«/etc/passwd»|",
          "tool|--api-key=«true»|-keypass|«abc»|-PsigningKey=«abc»|-Password|«abc»|",
          "cc|-DAPI_KEY=«\"abc\"»|-DAPI_KEY=«1»|-D|SECRET=«abc»|a.c|",
          "cmake|-DSIGNING_KEY:STRING=«abc»|.|",
          "npm|--//host/:_authToken=«abc»|",
          "npm|config|set|//host/:_authToken|«abc»|",
          "aws|set|aws_secret_access_key|«abc»|",
          "x|Server=a;Pwd=«a;bc»;Port=1|",
          "curl|https://host/?access_token=«abc»&page=2|",
          "curl|-H|Authorization: Bearer «abc»|-H|X-Api-Key: «a b»|-H|Cookie: «a=b; c=d»|url|",
          "curl|-d|{\"password\": \"«abc»\"}|-d|{\"a\":\"b\",\"token\":\"«abc»\",\"c\":1}|",
          "echo|<password>«abc»</password>|",
          "openssl|-passin|«pass:abc»|");
}

TEST(a_password_is_known_by_its_place)
{
    CASES("",
          "git|https://me:«a/b»@host/|https://me:«p@ss»@host/a@b|https://«<40>»@host|",
          "curl|-u|me:«a b»|-sSu|me:«abc»|-ume:«abc»|--user=me:«1234»|-u|«abc»:|url|",
          "curl|-u|a,password:«x»|-u|token:«abc»|",
          "sshpass|-p|«abc»|ssh|-p|22|",
          "docker|exec|db|mysql|-p«abc»|",
          "docker|login|-p|«abc»|",
          "signtool|sign|/p|«abc»|",
          "unknown|-u|me|-p|«hunter2»|");
}

TEST(scripts_are_read_as_a_shell_reads_them)
{
    CASES("",
          "sh|-c|TOKEN=«abc» make; ls|",
          "sh|-ceu|TOKEN=«abc» make a:b|",
          "git|-c|user.password=«a b;c»|",
          "sh|-ec|x --password '«a b»' y|",
          "sh|-c|x '--password' \\\n\t «abc» y|",
          "sh|-c|env \"PASSWORD=«a b»\" x|",
          "sh|-c|curl -u 'me:«a b»' -H 'Authorization: Basic «abc»' url|",
          "sh|-c|x 'Authorization: Bearer \\\n «abc»'|",
          "sh|-c|# don't\nx --password '«a b»'|",
          "sh|-c|ssh host \"x --password \\\"«a b»\\\" y\"|",
          "sh|-c|x --password \"$PW\" TOKEN=$(cat file) --token '«$ecret»'|",
          "sh|-c|TOKEN='«0123abcd»'; x «0123abcd»|",
          "python|-c|run([\"--token\", \"«abc»\"]); password = '«abc»'|");
}

TEST(what_looks_like_a_credential_is_masked_whatever_precedes_it)
{
    CASES("",
          "x|«<token>»|--any=«<base36>»|-z«<token>»|a,«<32>»,b|«<64>»|«<uuid>»|",
          "x|«sk_test_<token>»|«sk-<32>»|«abc_<40>»|«<token>/<token>==»|",
          "x|«Plainly4Fake!»|",
          "curl|https://host/hook/«<token>»|https://host/?q=«<token>%2B<token>»|",
          "cc|-DANY=«ghp_plainlyfakeplainlyfake»|",
          "x|-----BEGIN FAKE PRIVATE KEY-----«\nplainly\nfake\n»-----END FAKE PRIVATE KEY-----|",
          "x|-----BEGIN|PRIVATE|KEY-----|«plainly»|«fake»|-----END|PRIVATE|KEY-----|");
}

TEST(forty_hex_digits_are_a_commit_unless_something_says_otherwise)
{
    CASES("",
          "git|log|-p|<40>|<40>..<40>|<64>|",
          "./release|<40>|--base=<40>|app:<40>|app-<40>|",
          "mvn|-Dsonar.login=«<40>»|",
          "x|login|--again|«<40>»|",
          "x|-t|«<40>»|");
}

TEST(only_names_count_in_a_compile)
{
    CASES("",
          "gcc|-DSEED=<token>|-frandom-seed=<32>|-DSTRIPE_KEY=«abc»|",
          "sh|-c|A=1 nice gcc -DSEED=<token> a.c && x «<token>»|",
          "/go/pkg/tool/link|-buildid=<token>/<token>|packagefile|go/token=/tmp/b1/_pkg_.a|",
          "pip-compile|«<token>»|",
          "mvn|compile|«<token>»|");
}

TEST(ordinary_commands_are_left_alone)
{
    CASES("PWD=/src",
          "gcc|-o|login|-pthread|-pipe|-DTOKEN_MAX=4|-DHAVE_PTHREAD_KEY=1|-Rpass=inline|",
          "libtool|--mode=link|gcc|-o|mysql|-pthread|-o|login|-p|a.o|",
          "cc|-c|token.c|-o|password.o|-DKBUILD_MODNAME=\"secret\"|-DUSE_TOKEN|main.c|",
          "cc|-DTOKENIZER=1|-DHAVE_PWD_H=1|-DTOKEN_TYPE=uint32_t|-Itoken|a.c|-lsecret|b.o|",
          "rustc|--extern|cookie=deps/libcookie-9f.rmeta|--extern|token=deps/libtoken.rlib|",
          "configure|--enable-password-check|CFLAGS=-O2|--no-password|c.o|--with-libsecret=no|",
          "cmake|-DAPP_USE_SECRET=ON|-DPASSWORD_MIN_LENGTH=1024|",
          "cargo|test|token::tests|-p|login|-p|sha2|",
          "npm|run|token:refresh|",
          "docker|run|-u|1000:1000|-u|node:node|--name|mysql|-p|80:80|image@sha256:<64>|",
          "docker|login|--password-stdin|host|",
          "make|CACHE_KEY=linux-<64>|--jobserver-auth=fifo:/tmp/GMfifo1|BUILD_ID=<uuid>|",
          "meson|-Dauth=enabled|-Dlibsecret=disabled|PyJWT==2.8.0|-Dtest=ProviderTest#shouldReject2FA|",
          "date|-u|+%H:%M|",
          "sed|s%@OUTPUT@%addr2line%g|NixOS/nixpkgs/<40>|",
          "sort|--key=2|-u|list|",
          "tool|--token-file|/run/token|--sha256|<64>|1700000000000000000000000|20240131T120000Z|",
          "git|ssh://git@host:22/repo|v1.0-2-g<12>|",
          "curl|https://host:8080/a@b|https://host/ab/<64>/a.whl|",
          "cp|token.c|build64|/tmp/<token>|/nix/store/<base36>-gcc|out/<uuid>|<token>.o|serde-<16>|",
          "nm|_ZNSt3__112basic_stringIcNS_11char_traitsIcEENS_9allocatorIcEEED1Ev|",
          "make|x86_64-pc-linux-gnu|aarch64_be-none-elf|RelWithDebInfo|testHttp2GoAwayFrame|",
          "sh|-c|PWD=/src; mkdir -p Build2024; echo '<64>  a.tar' > sums; rm tmp.XXXXXXXXXX|",
          "sed|y/" G_CSET_a_2_z "/" G_CSET_A_2_Z "/|s/[^A-Za-z0-9_]/_/g|",
          "grep|-e|-----BEGIN PRIVATE KEY-----|file|");
}

TEST(the_value_of_a_variable_is_masked_wherever_it_appears)
{
    CASES("NPM_TOKEN=0123abcd", "x|a«0123abcd»z|");
    CASES("DB_PASS=root", "x|«root»|chroot|");
    CASES("SSHPASS=four plain words here", "x|«four»|«plain»|«words»|«here»|");
    CASES("ANY=<token>", "gcc|-DA=«<token>»|/a/«<token>».o|");
    CASES("ANY=<32>", "gcc|-DA=«<32>»|/a/<32>.o|");
    CASES("ANY=Plainly4Fake!", "gcc|-DA=«Plainly4Fake!»|");
    CASES("DATABASE_URL=postgres://me:hunter22@db/app", "x|«hunter22»|postgres|");
    CASES("NEXUS_CREDS=deployer:hunter22", "x|deployer|«hunter22»|");
}

TEST(a_variable_that_holds_no_secret_changes_nothing)
{
    CASES("DB_PASS=test", "cc|test/a.c|src/test|test.c|unit_test|");
    CASES("USE_TOKEN=true", "true|");
    CASES("SSH_KEY=/usr", "ls|/usr|");
    CASES("TOKEN_SRC=lexer.c", "gcc|-c|lexer.c|");
    CASES("MAKEFLAGS= -- TOKEN_SRC=lexer.c", "gcc|-c|lexer.c|");
    CASES("GITHUB_SHA=<40>", "gcc|-DA=<40>|");
    CASES("MESSAGE=Fix password: src/a.c and token: parser", "gcc|src/a.c|parser|");
}

TEST(a_value_is_masked_in_its_quoted_and_encoded_forms)
{
    CASES("PASSWORD=a'b c\"d&é/$f",
          "x|«a'\\''b c\"d&é/$f»|",
          "x|«a\\'b\\ c\\\"d\\&é/\\$f»|",
          "x|«a%27b%20c%22d%26%C3%A9%2F%24f»|«a%27b+c%22d%26%c3%a9/$f»|",
          "x|«a'b c\\\"d\\u0026\\u00e9\\/$f»|",
          "x|«a&apos;b c&quot;d&amp;é/$f»|");
    CASES("PASSWORD=41a%42\\nb", "x|%«41a%42\\nb»|«41a%2542%5Cnb»|«41a%42\\\\nb»|");
}
// clang-format on

TEST(a_value_is_masked_in_base64_after_any_user)
{
    for (const char *login = "abcd:plainlyfake"; *login != ':'; login++) {
        g_autoptr(Secrets) secrets = secrets_new();
        secrets_learn(secrets, "PASSWORD=plainlyfake");
        g_autofree char *encoded = g_base64_encode((const guchar *)login, strlen(login));
        g_autofree char *words = g_strdup_printf("gcc|%s|", encoded);
        g_autofree char *result = masked(secrets, words);
        assert_true(strlen(result) <= strlen(words) - strlen("plainlyfake") + strlen(SECRET_MASK));
    }
}

TEST(the_start_of_a_long_value_is_masked_up_to_a_whole_character)
{
    g_autoptr(GString) start = g_string_new("a");
    for (int i = 0; i < 40; i++)
        g_string_append(start, "é");
    g_autofree char *variable = g_strconcat("PASSWORD=", start->str, "and the rest", nullptr);
    g_autoptr(Secrets) secrets = secrets_new();
    secrets_learn(secrets, variable);
    assert_true(secrets_overwrite_known(secrets, start->str));
    assert_true(g_utf8_validate(start->str, -1, nullptr));
}

TEST(a_secret_in_one_command_is_masked_in_later_ones)
{
    g_autoptr(Secrets) secrets = secrets_new();
    g_free(masked(secrets, "make|--password|hunter22|--token|all|TOKEN_SRC=lexer.c|"));
    g_autofree char *result = masked(secrets, "x|hunter22|all|lexer.c|");
    assert_string_equal(result, "x|***|all|lexer.c|");
}

TEST(the_first_and_the_latest_values_outlast_a_flood)
{
    g_autoptr(Secrets) secrets = secrets_new();
    for (int i = 0; i < 20000; i++) {
        g_autofree char *variable = g_strdup_printf("JOB_TOKEN=%d-plainly-fake", 10000 + i);
        secrets_learn(secrets, variable);
    }
    g_autofree char *before = masked(secrets, "x|10000-plainly-fake|20000-plainly-fake|");
    assert_string_equal(before, "x|***|20000-plainly-fake|");
    secrets_learn(secrets, "JOB_TOKEN=20000-plainly-fake");
    g_autofree char *after = masked(secrets, "x|20000-plainly-fake|29999-plainly-fake|");
    assert_string_equal(after, "x|***|***|");
}

TEST(hardly_any_random_token_is_missed)
{
    static const char *const ALPHABETS[] = {
        HEX, G_CSET_a_2_z, G_CSET_A_2_Z "234567", BASE36, BASE62, BASE62 "+/", BASE62 "-_"};
    enum { DRAWS = 1000, MOST_MISSED = 5 };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(Secrets) secrets = secrets_new();
    for (size_t i = 0; i < G_N_ELEMENTS(ALPHABETS); i++) {
        int missed = 0;
        for (int draw = 0; draw < DRAWS; draw++) {
            g_autofree char *token = drawn(random, ALPHABETS[i], 32);
            g_autoptr(GString) text = g_string_new(token);
            secrets_mask_command(secrets, text);
            missed += strstr(text->str, SECRET_MASK) == nullptr;
        }
        assert_in_range(missed, 0, MOST_MISSED);
    }
}

static size_t count_words(const char *words)
{
    size_t count = 0;
    for (; *words != '\0'; words++)
        count += *words == '|';
    return count;
}

TEST(no_learnt_value_survives_in_any_surroundings_and_no_word_is_lost)
{
    static const char *const PIECES[] = {"TOKEN=", "-u",  ":", "'",  "\"",      " ",
                                         "|",      "://", "@", "-c", "word",    "\\",
                                         "%",      "&",   ";", "$",  "Bearer ", "S3CR3T:V4LUE"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 2000; round++) {
        g_autoptr(Secrets) secrets = secrets_new();
        secrets_learn(secrets, "SECRET=S3CR3T:V4LUE");
        g_autoptr(GString) words = g_string_new(nullptr);
        for (int i = 0; i < 12; i++)
            g_string_append(words, PIECES[g_rand_int_range(random, 0, G_N_ELEMENTS(PIECES))]);
        g_autofree char *result = masked(secrets, words->str);
        assert_null(strstr(result, "S3CR3T"));
        assert_null(strstr(result, "V4LUE"));
        assert_int_equal(count_words(result), count_words(words->str));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_value_under_a_secret_name_is_masked_whatever_it_looks_like),
        cmocka_unit_test(a_password_is_known_by_its_place),
        cmocka_unit_test(scripts_are_read_as_a_shell_reads_them),
        cmocka_unit_test(what_looks_like_a_credential_is_masked_whatever_precedes_it),
        cmocka_unit_test(forty_hex_digits_are_a_commit_unless_something_says_otherwise),
        cmocka_unit_test(only_names_count_in_a_compile),
        cmocka_unit_test(ordinary_commands_are_left_alone),
        cmocka_unit_test(the_value_of_a_variable_is_masked_wherever_it_appears),
        cmocka_unit_test(a_variable_that_holds_no_secret_changes_nothing),
        cmocka_unit_test(a_value_is_masked_in_its_quoted_and_encoded_forms),
        cmocka_unit_test(a_value_is_masked_in_base64_after_any_user),
        cmocka_unit_test(the_start_of_a_long_value_is_masked_up_to_a_whole_character),
        cmocka_unit_test(a_secret_in_one_command_is_masked_in_later_ones),
        cmocka_unit_test(the_first_and_the_latest_values_outlast_a_flood),
        cmocka_unit_test(hardly_any_random_token_is_missed),
        cmocka_unit_test(no_learnt_value_survives_in_any_surroundings_and_no_word_is_lost),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
