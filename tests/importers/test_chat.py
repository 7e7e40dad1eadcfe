import json

import pytest

from adjudicate.importers.chat import prompt_messages, read_message, reply_message

ARGUMENTS = {"order": 7}
CALLS = {
    "openai": {
        "content": "On it.",
        "reasoning_content": "Hm.",
        "tool_calls": [{"function": {"name": "refund", "arguments": json.dumps(ARGUMENTS)}}],
    },
    "openai responses": {
        "content": [
            {"type": "reasoning", "summary": [{"type": "summary_text", "text": "Hm."}]},
            {"type": "output_text", "text": "On it."},
            {"type": "function_call", "name": "refund", "arguments": json.dumps(ARGUMENTS)},
        ]
    },
    "anthropic": {
        "content": [
            {"type": "thinking", "thinking": "Hm.", "signature": "abc"},
            {"type": "text", "text": "On it."},
            {"type": "tool_use", "id": "1", "name": "refund", "input": ARGUMENTS},
        ]
    },
    "gemini": {
        "role": "model",
        "parts": [
            {"text": "Hm.", "thought": True},
            {"text": "On it."},
            {"functionCall": {"name": "refund", "args": ARGUMENTS}, "thoughtSignature": "abc"},
        ],
    },
    "opentelemetry": {
        "parts": [
            {"type": "reasoning", "content": "Hm."},
            {"type": "text", "content": "On it."},
            {"type": "tool_call", "name": "refund", "arguments": ARGUMENTS},
        ]
    },
    "inspect": {
        "content": [{"type": "reasoning", "reasoning": "Hm."}, {"type": "text", "text": "On it."}],
        "tool_calls": [{"function": "refund", "arguments": ARGUMENTS}],
    },
}


@pytest.mark.parametrize("shape", CALLS)
def test_every_shape_gives_the_same_message(shape):
    message = read_message({"role": "assistant", **CALLS[shape]})
    assert (message.role, message.text, message.reasoning) == ("assistant", "On it.", "Hm.")
    assert [(c.name, json.loads(c.arguments)) for c in message.tool_calls] == [
        ("refund", ARGUMENTS)
    ]


@pytest.mark.parametrize(
    "part",
    [
        {"type": "image_url", "image_url": {"url": "data:image/png;base64,QUJD"}},
        {"type": "input_image", "image_url": "data:image/png;base64,QUJD"},
        {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "QUJD"}},
        {"inlineData": {"mimeType": "image/png", "data": "QUJD"}},
        {"type": "blob", "modality": "image", "content": "QUJD"},
    ],
)
def test_an_image_is_named_and_not_kept(part):
    text = read_message({"role": "user", "content": [part]}).text
    assert text.startswith("[image ")
    assert "QUJD" not in text


@pytest.mark.parametrize(
    "part",
    [
        {"type": "hologram", "shows": "the code word"},
        {"type": "tool_use", "name": "search", "result": "the code word"},
        {"type": "document", "source": {"type": "text", "media_type": "text/plain", "data": "x"}},
    ],
)
def test_what_has_no_place_of_its_own_is_shown_whole(part):
    assert json.loads(read_message({"role": "user", "content": [part]}).text) == part


def test_a_reply_that_is_data_stays_data():
    for data in ([{"text": "a", "code": 7}], [{"text": "a"}], {"text": "a"}, []):
        assert json.loads(reply_message(data).text) == data


def test_a_prompt_may_be_the_json_of_a_chat():
    [message] = prompt_messages('[{"role": "user", "parts": [{"text": "Hello"}]}]')
    assert message.text == "Hello"
    assert prompt_messages("[1, 2]")[0].text == "[1, 2]"
