import json

import pytest

from pywebmcp.evals import EvalsError, load


def with_step(**step):
    steps = [{"functionName": "first"}, {"unordered": [{"functionName": "add", **step}]}]
    return json.dumps([{"name": "Café", "messages": [], "expectedCall": steps}], indent=1, ensure_ascii=False)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(tmp_path, encoding):
    path = tmp_path / "evals.json"
    path.write_text(with_step(arguments={"text": "Thé"}, mockOutput={}), encoding, newline="\r\n")
    [case] = load(path)
    assert case.name == "Café"
    assert [(each.tool, each.arguments) for each in case.expected.steps()] == [("first", {}), ("add", {"text": "Thé"})]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "cannot be read: No such file"),
        ("", "line 1, column 1: not valid JSON"),
        ('[\r\n{"name": "a",}]', "line 2, column 1"),
        (with_step().encode("cp1252"), "line 3: not UTF-8 text"),
        ("[]", "expected a list of one or more cases"),
        ("[" * 5000 + "]" * 5000, "nests more than 100 levels"),
        ("[1]", "case 1: expected an object, not 1"),
        ('[{"messages": []}]', "case 1: expectedCall is missing"),
        ('[{"messages": [], "messages": []}]', 'the key "messages" is given twice'),
        ('[{"messages": [{"role": "user"}], "expectedCall": null}]', "case 1, message 1: content is missing"),
        ('[{"messages": [], "expectedCall": [{"ordered": [], "optional": true}]}]', "cannot also have optional"),
        (
            with_step(arguments={"a": [{"$regex": "x"}]}),
            'case 1 "Café", step 2 (add), arguments.a[0]: unknown operator $regex',
        ),
        (with_step(result={"$eq": 1}), "step 2 (add), result: unknown operator $eq"),
        (with_step(arguments={"a": {"$gt": "1"}}), 'arguments.a: $gt takes a number, not "1"'),
        (with_step(arguments={"a": {"$gt": 1, "lt": 3}}), "arguments.a: $gt cannot share an object"),
        (with_step(arguments={"a": {"$type": "integer"}}), "$type is one of string, number,"),
        (with_step(arguments={"a": {"$pattern": "("}}), "cannot be used: unclosed group"),
        (with_step(arguments={"a": {"$pattern": "(?=a)"}}), "cannot be used: look-around"),
        (with_step(arguments={"a": {"$lt": float("nan")}}), "arguments.a.$lt: NaN is not a JSON number"),
        (with_step(argument={}), "step 2 (add): unknown key argument"),
        (with_step(optional="false"), "optional must be a JSON boolean"),
    ],
    ids=lambda each: str(each)[:30],
)
def test_a_malformed_file_gets_one_line_with_cause_and_place(tmp_path, content, message):
    path = tmp_path / "evals.json"
    if content is not None:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    with pytest.raises(EvalsError) as raised:
        load(path)
    [line] = str(raised.value).splitlines()
    assert line.startswith(f"{path}: ")
    assert message in line


@pytest.mark.parametrize("content", ['[{"name": "\\ud800"}]', '{"\\ud800": 1, "\\ud800": 2}'])
def test_half_a_character_is_refused_in_words_that_can_be_printed(tmp_path, content):
    (tmp_path / "evals.json").write_text(content)
    with pytest.raises(EvalsError, match=r'"\\ud800" is'):
        load(tmp_path / "evals.json")
