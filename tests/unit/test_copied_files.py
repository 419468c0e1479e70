"""Which ignored files are copied from the user's checkout, and which of their values are secret."""

import json
import os
from uuid import uuid4

import pytest

from tests.support.repository import Repository
from wakeful.db.output_recorder import OutputRecorder
from wakeful.foundation.errors import InvalidError
from wakeful.foundation.secret_values import find_secret_values
from wakeful.foundation.secrets import KnownSecrets, hide_in_patch, known_secrets
from wakeful.git import copied_files
from wakeful.git.copied_files import load_copied_files
from wakeful.git.mirror import Mirror
from wakeful.settings import Settings
from wakeful_cli.client.copy_advice import suggest_copy

TOKEN = "q7Zk3v9Qw" + "X7Lm2sYt8nC4dJ6h"
IGNORE = ".env*\nnode_modules/\nprivate/\n*.local\n"


@pytest.fixture(autouse=True)
def forget_secrets():
    yield
    known_secrets.__init__()


class Checkout(Repository):
    def __init__(self, folder):
        super().__init__(folder / "my shop")
        self.commit({".gitignore": IGNORE})
        self.mirror = Mirror(folder / "project/mirror.git", str(self.path))

    def write(self, *names, text="A=1\n"):
        for name in names:
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_bytes(text.encode())

    async def load(self, *copy):
        base = (await self.mirror.fetch())["main"]
        return await load_copied_files(self.mirror, Settings(copy=copy), base)


@pytest.fixture
def checkout(tmp_path):
    return Checkout(tmp_path)


async def test_file_is_copied_only_if_it_matches_and_git_ignores_it(checkout):
    checkout.write(".env", ".env.prod", "api/.env", "new/.env", "new/notes.txt", "untracked.txt")
    checkout.write("node_modules/dep/.env", "private/keys/a.pem", "private/b.txt", "a.local")
    patterns = "\ufeff.env*\r\n# Not this one\r\n!.env.prod\r\n*.txt\r\nREADME.md\r\n"
    checkout.write(".worktreeinclude", text=patterns)

    assert (await checkout.load()).paths == (".env", "api/.env", "new/.env")
    more = await checkout.load("./a.local", "!api/.env", "private/keys/*.pem", "!*.txt")
    assert more.paths == (".env", "a.local", "new/.env", "private/keys/a.pem")
    assert "private/keys/a.pem" in (await checkout.load("private")).paths


async def test_another_worktree_inside_the_checkout_is_not_searched(checkout):
    checkout.git("worktree", "add", "--detach", "private/other")
    checkout.write("private/other/.env", "private/.env")

    assert (await checkout.load("private/", ".env")).paths == ("private/.env",)


async def test_link_out_of_the_users_checkout_is_left_out(checkout, tmp_path):
    (tmp_path / "outside").write_text("A=2\n")
    checkout.write("a.local")
    links = {".env": "a.local", ".env.out": "../outside", ".env.git": ".git/config"}
    for name, target in (links | {".env.up": "..", ".env.loop": ".env.loop"}).items():
        (checkout.path / name).symlink_to(target)
    os.mkfifo(checkout.path / ".env.pipe")

    copied = await checkout.load(".env*")

    assert [(file.path, file.content) for file in copied.files] == [(".env", b"A=1\n")]
    assert '".env.git", ".env.loop", ".env.out", ".env.up"' in copied.warnings[0]


async def test_copying_follows_no_link_and_keeps_a_script_executable(checkout, tmp_path):
    checkout.write(".env", "api/.env", "web/run.local")
    (checkout.path / "web/run.local").chmod(0o755)
    tree, outside = tmp_path / "tree", tmp_path / "outside"
    tree.mkdir()
    outside.mkdir()
    (tree / "api").symlink_to(outside)
    (tree / ".env").symlink_to(outside / "made")
    copied = await checkout.load(".env", "*.local")

    copied.write_into(tree)

    assert list(outside.iterdir()) == []
    assert os.access(tree / "web/run.local", os.X_OK)
    assert not copied.are_intact_in(tree)


