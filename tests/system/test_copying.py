"""A .env reaches coders and tests, and neither it nor its secrets reach git or Postgres."""

PASSWORD = "tulip-" + "garden"
GIVEN, TOKEN = "rose-" + "garden", "ghp_" + "q7Zx" * 9
ENV = f"\ufeffHOST=localhost\r\nexport DB_PASSWORD='{PASSWORD}'\r\n"


def test_copied_file_is_used_but_never_committed_or_stored(project, cli):
    repository = project.repository
    repository.commit({".gitignore": ".env\n"})
    (repository.path / ".env").write_bytes(ENV.encode())
    project.scripts.write("tests", "cat .env; grep -q localhost .env || exit 1")
    project.set(copy=[".env"], setup="test -e .env")
    leak = "cut -d\\' -f2 .env | tail -n1"
    project.add(
        "edits",
        f"""cat .env; work; : > .gitignore; echo HOST=elsewhere > .env
        if [ $R = 1 ]; then echo {PASSWORD} > leak.txt; else rm leak.txt; fi""",
    )
    project.add(
        "asks", f"""{leak} > leak.txt; result "{{\\"question\\": \\"Is $({leak}) right?\\"}}" """
    )

    project.set(env=[f"SHOP_PASSWORD={GIVEN}"], notify=["nonsense://"], max_consecutive_blocked=5)
    project.add("fails", f'echo "$SHOP_PASSWORD" {TOKEN}; exit 1')

    assert "Copying .env into each checkout." in project.ask_gates("check")["message"]
    assert project.run() == {"edits": "done", "asks": "blocked", "fails": "blocked"}

    assert repository.files() == {".gitignore", "edits.txt"}
    assert (repository.path / ".env").read_bytes() == ENV.encode()
    assert "leak.txt:1: This has the secret DB_PASSWORD" in project.scripts.prompt("edits", 2)
    assert "Is [secret DB_PASSWORD] right?" in str(project.task("asks"))
    assert "+[secret DB_PASSWORD]" in cli("task diff asks")
    assert "status 1: [secret SHOP_PASSWORD] [secret]" in str(project.task("fails"))
    tables = (
        "notifications",
        "logs",
        "events",
        "tasks",
        "attempts",
        "verdicts",
        "agents",
        "requests",
    )
    rows = (row for table in tables for row in project.stack.sql(f"SELECT t::text FROM {table} t"))
    stored = "".join(row[0] for row in rows)
    assert "HOST=localhost" in stored
    assert not [s for s in (PASSWORD, GIVEN, TOKEN) if s in stored + project.stack.logs()]
