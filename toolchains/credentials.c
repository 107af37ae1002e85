#include "toolchains/credentials.h"

#include <glib.h>
#include <string.h>

#include "base/paths.h"
#include "base/word_lists.h"

#define PASSWORD(word, letters) {word, letters, .joins_value = false},
#define JOINED(word, letters) {word, letters, .joins_value = true},
#define BARE(word) {word, "", .has_bare_password = true},
#define IDS(word) {word, "", .has_object_ids = true},

// clang-format off
static const CredentialUse USES[] = {
    PASSWORD("login", "p") PASSWORD("twine", "p") PASSWORD("signtool", "p")
    PASSWORD("signtool.exe", "p") PASSWORD("security", "pPw") PASSWORD("enc", "kK")
    PASSWORD("nuget", "kp") PASSWORD("zip", "P") PASSWORD("unzip", "P") PASSWORD("redis-cli", "a")
    PASSWORD("sqlcmd", "P") PASSWORD("mongo", "p") PASSWORD("mongosh", "p")
    PASSWORD("mongodump", "p") PASSWORD("mongorestore", "p") PASSWORD("ldapsearch", "w")
    PASSWORD("ldapadd", "w") PASSWORD("ldapmodify", "w") PASSWORD("ssh-keygen", "NP")
    PASSWORD("altool", "p") PASSWORD("ipmitool", "P") PASSWORD("http", "a")
    JOINED("sshpass", "p") JOINED("mysql", "p") JOINED("mysqldump", "p") JOINED("mysqladmin", "p")
    JOINED("mariadb", "p") JOINED("7z", "p") JOINED("7za", "p") JOINED("unrar", "p")
    BARE("htpasswd") BARE("sqlplus") BARE("expdp") BARE("impdp") BARE("add_user")
    BARE("IDENTIFIED") BARE("identified") BARE("steamcmd")
    /* These end what an earlier word began, as in `docker run image curl -u`. */
    PASSWORD("curl", "") PASSWORD("ssh", "")
    IDS("git") IDS("hg") IDS("docker") IDS("docker-compose") IDS("podman") IDS("buildah")
    IDS("nerdctl")
};
// clang-format on

static const char *const TOKEN_PREFIXES[] = {
    "ghp_",  "gho_",  "ghs_", "ghu_",     "github_pat_", "glpat-",
    "xoxb-", "xoxp-", "AKIA", "pypi-AgE", "eyJ" /* a JWT: base64 of JSON */};

const CredentialUse *credential_use(const char *word)
{
    /* Most words are the names of files, and need no search. */
    const char *dot = strchr(word, '.');
    if (dot != nullptr && strcmp(dot, ".exe") != 0)
        return nullptr;
    for (size_t i = 0; i < G_N_ELEMENTS(USES); i++) {
        if (*USES[i].word == *word && strcmp(USES[i].word, word) == 0)
            return &USES[i];
    }
    return nullptr;
}

bool starts_like_known_token(const char *text, size_t length)
{
    enum { MIN_PREFIXED_LENGTH = 20 };
    for (size_t i = 0; length >= MIN_PREFIXED_LENGTH && i < G_N_ELEMENTS(TOKEN_PREFIXES); i++) {
        const char *prefix = TOKEN_PREFIXES[i];
        if (*prefix == *text && strncmp(text, prefix, strlen(prefix)) == 0)
            return true;
    }
    return false;
}

bool runs_its_arguments(const char *program)
{
    return is_listed(path_name(program), "env nice time exec command sudo if then else do { !");
}