@pytest.mark.parametrize(("limit", "message"), [("MAX_FILES", "Over 2 files"), ("MAX_BYTES", "MB")])
async def test_too_much_is_refused(checkout, monkeypatch, limit, message):
    monkeypatch.setattr(copied_files, limit, 2)
    checkout.write(".env", *(f"node_modules/{name}" for name in "abc"))
    checkout.write(".env", text="")
    checkout.write(".worktreeinclude", text=".env\nnode_modules/\n")

    with pytest.raises(InvalidError, match=f"{message}.*node_modules/"):
        await checkout.load()
    assert (await checkout.load("!node_modules/")).paths == (".env",)


async def test_pattern_that_is_invalid_or_matches_nothing_is_reported(checkout):
    assert "matches no file" in (await checkout.load(".evn")).warnings[0]
    with pytest.raises(InvalidError, match="Correct it"):
        await checkout.load("!")


async def test_host_without_the_users_checkout_says_so(checkout, tmp_path):
    checkout.commit({".worktreeinclude": ".env\n"})
    checkout.git("clone", "--bare", ".", str(tmp_path / "bare.git"))
    checkout.mirror = Mirror(tmp_path / "other/mirror.git", str(tmp_path / "bare.git"))

    assert "does not have your checkout" in (await checkout.load()).warnings[0]
    with pytest.raises(InvalidError, match="does not have your checkout"):
        await checkout.load(".env")


async def test_value_that_base_contains_is_no_secret(checkout):
    checkout.commit({"compose.yaml": "password: shop-dev\n"})
    checkout.write(".env", text=f"DB_PASSWORD=shop-dev\nAPI_KEY={TOKEN}\n")

    assert (await checkout.load(".env")).secrets == {TOKEN: "API_KEY"}


async def test_a_database_that_is_not_only_for_tests_is_warned_of(checkout):
    checkout.write(".env", ".env.test", text="DATABASE_URL=postgresql+psycopg://localhost/shop\n")
    checkout.write(".env.local", text="# DB_HOST=localhost\nDATABASE_URL=sqlite:///shop.db\n")

    (warning,) = (await checkout.load(".env*")).warnings
    assert warning.startswith('A database server is named in ".env". ')


def test_doctor_suggests_copy_until_the_user_has_chosen(checkout):
    assert suggest_copy(checkout.path, Settings()) is None
    checkout.write(".env", ".env.production", "node_modules/dep/.env")

    assert 'copy = [".env"]' in suggest_copy(checkout.path, Settings())
    assert suggest_copy(checkout.path, Settings(copy=(".env",))) is None


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_env_file_gives_its_secrets_and_no_ordinary_value(encoding):
    lines = [
        "export DB_PASSWORD='two words#1' # the staging one",
        'SECRET_KEY_BASE="sunshine"',
        "DATABASE_URL=postgres://shop:p%40ss-w0rd@localhost:5432/shop",
        f"HOOK=https://chat.example.com/hooks/{TOKEN}",
        "# OLD_URL=redis://:f0rmer-one@cache",
        "MAIL_PASS: in-yaml-f0rm",
        *("DEBUG=true", "HOST=localhost", "USE_AUTH=enabled", "PORT=5432", "REGION=eu-central-1"),
        *("TOKEN_URL=https://example.com/token", "TLS_KEY=./certs/dev.key", "API_KEY=<your key>"),
        *("PG_PASSWORD=postgres", "KEYBOARD=english", "OTHER_TOKEN=${API_KEY}", "EMPTY_KEY="),
    ]

    assert find_secret_values("api/.env.local", "\r\n".join(lines).encode(encoding)) == {
        "two words#1": "DB_PASSWORD",
        "sunshine": "SECRET_KEY_BASE",
        "p%40ss-w0rd": "DATABASE_URL",
        "p@ss-w0rd": "DATABASE_URL",
        TOKEN: "HOOK",
        "f0rmer-one": "OLD_URL",
        "in-yaml-f0rm": "MAIL_PASS",
    }


