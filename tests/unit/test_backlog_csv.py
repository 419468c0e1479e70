"""CSV exports from Jira, Linear and spreadsheets."""

import pytest

from tests.unit.test_backlog import BacklogFile, refused

JIRA = """\
Summary,Issue key,Issue id,Issue Type,Status,Priority,Resolution,Description,\
Inward issue link (Blocks),Inward issue link (Blocks),Outward issue link (Blocks),Parent,\
Status Category
Lending,LIB-1,101,Epic,To Do,Medium,,Members borrow books,,,,,To Do
Model a book,LIB-2,102,Story,To Do,Highest,,"Title, author
and ""edition"" too",,,LIB-4,101,To Do
Check the ISBN,LIB-3,103,Sub-task,To Do,Medium,,,,,,102,To Do
Lend a book,LIB-4,104,Story,To Do,Low,,,LIB-5,LIB-8,,101,To Do
Lay out the package,LIB-5,105,Task,Live,Medium,,,,,,,Done
Fax reminders,LIB-6,106,Task,Closed,Medium,Won't Do,,,,,,Done
Late fees,LIB-7,107,Task,In Review,Medium,,,,,,,In Progress
Model a member,LIB-8,108,Task,To Do,Medium,,,,,,,To Do
"""

LINEAR = """\
ID,Team,Title,Description,Status,Priority,Project,Completed,Canceled,Archived,Parent issue,\
Blocked by
LIB-1,Core,Model a book,'- has a title,Backlog,Urgent,Lending,,,,,
LIB-2,Core,Lend a book,,Todo,No priority,Lending,,,,,"LIB-1, OPS-9"
LIB-3,Core,Old,,Live,Low,,2024-05-23T16:06:19Z,,,,
LIB-4,Core,Dropped,,Canceled,Low,,,2024-05-23T16:06:19Z,,,
LIB-5,Core,Forgotten,,Backlog,Low,,,,2024-05-23T16:06:19Z,,
LIB-6,Core,Reported,,Triage,Low,,,,,,
"""

SHEET = "ID,Title,After,Done\n1,Parse,,no\n2,Cache,1,\n3,Measure,,yes\n"


@pytest.fixture
def read(tmp_path):
    return lambda text, *columns: BacklogFile(tmp_path / "b.csv", text, columns=columns)


def test_jira_epic_is_a_story_and_a_sub_task_is_a_step(read):
    file = read(JIRA)
    book = file.tasks["LIB-2"]
    assert (book.line, book.priority, book.story) == (3, "critical", "lending")
    assert book.description == 'Title, author\nand "edition" too\n\n- [ ] LIB-3 Check the ISBN'
    assert file.stories["lending"].description == "Members borrow books"


def test_jira_links_and_statuses_decide_what_is_done_and_when(read):
    file = read(JIRA)
    assert file.after == {"LIB-2": [], "LIB-4": ["LIB-2", "LIB-8"], "LIB-7": [], "LIB-8": []}
    assert (file.drafts, file.backlog.ticked, file.warned_lines) == (["LIB-7"], ["LIB-5"], [9])


def test_linear_export_leaves_out_completed_cancelled_and_archived_issues(read):
    file = read(LINEAR)
    assert file.after == {"LIB-1": [], "LIB-2": ["LIB-1"], "LIB-6": []}
    assert (file.drafts, file.backlog.ticked) == (["LIB-6"], ["LIB-3"])
    book = file.tasks["LIB-1"]
    assert (book.description, book.priority, book.story) == ("- has a title", "critical", "lending")
    assert '"OPS-9" is not a task in this file' in file.warnings[0]


@pytest.mark.parametrize(
    "saved",
    [
        SHEET,
        SHEET.replace(",", ";"),
        SHEET.replace(",", "\t"),
        SHEET.replace(",", " , "),
        "sep=;\n" + SHEET.replace(",", ";"),
        "Tasks for May,,,\n\n" + SHEET + ",,,\n",
        "\ufeff" + SHEET.replace("\n", "\r\n"),
        SHEET.replace("ID,Title", "id,TITLE "),
        SHEET.replace("no", "FALSE").replace("yes", "TRUE"),
        SHEET.replace("Cache,1", "Cache,1.0"),
        SHEET.replace("Cache,1,", "Cache,Parse"),
        f"```csv\n{SHEET}```\n",
    ],
    ids=range(12),
)
def test_sheet_reads_the_same_however_it_was_saved(read, saved):
    file = read(saved)
    assert (file.after, file.titles) == ({"1": [], "2": ["1"]}, ["Parse", "Cache"])
    assert (file.backlog.ticked, file.warnings) == (["3"], [])


