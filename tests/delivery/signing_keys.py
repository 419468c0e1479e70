"""Real keys for tests of signing, in a git configuration of the test's own."""

import os
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

USER = "Ada Byron <ada@example.com>"


def run(*command, **options):
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout


class GitUser:
    """A person with a global git configuration, which is empty except for their identity."""

    def __init__(self, folder, monkeypatch):
        self.folder, self.monkeypatch = folder / "ada", monkeypatch
        self.folder.mkdir()
        self.key = self.folder / "key"
        for name in list(os.environ):
            if name.startswith(
                ("GIT_AUTHOR_", "GIT_COMMITTER_", "GIT_CONFIG_", "SSH_AUTH", "EMAIL")
            ):
                monkeypatch.delenv(name)
        monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
        monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(self.folder / "config"))
        (self.folder / "config").write_text("[user]\nname = Ada Byron\nemail = ada@example.com\n")

    def configure(self, text):
        with (self.folder / "config").open("a") as file:
            file.write(f"{text}\n")

    def sign_with_ssh(self):
        run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", self.key)
        signers = self.folder / "signers"
        signers.write_text(f"ada@example.com {self.key.with_suffix('.pub').read_text()}")
        self.configure(f'[gpg]\nformat = ssh\n[gpg "ssh"]\nallowedSignersFile = {signers}')
        self.configure(f"[commit]\ngpgSign\n[user]\nsigningKey = {self.key}")

    def lock_key(self):
        run("ssh-keygen", "-q", "-p", "-a", "1", "-P", "", "-N", "sesame", "-f", self.key)

    def unlock_key(self):
        run("ssh-keygen", "-q", "-p", "-P", "sesame", "-N", "", "-f", self.key)

    def types_the_passphrase(self):
        """Answer each prompt of ssh-keygen. Return a file that exists once there has been one."""
        asked, program = self.folder / "asked", self.folder / "askpass"
        program.write_text(f"#!/bin/sh\ntouch {asked}\necho sesame\n")
        program.chmod(0o755)
        self.monkeypatch.setenv("SSH_ASKPASS", str(program))
        self.monkeypatch.setenv("SSH_ASKPASS_REQUIRE", "force")
        return asked

    @contextmanager
    def gpg_key(self):
        """Sign with a gpg key whose passphrase is "sesame". Yield a file that a prompt creates."""
        # A folder from tmp_path can be longer than the path of the agent's socket may be.
        with tempfile.TemporaryDirectory() as home:
            asked, pinentry = Path(home, "asked"), Path(home, "pinentry")
            pinentry.write_text(f"#!/bin/sh\ntouch {asked}\n")
            pinentry.chmod(0o755)
            agent = f"pinentry-program {pinentry}\ns2k-count 65536\n"
            Path(home, "gpg-agent.conf").write_text(agent)
            self.monkeypatch.setenv("GNUPGHOME", home)
            self.configure("[commit]\ngpgSign = true")
            try:
                self.gpg("--quick-generate-key", USER, "ed25519", "sign")
                run("gpgconf", "--reload", "gpg-agent")
                yield asked
            finally:
                run("gpgconf", "--kill", "gpg-agent")

    def gpg(self, *arguments):
        unlocked = ("--batch", "--pinentry-mode=loopback", "--passphrase=sesame")
        run("gpg", *unlocked, *arguments, input="")

    def log(self, repository, format, *span):
        """Return a line for each commit, oldest first. %G? is G for a good signature."""
        listing = run("git", "log", "--reverse", f"--format={format}", *span, cwd=repository)
        return listing.strip().splitlines()
