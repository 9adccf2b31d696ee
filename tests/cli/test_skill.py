from pywebmcp.cli import main


def test_it_installs_what_it_prints_and_replaces_an_older_copy(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["skill"]) == 0
    printed = capsys.readouterr().out
    assert printed.startswith("---\nname: pywebmcp\ndescription: ")

    older = tmp_path / ".claude/skills/pywebmcp/SKILL.md"
    older.parent.mkdir(parents=True)
    older.write_text("Older.")
    assert main(["skill", "--install"]) == main(["skill", "--install", ".claude/skills"]) == 0
    assert (tmp_path / ".agents/skills/pywebmcp/SKILL.md").read_text() == older.read_text() == printed


def test_a_folder_that_cannot_be_made_is_one_line(tmp_path, capsys):
    (tmp_path / "file").touch()
    assert main(["skill", "--install", str(tmp_path / "file")]) == 1
    said = capsys.readouterr().err
    assert said == f"pywebmcp skill: cannot write {tmp_path}/file/pywebmcp/SKILL.md: Not a directory.\n"