@pytest.mark.parametrize(
    ("line", "secret"),
    [
        ("API_KEY_PROD={}", "tulip-garden"),
        ("GITHUB_TOKEN_READ={}", "Tulip-garden"),
        ("DB_PASS_ADMIN={}", "tulip4garden"),
        ("AWS_SECRET={}", "/aBcDeF/gHiJkLmN"),
        ("REMOTE=https://{}@example.com/shop", "tulip_garden_in_the_spring"),
    ],
)
def test_secret_is_found_under_a_longer_name_or_in_an_odd_form(line, secret):
    assert list(find_secret_values(".env", line.format(secret).encode())) == [secret]


def test_plain_word_under_a_doubtful_name_is_no_secret():
    lines = "SORT_KEY=created_at OAUTH=github BYPASS=always TOKEN_TYPE=Bearer KEY_ORDER=newest"

    assert find_secret_values(".env", lines.replace(" ", "\n").encode()) == {}


PEM = "-----BEGIN {0}-----\n{1}\n-----END {0}-----\n".format("PRIVATE" + " KEY", TOKEN)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("account.json", json.dumps({"project": "shop-production", "private_key": PEM})),
        ("local.json", json.dumps({"key": "ordinary", "clientSecret": TOKEN})),
        ("dev.pem", PEM),
        (".env", f'SIGNING="{PEM}"\n'),
        ("master.key", f"{TOKEN}\n"),
        (".npmrc", f"//registry.example.com/:_authToken={TOKEN}\n"),
        (".netrc", f"machine api.example.com\r\n  login shopper\r\n  password {TOKEN}\r\n"),
        ("_netrc", f'default login shopper password "{TOKEN}"'),
        (".pgpass", f"# host:port:database:user:password\n\\:\\:1:5432:*:shopper:{TOKEN}\n"),
        ("settings.xml", f"<id>releases</id><password>{TOKEN}</password>"),
        ("database.yml", f"test:\n  host: db.internal\n  password: {TOKEN}  # mine\n"),
        ("local_settings.py", f"SECRET_KEY = '{TOKEN}'\nAPI_KEY = os.getenv('KEY')\n"),
    ],
)
def test_other_kinds_of_file_give_their_secrets(name, text):
    assert list(find_secret_values(name, text.encode())) == [TOKEN]


def test_escaped_password_is_known_as_it_is_written_and_as_it_is_used():
    assert list(find_secret_values(".pgpass", rb"*:*:*:me:tu\:lip")) == [r"tu\:lip", "tu:lip"]


def test_secret_is_hidden_whole_cut_or_escaped_and_only_once():
    secrets = KnownSecrets()
    secrets.add({TOKEN: "API_KEY", 'say "when"': "PASSWORD", "API_KEY": "ODD"})

    hidden = secrets.hide(f'{TOKEN} {TOKEN[:13]}... "say \\"when\\"" say%20%22when%22 true')

    assert (
        hidden == '[secret API_KEY] [secret API_KEY]... "[secret PASSWORD]" [secret PASSWORD] true'
    )
    assert secrets.hide(hidden) == hidden


def test_patch_loses_only_the_secrets_that_it_adds():
    known_secrets.add({TOKEN: "API_KEY"})
    kept = f" {TOKEN}\n-{TOKEN}\n+".encode() + b"caf\xe9\r\n"

    hidden = hide_in_patch(kept + f"+{TOKEN[:14]}\n+key = {TOKEN}\r\n".encode())

    assert hidden == kept + b"+[secret API_KEY]\n+key = [secret API_KEY]\r\n"


@pytest.mark.parametrize("before", ["", "." * (64 * 1024 - 2)], ids=["short", "long"])
def test_secret_that_is_printed_in_two_pieces_is_not_stored(before):
    known_secrets.add({"open sesame": "PASSWORD"})
    recorder = OutputRecorder(uuid4(), 1, 1, None)

    recorder.write(f"{before}open ")
    recorder.write("sesame!")
    recorder.close()

    assert "".join(recorder._unnumbered) == f"{before}[secret PASSWORD]!"
