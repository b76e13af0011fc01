import pytest

from pytest_judgesheet.records.lists import list_in, list_text

ASK = {"role": "user", "content": "Rain?"}
CALL = 'User: Rain?\n\nAssistant: Tool call: sky({"at": "Oslo"})'


@pytest.mark.parametrize(
    ("items", "text"),
    [
        (["One.", "Two."], "One.\n\nTwo."),
        ([{"title": "T", "text": "é"}], '{"title": "T", "text": "é"}'),
        ([ASK], "Rain?"),
        (
            [{"from": "human", "value": "Hi"}, {"from": "gpt", "value": "Yo"}],
            "User: Hi\n\nAssistant: Yo",
        ),
        (
            [
                ASK,
                {
                    "role": "assistant",
                    "content": None,
                    "tool_calls": [
                        {
                            "type": "function",
                            "function": {"name": "sky", "arguments": '{"at": "Oslo"}'},
                        }
                    ],
                },
            ],
            CALL,
        ),
        (
            [
                ASK,
                {
                    "role": "assistant",
                    "content": [{"type": "tool_use", "name": "sky", "input": {"at": "Oslo"}}],
                },
            ],
            CALL,
        ),
        (
            [
                ASK,
                {
                    "type": "ai",
                    "content": "",
                    "tool_calls": [{"name": "sky", "args": {"at": "Oslo"}}],
                },
            ],
            CALL,
        ),
        (
            [ASK, {"role": "tool", "name": "sky", "content": "Dry"}],
            "User: Rain?\n\nTool: Dry [name: sky]",
        ),
    ],
)
def test_a_list_as_text(items, text):
    assert list_text(items) == text


@pytest.mark.parametrize(
    ("cell", "items"),
    [
        ('["a", null]', ["a", None]),
        ("['a', \"it's\"]", ["a", "it's"]),
        ("[{'a': 1}\n {'b': 2}]", [{"a": 1}, {"b": 2}]),
        ("['a'\n 'b']", ["a", "b"]),
        ("[see below]", None),
        ("[1], [2]", None),
        pytest.param("[" * 100_000, None, id="deep"),
    ],
)
def test_a_list_in_a_cell(cell, items):
    assert list_in(cell) == items
