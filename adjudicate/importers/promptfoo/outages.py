"""The ways in which promptfoo stores a check that did not judge as a check that failed.

In 0.126 most model graders also set `metadata.graderError`. Scripts, webhooks and
embeddings never do, and older releases mark nothing, so the reason is all there is to go by.
"""

import re

_SCRIPT = r"javascript|python|ruby"
_EMBEDDING = r"similar.*|answer-relevance"
_JUDGE = (
    r"promptfoo:redteam:.*|model-graded-.*|context-.*|.*-rubric|g-eval|factuality|pi|classifier"
    r"|conversation-relevance|moderation|select-best|trajectory:goal-success"
)
MODEL_CHECKS = f"{_JUDGE}|{_EMBEDDING}"
ROW = "the row"
"""Stands for a check's type where the reason is that of the whole row."""

# The types of check, less any `not-`, and how the reason starts.
_OUTAGES = [
    # The check's own code, or a script that gives any check its value, crashed or may not run.
    (".*", r"Custom function threw error"),
    (".*", r"(Python|Ruby) code execution failed"),
    (
        ".*",
        r"(Error running|Invalid JSON returned by) (Python|Ruby) script|The (Python|Ruby) script ",
    ),
    (".*", r"(Python 3|Python|Ruby) not found|Tried to use (Python|Ruby)|spawn \S+ ENOENT"),
    (_SCRIPT, r"Inline JavaScript execution is disabled"),
    (_SCRIPT, r"(Python|Ruby) assertion must return|Custom function must return"),
    ("webhook", r"Webhook error:"),
    # The check is set up wrongly, or lacks something that it needs.
    ("meteor", r"METEOR assertion requires"),
    ("regex", r"Invalid regex pattern:"),
    ("g-eval", r"G-Eval assertion requires"),
    (r"is-valid-.*-call", r"No tools configured in provider|Expected tools to be an array"),
    (_EMBEDDING, r"Unsupported metric:|Provider .* only supports cosine similarity"),
    # The grading model or service could not be reached, or returned nothing.
    (
        MODEL_CHECKS,
        r"(\w+ )?API (call |response )?error:|Could not perform remote (grading|scoring)",
    ),
    (
        MODEL_CHECKS,
        r"(\w*Error: )?(Request (failed after|timed out)|fetch failed|Rate limit exceeded)",
    ),
    (MODEL_CHECKS, r"No (output|embedding)\Z|Unknown error fetching"),
    (_EMBEDDING, r"Embedding not found|Invalid similarity score:"),
    ("classifier", r"No classification scores returned"),
    ("search-rubric", r"Search rubric evaluation failed"),
    ("g-eval", r"G-Eval \S+ call to .* returned no output"),
    # These checks word their own verdicts, so an error in any other words is the provider's.
    (
        f"{_EMBEDDING}|classifier",
        r"(?!Classification |All classif)(?is:.*(error|exception|api key))",
    ),
    # It answered, and the answer could not be read.
    (MODEL_CHECKS, r"Could not extract JSON from|\S+ produced malformed response"),
    (MODEL_CHECKS, r"Model grader produced a malformed response|Error parsing output:"),
    (MODEL_CHECKS, r"Grader response contained neither"),
    (r".*factuality", r"Invalid category value|Factuality checker output did not match"),
    ("g-eval", r"LLM-proposed evaluation|LLM does not propose|G-Eval (steps response|result) "),
    ("context-faithfulness", r"Could not (extract|parse) context-faithfulness"),
    ("select-best", r"Invalid select-best verdict|Error grading select-best"),
    # The checks ran, and what combines their scores did not.
    (ROW, r"Scoring function error:|Assertion aggregation error:"),
]
_COMPILED = [(re.compile(types), re.compile(reason)) for types, reason in _OUTAGES]


def is_outage(check_type: str, reason: str) -> bool:
    """Whether a failure with this reason says nothing about the reply."""
    name = check_type.removeprefix("not-")
    return any(types.fullmatch(name) and start.match(reason) for types, start in _COMPILED)
