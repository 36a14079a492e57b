import pytest

from service.batch.labels import LabelledVisit, read_labels
from store.errors import RefusedError

FILES = ["2024/a.jpg", "2024/b.jpg", "Muñoz 1.JPG", "x/same.png", "y/same.png"]
CLEAN = "image,dr_grade,patient,camera\n2024/a.jpg,0,P1,Canon\n2024/b.jpg,2,P1,Canon\nMuñoz 1.JPG,4,,\n"
VISITS = [
    LabelledVisit("P1", "Canon", ("2024/a.jpg", "2024/b.jpg"), "refer"),
    LabelledVisit(None, None, ("Muñoz 1.JPG",), "urgent"),
]


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (path := tmp_path / "labels.csv").write_bytes(text.encode(encoding))
        return read_labels(path, FILES)

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("separator", [",", ";", "\t", " , "])
def test_any_separator_and_encoding(read, separator, encoding):
    assert read(CLEAN.replace(",", separator).replace("\n", "\r\n"), encoding) == (VISITS, [])


@pytest.mark.parametrize(
    "text",
    [
        f"Screening, 2024;;\n,,,\n\n{CLEAN},,,\n\n",
        "sep=;\n" + CLEAN.replace(",", ";").replace(";2;", ";2,0;"),
        CLEAN.replace("image,dr_grade,patient", "IMAGE, DR Grade ,Patient").replace("2,P1,Canon", "2.0,p1,CANON"),
        CLEAN.replace("2024/a.jpg", r"D:\archive\2024\A.JPG").replace("2024/b.jpg", "b"),
        CLEAN.replace("ñ", "n\u0303").replace(",,\n", "\n"),
        CLEAN + CLEAN,
        CLEAN.replace("image,dr_grade,patient,camera", "Image name,DRGrade,Patient ID,Camera model"),
        CLEAN.replace(",4,,", ",4E+00,N/A,-"),
        CLEAN.replace("dr_grade", "Outcome")
        .replace(",0,", ",Routine,")
        .replace(",2,", ",REFER,")
        .replace(",4,", ",urgent,"),
        CLEAN.replace("camera", "camera,outcome").replace(",2,P1,Canon", ",1,P1,Canon,refer"),
    ],
    ids=[
        "title",
        "excel",
        "letter case",
        "paths",
        "accents",
        "twice",
        "headings",
        "placeholders",
        "outcomes",
        "the worse of both",
    ],
)
def test_as_people_save_them(read, text):
    assert read(text) == (VISITS, [])


@pytest.mark.parametrize(
    ("row", "named"),
    [
        ("gone.jpg,0", "no file 'gone.jpg'"),
        ("2023/a.jpg,0", "no file '2023/a.jpg'"),
        ("same.png,0", "could be 'x/same.png' or 'y/same.png'"),
        ("x/same.png,5", "dr_grade '5'"),
        ("x/same.png,", "no outcome or dr_grade"),
        (",1", "names no image"),
    ],
)
def test_a_bad_row_is_named_and_takes_its_patient_with_it(read, row, named):
    visits, (problem,) = read(f"{CLEAN}{row},P1\n")
    assert visits == VISITS[1:]
    assert problem.startswith("Line 5") and named in problem and "'P1' is left out" in problem


def test_an_unknown_outcome_a_shifted_row_and_a_contradiction_are_named(read):
    visits, problems = read("image,outcome\na,maybe\nb,routine,1\nx/same,refer\nx/same,routine\ny/same,refer\n")
    assert [visit.images for visit in visits] == [("y/same.png",)]
    assert all(map(str.__contains__, problems, ("'maybe'", "more cells", "another label on line 4")))


@pytest.mark.parametrize("text", ["", "file,grade\na,0\n", "PK\3\4\0\0"])
def test_a_file_without_the_columns_is_refused_by_their_names(read, text):
    with pytest.raises(RefusedError, match="`image`, and `outcome` or `dr_grade`"):
        read(text)


def test_a_file_in_an_unknown_encoding_is_refused_for_that_and_not_for_its_header(tmp_path):
    (tmp_path / "labels.csv").write_text("image,outcome,patient\na,refer,山田\u3000太郎\n", encoding="shift_jis")
    with pytest.raises(RefusedError, match="Save it as CSV UTF-8"):
        read_labels(tmp_path / "labels.csv", FILES)


def test_patients_whose_numbers_the_spreadsheet_has_rounded_do_not_become_one(read):
    visits, problems = read(CLEAN.replace("P1", "1.23457E+11"))
    assert visits == VISITS[1:] and len(problems) == 2 and "format that column as text" in problems[0]
