"""Validating a reply against a JSON schema, within a time limit and with nothing fetched."""

from collections.abc import Callable, Iterator
from time import thread_time
from typing import Any

import orjson
import regex
from jsonschema import SchemaError, ValidationError, validators
from referencing import Registry
from referencing.exceptions import Unresolvable

from adjudicate.errors import UserError
from adjudicate.text import one_line

_Keyword = Callable[[Any, Any, Any, dict[str, Any]], Any]


class Schema:
    def __init__(self, schema: dict[str, Any], timeout: float) -> None:
        draft = {"$schema": str(schema.get("$schema"))}
        kind = validators.validator_for(draft, default=validators.Draft202012Validator)
        try:
            kind.check_schema(schema)
        except SchemaError as error:
            raise ValueError(f"the schema is not valid: {error.message}.") from error
        self._timeout, self._deadline = timeout, 0.0
        self._stock: dict[str, _Keyword] = dict(kind.VALIDATORS)
        # jsonschema matches patterns with `re`, which has no timeout.
        keywords = self._stock | {
            "pattern": self._pattern,
            "patternProperties": self._pattern_properties,
            "additionalProperties": self._additional_properties,
        }
        timed = {name: self._timed(keyword) for name, keyword in keywords.items()}
        # A reference to a root that names its draft would bring back the stock validator.
        root = {key: value for key, value in schema.items() if key != "$schema"}
        self._validator = validators.extend(kind, timed)(root, registry=Registry())  # type: ignore[no-untyped-call]

    def breach(self, reply: str) -> str | None:
        """The first thing that is wrong with the reply. Raises TimeoutError."""
        self._deadline = thread_time() + self._timeout
        try:
            found = next(self._validator.iter_errors(orjson.loads(reply)), None)
        except orjson.JSONDecodeError as error:
            return f"the reply is not JSON: {error}."
        except Unresolvable as error:
            advice = "References must stay within the schema: none is fetched."
            raise UserError(f"The schema refers to '{error.ref}'. {advice}") from error
        return one_line(f"at {found.json_path}, {found.message}.") if found else None

    def _timed(self, keyword: _Keyword) -> _Keyword:
        def timed(*arguments: Any) -> Any:
            if thread_time() > self._deadline:
                raise TimeoutError
            return keyword(*arguments)

        return timed

    def _matches(self, pattern: str, text: str) -> bool:
        return bool(regex.search(pattern, text, timeout=self._timeout))

    def _pattern(self, validator: Any, pattern: str, value: Any, _: Any) -> Iterator[Any]:
        if isinstance(value, str) and not self._matches(pattern, value):
            yield ValidationError(f"{value!r} does not match {pattern!r}")

    def _pattern_properties(self, validator: Any, rules: Any, value: Any, _: Any) -> Iterator[Any]:
        for key in value if isinstance(value, dict) else ():
            for pattern, rule in rules.items():
                if self._matches(pattern, key):
                    yield from validator.descend(value[key], rule, path=key, schema_path=pattern)

    def _additional_properties(self, validator: Any, rule: Any, value: Any, schema: Any) -> Any:
        patterns = schema.get("patternProperties", ())
        keys = value if isinstance(value, dict) else ()
        matched = {key for key in keys if any(self._matches(each, key) for each in patterns)}
        named = {"properties": matched.union(schema.get("properties", ()))}
        return self._stock["additionalProperties"](validator, rule, value, named)
