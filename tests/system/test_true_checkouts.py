"""Git LFS, git-crypt and a submodule, from the check before a run to the user's merge."""

import shutil

import pytest

from tests.repositories.conftest import shell
from tests.support.repository import Repository


@pytest.mark.skipif(
    not (shutil.which("git-lfs") and shutil.which("git-crypt")),
    reason="git-lfs or git-crypt is not installed",
)
@pytest.mark.extended
def test_work_lands_as_the_users_git_would_store_it(project, tmp_path):
    user, library = project.repository, Repository(tmp_path / "library")
    shell(user.path, "git lfs install --local; git-crypt init")
    user.git("-c", "protocol.file.allow=always", "submodule", "add", str(library.path), "lib")
    rules = "*.dat filter=lfs -text\n*.private filter=git-crypt\nCLAUDE.md filter=git-crypt\n"
    user.commit({".gitattributes": rules, "a.dat": "one\n", "a.private": "the first plan\n"})
    user.commit({"CLAUDE.md": "Use tabs.\n"})
    project.scripts.write("tests", "cat a.private; grep one a.dat && cat lib/README.md || exit 1")
    project.add(
        "edits",
        """if [ $R = 1 ]; then echo two >> a.dat; echo 'the second plan' >> a.private
        echo x >> lib/README.md; else git -C lib checkout .; fi""",
    )

    assert project.run() == {"edits": "done"}

    assert "inside a submodule were not saved: lib/README.md" in project.scripts.prompt("edits", 2)
    assert "Use tabs." in project.scripts.prompt("edits", 1)
    user.git("merge", "--ff-only", "wakeful/integration")
    assert shell(user.path, "cat a.dat a.private") == "one\ntwo\nthe first plan\nthe second plan\n"
    assert user.git("show", "HEAD:a.dat").startswith("version https://git-lfs")
    rows = project.stack.sql("SELECT t::text FROM logs t UNION ALL SELECT t::text FROM bundles t")
    stored = "".join(row[0] for row in rows)
    assert "second plan" not in stored
    assert b"second plan".hex() not in stored

    shell(user.path, "git-crypt lock")
    assert "git-crypt unlock" in project.ask_gates("check")["message"]
