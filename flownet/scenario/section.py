"""The base of every mapping with fixed keys, and pydantic's errors in flownet's words."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic.json_schema import SkipJsonSchema

from flownet.errors import InputError, did_you_mean, quoted
from flownet.scenario.document import Entries, Node, Text, place_of, refuse_unknown_keys
from flownet.scenario.kinds import Context, FirstFaultError, wrong_shape

if TYPE_CHECKING:
    from pydantic_core import ErrorDetails


class Section(BaseModel):
    """A checked mapping. ``written`` is that mapping as typed, with its lines."""

    model_config = ConfigDict(extra="forbid", defer_build=True)

    called: ClassVar[str]
    """What messages call it."""
    short_for: ClassVar[str] = ""
    """The key that a value stands for if it is not a mapping."""
    takes_parameters: ClassVar[bool] = False
    """Whether further keys are a model's parameters, which only the model can check."""

    written: SkipJsonSchema[Any] = None

    @classmethod
    def read(cls, node: Node, context: Context) -> Self:
        """Check ``node``, raising `InputError` for its first fault."""
        try:
            return cls.model_validate(node, context=context)
        except FirstFaultError as fault:
            raise fault.args[0] from None
        except ValidationError as invalid:
            raise _in_our_words(invalid.errors(include_url=False)[0]) from None

    @classmethod
    @functools.cache
    def keys(cls) -> dict[str, bool]:
        """Each key, and whether null may stand for leaving it out."""
        return {
            field.alias or name: field.default is None or field.default_factory is not None
            for name, field in cls.model_fields.items()
            if name != "written"
        }

    @model_validator(mode="before")
    @classmethod
    def _validate_keys(cls, node: Node) -> dict[str, Any]:
        try:
            return cls._known_keys(node)
        except InputError as error:
            raise FirstFaultError(error) from None

    @classmethod
    def _known_keys(cls, node: Node) -> dict[str, Any]:
        if not isinstance(node, Entries):
            if not cls.short_for:
                raise wrong_shape(node, cls.called, "a mapping of keys and values")
            node = Entries.of(cls.short_for, node)
        keys = cls.keys()
        if not cls.takes_parameters:
            refuse_unknown_keys(node, keys)
        given: dict[str, Any] = {"written": node}
        for key, value in node.items():
            if key in keys and not (keys[key] and isinstance(value, Text) and value.is_null):
                given[key] = value
        return given


def _in_our_words(error: ErrorDetails) -> InputError:
    details, found = error.get("ctx", {}), error["input"]
    key = str(error["loc"][-1])
    if error["type"] == "missing":
        return InputError(
            f"the key {key!r} is missing", remedy="Add it.", place=place_of(found["written"])
        )
    if error["type"] == "literal_error":
        words = details["expected"].replace(" or ", ", ").replace("'", "").split(", ")
        return InputError(
            f"{key} cannot be {quoted(found)}",
            remedy=did_you_mean(str(found), words),
            place=place_of(found),
        )
    if error["type"] == "list_type":
        return wrong_shape(found, key, "a list, with a dash before each entry")
    return wrong_shape(found, key, "a mapping of names and values")
