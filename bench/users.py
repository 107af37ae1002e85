"""The users that builds are recorded as, and the words that run a command as each."""

NOBODY = 65534
AS_USER: dict[str, list[str]] = {
    "root": [],
    "unprivileged": ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"],
}
