"""No credential reaches a recording's file. The tools that the commands name are all stand-ins."""

import base64
import random
import re
import shutil
import string
import uuid
from pathlib import Path

import pytest

LETTERS_AND_DIGITS = string.ascii_letters + string.digits
ALPHABETS = {
    "hex": string.digits + "abcdef",
    "HEX": string.digits + "ABCDEF",
    "lower": string.ascii_lowercase,
    "base32": string.ascii_uppercase + "234567",
    "base36": string.ascii_lowercase + string.digits,
    "base62": LETTERS_AND_DIGITS,
    "base64": LETTERS_AND_DIGITS + "+/",
    "base64url": LETTERS_AND_DIGITS + "-_",
    "ascii": LETTERS_AND_DIGITS + string.punctuation.replace("'", ""),
}
WORDS = "winter harbour falcon orange pepper marble rocket violet".split()
# So many characters of a credential in a row count as a leak.
LEAK_LENGTH = 8
COMMANDS = [
    line
    for line in Path(__file__).with_name("ci_commands.txt").read_text().splitlines()
    if line and not line.startswith("#")
]


def draw(chance, kind, length=0):
    """A credential, and the parts of it that are secret."""
    if kind == "uuid":
        text = str(uuid.UUID(int=chance.getrandbits(128), version=4))
    elif kind == "human":
        word = chance.choice([str.lower, str.title])(chance.choice(WORDS))
        text = f"{word}{chance.randrange(10, 2030)}{chance.choice(['', '!', '@'])}"
    elif kind == "jwt":
        header = base64.urlsafe_b64encode(b'{"alg":"RS256"}').decode()
        parts = [draw(chance, "base64url", size)[0] for size in (90, 43)]
        return f"{header}.eyJ{parts[0]}.{parts[1]}", parts
    elif kind == "pem":
        parts = [draw(chance, "base64", size)[0] for size in (64, 64, 64, 12)]
        armour = [f"-----{edge} PRIVATE KEY-----" for edge in ("BEGIN", "END")]
        return "\n".join([armour[0], *parts, armour[1]]), parts
    else:
        text = "".join(chance.choices(ALPHABETS[kind], k=length))
    return text, [text]


def fill(chance, line):
    """The line's environment and script, and the secrets in them."""
    drawn = {}

    def credential(match):
        if match[0] not in drawn:
            drawn[match[0]] = draw(chance, match[1], int(match[2] or 0))
        return drawn[match[0]][0]

    variable, _, script = line.rpartition(" => ")
    placeholder = rf"<({'|'.join([*ALPHABETS, 'uuid', 'human', 'jwt', 'pem'])})(?::(\d+))?>"
    variable, script = (re.sub(placeholder, credential, text) for text in (variable, script))
    assert drawn, line
    env = dict([variable.split("=", 1)] if variable else [])
    secrets = [part for _, parts in drawn.values() for part in parts]
    # The groups of a serial number are each too short to count, so they count together too.
    for groups in re.finditer(rf"{placeholder}([.-]{placeholder})+", line):
        secrets.append(re.sub(placeholder, credential, groups[0]))
    return env, script, secrets


def leaks(secrets, stored):
    assert max(map(len, secrets)) >= LEAK_LENGTH, "none is long enough to be found"
    pieces = {
        text[at : at + LEAK_LENGTH] for text in secrets for at in range(len(text) - LEAK_LENGTH + 1)
    }
    return sorted(piece for piece in pieces if piece.encode() in stored)


def stand_ins(work, script):
    """A folder for PATH, in which every word of the script names a program that does nothing."""
    folder = work.path / "stand-ins"
    folder.mkdir()
    for word in set(re.findall(r"(?:^|[|;&(] ?)([\w+-][\w.+-]*)", script)):
        (folder / word).symlink_to(shutil.which("true"))
    for name in re.findall(r"^\./\S+", script):
        work.write(name, "#!/bin/sh\n", 0o755)
    return folder


@pytest.mark.parametrize("line", COMMANDS, ids=[line[:24] for line in COMMANDS])
def test_a_ci_command_leaks_nothing(work, line):
    # From a file, only the programs' own arguments show. With -c, the script shows too. The two
    # get different credentials, so that neither gives the other's away.
    chance = random.Random(line)
    env, script, secrets = fill(chance, line)
    _, inline, inline_secrets = (env, script, []) if env else fill(chance, line)
    work.write("step.sh", script)
    work.write("inline.sh", inline)
    bash = shutil.which("bash")
    both = f'PATH={stand_ins(work, script)}; {bash} step.sh && {bash} -c "$(<inline.sh)"'
    work.run(*work.wrap(bash, "-c", both), env=env)
    assert not leaks(secrets + inline_secrets, work.recording.read_bytes())
    assert work.query("SELECT 1 FROM command_line WHERE command LIKE '%***%'")


def test_a_secret_is_masked_in_the_rows_stored_before_it_was_known(exact):
    exact.write("deploy.sh", 'DB_PASSWORD="$1" exec sleep 0')
    # Enough text, and time, for the first rows to be committed and their page to be split.
    filler = "/bin/echo $(seq -f %090.0f 3000); sleep 0.5"
    script = f'mkdir "$0"; cd "$0"; {filler}; sh ../deploy.sh "$0"'
    password = "plainlyfakewords"
    options = ["-q", "--label", f"note={password}"]
    exact.run(*exact.wrap("sh", "-c", script, password, options=options))
    assert not leaks([password], exact.recording.read_bytes())
    assert exact.query("PRAGMA integrity_check") == [("ok",)]
    assert exact.report()["labels"] == {"note": "*" * len(password)}


def test_labels_directories_and_response_files_are_masked(exact):
    chance = random.Random(1)
    token, key, label = (draw(chance, "base62", 24)[0] for _ in range(3))
    run, commit = draw(chance, "uuid")[0], draw(chance, "hex", 40)[0]
    exact.write(f"{token}/flags", f"-DAPI_KEY={key} -DOTHER={token} -DTOKEN_MAX=4")
    (exact.path / token / "gcc").symlink_to(shutil.which("true"))
    labels = {"note": label, "password": "1", "run": run, "commit": commit}
    options = ["-q", *(f"--label={name}={value}" for name, value in labels.items())]
    command = exact.wrap("sh", "-c", "./gcc @flags; sleep 0.2", options=options)
    exact.run(*command, env={"ANY": token}, cwd=exact.path / token)
    stored = exact.recording.read_bytes()
    assert not leaks([token, key, label], stored) and b"-DTOKEN_MAX=4" in stored
    assert exact.report()["labels"] == {**labels, "note": "***", "password": "***"}