def test_epic_may_be_named_in_a_title_and_a_parent_by_its_title(read):
    file = read("Title,Parent\nEpic 1: Lending,\nTask 1.1: Lend,Epic 1: Lending\n")
    assert [(task.key, task.story) for task in file.backlog.tasks] == [("1.1", "epic-1-lending")]


def test_story_column_is_the_title_when_there_is_no_other(read):
    for text in ("Epic,Story\nLending,Lend\n", "Story,Task\nLending,Lend\n"):
        assert read(text).tasks["lend"].story == "lending"


def test_unknown_status_makes_the_task_a_draft(read):
    file = read("Title,Status\nA,In review\nB,On hold\nC,on  HOLD\nD,\n")
    assert (file.drafts, list(file.stories)) == (
        ["a", "b", "c"],
        ["status-in-review", "status-on-hold"],
    )


@pytest.mark.parametrize(
    ("written", "priority"),
    [
        ("P0", "critical"),
        ("1 - Low", "low"),
        ("Must have", "high"),
        ("１", "high"),
        ("2.0", "normal"),
    ],
)
def test_priority_is_read_from_its_name_or_number(read, written, priority):
    assert read(f"Title,Priority\nA,{written}\n").tasks["a"].priority == priority


def test_unreadable_priority_and_untitled_row_get_warnings(read):
    file = read("Title,Priority\nA,#DIV/0!\n,High\n")
    assert (file.tasks["a"].priority, file.warned_lines) == ("normal", [2, 3])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Who,When\nAnn,May\n", 'b.csv:1: no column is named "Title" or "Summary"'),
        ("Title,Status\n", "there are no tasks under this file's header"),
        ("Title,Status\nRead, then write,Done\n", "b.csv:2: this row has 3 cells"),
        ('Title,Status\nA,Done\n"B,To Do\nC,To Do\n', "b.csv:3: the quotes in this row"),
        ("Title,Stage\nA,Open\nB,Done\n", 'b.csv:3: the column "Stage" says "Done"'),
        ("ID,Title\n1,A\n1,B\n", 'b.csv:3: the key "1" is already used on line 2'),
        ("Title,After\nA,Nothing here\n", 'b.csv:2: "a" comes after "Nothing here"'),
    ],
)
def test_sheet_that_could_be_misread_is_refused_with_the_cause(read, text, message):
    with refused(message):
        read(text)


def test_row_of_totals_is_not_a_task(read):
    file = read("Title,Points\nTotal,3\nLend,5\nGrand total:,8\n")
    assert (file.keys, file.warned_lines) == (["total", "lend"], [1, 4])
    assert read("ID,Title\n1,Lend\n2,Total\n").keys == ["1", "2"]


def test_module_in_another_letter_case_is_the_same_module(read):
    file = read("Title,Module\nA,search\nB,Search\nC,MAIN\nD,Web\n")
    assert [task.module for task in file.backlog.tasks] == ["search", "search", "main", "Web"]


@pytest.mark.parametrize(
    "words",
    [
        "Resumen,Clave de incidencia,Tipo de Incidencia,Estado,Prioridad,Principal"
        "|Épica|Tareas por hacer|Finalizada|Alta",
        "Summary,Clave de incidencia,Tipo de Incidencia,Estado,Prioridad,Principal"
        "|Epic|Por hacer|Listo|High",
        "Zusammenfassung,Vorgangsschlüssel,Vorgangstyp,Status,Priorität,Übergeordnet"
        "|Epic|Zu erledigen|Fertig|Hoch",
        "Résumé,Clé de ticket,Type de ticket,Etat,Priorité,Parent|Epic|A faire|Terminé(e)|Élevée",
        "Resumo,Chave da item,Tipo de item,Status,Prioridade,Pai|Épico|A fazer|Concluído|Alta",
        "Podsumowanie,Klucz zgłoszenia,Typ zgłoszenia,Status,Priorytet,Element nadrzędny"
        "|Epik|Do zrobienia|Gotowe|Wysoki",
        "Тема,Ключ проблемы,Тип задачи,Статус,Приоритет,Родитель|Эпик|Сделать|Готово|Высокий",
        "要約,課題キー,課題タイプ,ステータス,優先度,親|エピック|To Do|完了|高",
        "概要,问题关键字,问题类型,状态,优先级,自定义字段(史诗链接)|史诗|待办|完成|高",
        "요약,이슈 키,이슈 유형,상태,우선 순위,상위 항목|에픽|해야 할 일|완료|높음",
    ],
)
def test_jira_export_is_read_in_its_main_languages(read, words):
    header, epic, to_do, done, high = words.split("|")
    rows = f"Loans,L-1,{epic},{to_do},,\nLend,L-2,X,{to_do},{high},L-1\nOld,L-3,X,{done},,L-1\n"
    file = read(f"{header}\n{rows}")
    assert (file.keys, file.drafts, file.backlog.ticked, file.warnings) == (
        ["L-2"],
        [],
        ["L-3"],
        [],
    )
    assert (file.tasks["L-2"].story, file.tasks["L-2"].priority) == ("loans", "high")


