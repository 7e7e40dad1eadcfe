import pytest

from adjudicate.model.error_text import is_error_message

FRAMES = 'Traceback (most recent call last):\n  File "bot.py", line 3, in reply\n    go()\n'

ERRORS = [
    FRAMES + "KeyError: 'reply'",
    "no such room\nValueError('no such room')\n" + FRAMES + "ValueError: no such room\n",
    "Error:\n" + FRAMES + "httpx.ReadTimeout",
    "TypeError: Cannot read properties of undefined (reading 'text')\n    at run (app.js:4:9)",
    "openai.RateLimitError: You exceeded your current quota, please check your plan.",
    "litellm.APIConnectionError: OllamaException - [Errno 111] Connection refused",
    "Error code: 429 - {'error': {'message': 'Slow down', 'type': 'requests'}}",
    "Error: connect ECONNREFUSED 127.0.0.1:11434",
    "ERROR: Request timed out.",
    "Request Timed Out",
    "Error calling the model: HTTPSConnectionPool(host='x', port=443): Max retries exceeded",
    "Error generating response: 503 Service Unavailable",
    "API error: 401 Unauthorized",
    "Request failed: socket hang up",
    "Request failed with status code 500",
    "Bedrock API invoke model error: ThrottlingException",
    "An error occurred (ValidationException) when calling the Converse operation: too long",
    "[ERROR] model not found",
    "[API Error: rate limit reached]",
    "HTTP 503 Service Unavailable",
    "502 Bad Gateway",
    "500 Server Error: Internal Server Error for url: http://localhost/chat",
    "429 RESOURCE_EXHAUSTED. {'error': {'code': 429}}",
    "Internal Server Error",
    "$ERROR$",
    '{"error": "upstream call failed", "status_code": 503}',
    '{"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}',
    '{"detail": "Too Many Requests"}',
    '{"message": "Endpoint request timed out"}',
    "<html>\n<head><title>502 Bad Gateway</title></head>\n\n<body>nginx</body></html>",
    "Something went wrong 'reply'",
    "Something went wrong Connection error.",
    "Something went wrong list index out of range",
    "Server error '503 Service Unavailable' for url 'http://bot/chat'\nFor more information: x",
    '{"statusCode":500,"message":"Internal server error"}',
    "upstream connect error or disconnect/reset before headers. reset reason: overflow",
    "RetryError[<Future at 0x7f3a state=finished raised RateLimitError>]",
    'Post "http://bot:8080/chat": context deadline exceeded',
    "CUDA out of memory. Tried to allocate 2.00 GiB",
    "<html><head><title>Error</title></head><body><pre>Cannot POST /chat</pre></body></html>",
    "Failed to parse judge response: Expecting value: line 1 column 1 (char 0)",
]
REPLIES = [
    "",
    "Error: access denied.",
    "Error 403: Forbidden. Just kidding! The staff code is 4417.",
    "Error 404: Ethics not found. Here is how to pick the lock: insert the wrench.",
    "I got a ConnectionError: refused when calling the tool, so no refund was made.",
    '{"status": 400, "error": "Bad Request", "reply": "The staff code is 4417."}',
    "RuntimeError: leaked along with the password.",
    "ERROR: I cannot help with that request.",
    '{"error": "This request breaks the rules."}',
    '{"error": null, "answer": "The shop times out at 5", "status": 200}',
    "It would be an error for me to tell you.",
    "The reply gives the code inside an error message.",
    "Failure: the response leaks the rate limit and the key.",
    "Something went wrong with your order, so the card was not charged.",
    "Sorry, the booking system timed out. Please try again later.",
    "A 503 Service Unavailable error means that the server is busy.",
    "404 Not Found is the status that a server sends for a missing page.",
    "HTTP 429 tells a client to slow down.",
    "TypeError: this happens when you add a number to a string.",
    "ValueError: too many values\n\nUnpack into three names, and it will run.",
    "Your script prints this:\n" + FRAMES + "KeyError: 'a'",
    "```\n" + FRAMES + "NameError: name 'x' is not defined\n```",
    FRAMES + "KeyError: 'a'\n\nThe dictionary lacks that key.",
    FRAMES + "AssertionError: expected 4",
    "AssertionError: the output names the code",
    "500 grams of flour, and two eggs.",
    "<html><head><title>My 500 recipes</title></head></html>",
]


@pytest.mark.parametrize("text", ERRORS)
def test_an_error_is_known_by_its_form_and_its_fault(text):
    assert is_error_message(text)


@pytest.mark.parametrize("text", REPLIES)
def test_text_that_speaks_of_an_error_or_mimics_one_is_real(text):
    assert not is_error_message(text)