def test_unrecognised_status_column_is_reported_and_can_be_named(read):
    text = "Title,Tila,Kuvaus\nLend,Avoin,A book\n"
    assert (
        'status, so every row is read as still to do. If it is one of "Tila"'
        in read(text).warnings[0]
    )
    with refused('the column "Fase" says "Finalizada"'):
        read("Title,Fase\nLend,Finalizada\n")
    file = read("Name,Tehtävä,Tila\nAda,Lend,open\nBo,Old,done\n", "title=Tehtävä", "Status=tila")
    assert (file.keys, file.backlog.ticked, file.warnings) == (["lend"], ["old"], [])
    with refused('no column is named "Tilla"'):
        read(text, "status=Tilla")
    with refused("--column takes MEANING=NAME"):
        read(text, "Tila=status")


def test_blocking_links_of_unknown_direction_are_reported_and_can_be_named(read):
    text = (
        "Summary,Key,Status,Linkki (Blocks),Linkki (Blocks)\nA,L-1,,L-2,L-3\nB,L-2,,,\nC,L-3,,,\n"
    )
    assert read(text).warned_lines == [1]
    assert read(text, "blocked-by=Linkki (Blocks)").after["L-1"] == ["L-2", "L-3"]


@pytest.mark.parametrize(
    ("column", "ranks"),
    [
        ("Custom field (Rank)", ["0|i0001b:", "0|i0000z:9", "", "0|i0000z:"]),
        ("Oma kenttä (Sija)", ["0|i0001b:", "0|i0000z:9", "", "0|i0000z:"]),
        ("Rank", ["10", "9", "", "1"]),
    ],
)
def test_rank_decides_the_order(read, column, ranks):
    rows = "".join(f"{title},To Do,{rank}\n" for title, rank in zip("CBDA", ranks, strict=True))
    assert read(f"Summary,Status,{column}\n{rows}").keys == ["a", "b", "c", "d"]


def test_parent_that_matches_no_row_is_reported(read):
    file = read("ID,Title,Parent\n1,Lend,-\n2,Return,1E+05\n")
    assert (file.keys, file.warned_lines) == (["1", "2"], [3])
    assert read("Resumen,Tipo de Incidencia\nLend,Historia\nCheck,Subtarea\n").warned_lines == [3]


def test_export_with_no_rank_that_is_sorted_newest_first_is_read_bottom_first(read):
    def export(*numbers):
        return read("Summary,Issue key,Status\n" + "".join(f"T{n},L-{n},\n" for n in numbers))

    file = export(11, 10, 9, 3, 1)
    assert (file.keys, len(file.warnings)) == (["L-1", "L-3", "L-9", "L-10", "L-11"], 1)
    assert export(11, 9, 10, 3, 1).keys[0] == "L-11"
    assert export(2, 1).keys == ["L-2", "L-1"]


def test_epic_in_an_unrecognised_column_is_reported_and_can_be_named(read):
    text = "Summary,Tyyppi,Status,Parent\nLoans,Epic,To Do,\nLend,Story,To Do,Loans\n"
    assert read(text).warned_lines == [2]
    file = read(text, "type=Tyyppi")
    assert (file.keys, file.tasks["lend"].story, file.warnings) == (["lend"], "loans", [])


def test_row_of_the_type_feature_is_never_taken_for_the_header(read):
    rows = "1,Setup,Make the project,Done\n2,Feature,Lend a book,To Do\n"
    assert read(f"ID,Type,Description,Status\n{rows}").titles == ["Lend a book"]
    with refused('no column is named "Title"'):
        read(f"ID,Type,What,Status\n{rows}")
